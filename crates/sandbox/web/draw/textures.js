// A texture provider as a three.js texture.

import * as THREE from "three";

import { get } from "../world.js";

/** @import { Member } from "../world.js" */
/** @import { Stage } from "./stage.js" */

/** @type {Record<string, THREE.Wrapping | undefined>} */
const WRAPPING = { Repeat: THREE.RepeatWrapping, Mirror: THREE.MirroredRepeatWrapping };

/**
 * Each use gets its own texture, since that is where three.js keeps scale and offset. They share the pixels.
 * @param {Stage} stage
 * @param {Member | undefined} reference
 */
export function textureFor(stage, reference) {
  const provider = stage.world.component(reference);
  if (!provider) return null;
  const asset = stage.assets.of(provider);
  if (!asset?.source || !asset.images) {
    if (asset || provider.type !== "StaticTexture2D") stage.gaps.add(`a ${provider.type} whose pixels it lacks`);
    return null;
  }
  const texture = stage.own(new THREE.DataTexture());
  // Setting `needsUpdate` would send the shared pixels to the graphics card again.
  Object.assign(texture, { source: asset.source, version: 1 });
  // The top row comes first, and v = 0 is the bottom.
  texture.flipY = true;
  const isHdr = asset.images[0].data instanceof Float32Array;
  const isLinear = get(provider, "PreferredProfile", "") === "Linear" || get(provider, "IsNormalMap", false);
  texture.type = isHdr ? THREE.FloatType : THREE.UnsignedByteType;
  texture.colorSpace = isHdr || isLinear ? THREE.NoColorSpace : THREE.SRGBColorSpace;
  texture.wrapS = WRAPPING[get(provider, "WrapModeU", "Repeat")] ?? THREE.ClampToEdgeWrapping;
  texture.wrapT = WRAPPING[get(provider, "WrapModeV", "Repeat")] ?? THREE.ClampToEdgeWrapping;
  const isPoint = get(provider, "FilterMode", "") === "Point";
  texture.generateMipmaps = get(provider, "MipMaps", true);
  texture.magFilter = isPoint ? THREE.NearestFilter : THREE.LinearFilter;
  const mipmapped = isPoint ? THREE.NearestMipmapNearestFilter : THREE.LinearMipmapLinearFilter;
  texture.minFilter = texture.generateMipmaps ? mipmapped : texture.magFilter;
  return texture;
}
