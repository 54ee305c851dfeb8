// A material provider as a three.js material.

import * as THREE from "three";

import { BLACK, WHITE, linearFromSrgb, linearRgb } from "../values.js";
import { get } from "../world.js";
import { familyOf } from "./families.js";
import { litShader, outlineShader } from "./shaders.js";
import { textureFor } from "./textures.js";

/** @import { Component } from "../world.js" */
/** @import { Family } from "./families.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {"surface" | "outline" | "points"} Use */

const DIELECTRIC = { r: 0.04, g: 0.04, b: 0.04, a: 0.25, profile: "Linear" };
const METRES_PER_OUTLINE_WIDTH = 0.01;
/** three.js sizes points as if the view were 90 degrees high. */
const POINT_SCALE = 2.75;

/** @param {Stage} stage @param {Component | undefined} provider @param {Use} use @param {THREE.BufferGeometry} geometry */
export function materialFor(stage, provider, use, geometry) {
  const hasColors = geometry.hasAttribute("color");
  const key = `${provider?.id} ${use} ${hasColors}`;
  const material = stage.materials.get(key) ?? stage.own(build(stage, provider, use, hasColors));
  stage.materials.set(key, material);
  return material;
}

/** @param {Stage} stage @param {Component | undefined} provider @param {Use} use @param {boolean} hasColors */
function build(stage, provider, use, hasColors) {
  if (use === "outline") return outline(stage, provider);
  const family = provider && familyOf(provider.type);
  if (!family) {
    stage.gaps.add(`${provider?.type ?? "a missing material"} (shown grey)`);
    return use === "points" ? new THREE.PointsMaterial({ visible: false }) : new THREE.MeshStandardMaterial({ color: "#999" });
  }
  const size = POINT_SCALE * get(provider, "BillboardSize", { x: 0.01 }).x;
  const surface = () => (family.shading === "unlit" ? new THREE.MeshBasicMaterial() : lit(stage, provider, family));
  const material = use === "points" ? new THREE.PointsMaterial({ size }) : surface();
  material.vertexColors = hasColors && get(provider, "UseVertexColors", family.hasVertexColors ?? false);
  material.side = sideOf(provider);
  setBlending(material, provider, family);
  stage.follow(() => {
    const color = get(provider, family.color, WHITE);
    material.color.setRGB(...linearRgb(color));
    material.opacity = color.a;
  });
  for (const [name, [member, scale, offset, channel]] of use === "points" ? [] : Object.entries(family.maps)) {
    const texture = textureFor(stage, provider.members[member]);
    if (!texture) continue;
    Object.assign(material, { [name]: texture });
    texture.channel = THREE.MathUtils.clamp(get(provider, channel ?? "", 0), 0, 3);
    stage.follow(() => {
      texture.repeat.copy(get(provider, scale, { x: 1, y: 1 }));
      texture.offset.copy(get(provider, offset, { x: 0, y: 0 }));
    });
  }
  return material;
}

/** `Culling` names the hidden side, and `Sidedness` the shown one. @param {Component} provider */
function sideOf(provider) {
  const culling = get(provider, "Culling", provider.type.includes("DualSided") ? "Off" : "Back");
  const sidedness = get(provider, "Sidedness", "");
  // That family's shader has no switch for it.
  if (provider.type.includes("MultiUV")) return THREE.FrontSide;
  if (culling === "Off" || sidedness === "Double") return THREE.DoubleSide;
  return culling === "Front" || sidedness === "Back" ? THREE.BackSide : THREE.FrontSide;
}

/** @param {THREE.Material} material @param {Component} provider @param {Family} family */
function setBlending(material, provider, family) {
  const mode = get(provider, "BlendMode", get(provider, "AlphaHandling", "Opaque"));
  if (mode === "Cutout" || mode === "AlphaClip") {
    material.alphaTest = get(provider, "AlphaCutoff", get(provider, "AlphaClip", 0.5));
  } else if (mode !== "Opaque" && !family.neverBlends) {
    material.transparent = true;
    if (mode === "Additive") material.blending = THREE.AdditiveBlending;
    if (mode === "Multiply") material.blending = THREE.MultiplyBlending;
    material.premultipliedAlpha = mode === "Multiply";
    material.userData.keepsHighlights = mode === "Transparent" || mode === "AlphaBlend";
  }
  const [factor, units] = [get(provider, "OffsetFactor", 0), get(provider, "OffsetUnits", 0)];
  Object.assign(material, { polygonOffset: Boolean(factor || units), polygonOffsetFactor: factor, polygonOffsetUnits: units });
  const zWrite = get(provider, "ZWrite", "Auto");
  material.depthWrite = zWrite === "Auto" ? !material.transparent : zWrite === "On";
}

/** @param {Stage} stage @param {Component} provider @param {Family} family */
function lit(stage, provider, family) {
  const material = new THREE.MeshStandardMaterial();
  const isToon = family.shading === "toon";
  const uniforms = {
    engineSpecular: { value: new THREE.Vector4() },
    toonRamp: { value: textureFor(stage, provider.members.ShadowRamp) },
    toonMatcap: { value: textureFor(stage, provider.members.Matcap) },
    toonMatcapTint: { value: linearRgb(get(provider, "MatcapTint", WHITE)) },
    toonRimColor: { value: linearRgb(get(provider, "RimColor", WHITE)).map((part) => part * get(provider, "RimIntensity", 0)) },
    toonRim: { value: [get(provider, "RimRange", 0.7), get(provider, "RimSharpness", 0.1)] },
    ...(family.isSplat && splatUniforms(stage, provider)),
  };
  litShader(material, family, uniforms);
  stage.follow(() => {
    const [metallic, specular] = [get(provider, "Metallic", 0), get(provider, "SpecularColor", DIELECTRIC)];
    const plainSmoothness = get(provider, family.isSplat ? "Smoothness0" : "Smoothness", 0.25);
    const smoothness = isToon ? get(provider, "Glossiness", 0) : plainSmoothness;
    material.metalness = family.isStandard ? linearFromSrgb(metallic) : metallic;
    material.roughness = 1 - (family.shading === "specular" ? specular.a : smoothness);
    uniforms.engineSpecular.value.set(...linearRgb(specular), specular.a);
    material.normalScale.setScalar(get(provider, "NormalScale", 1));
    // A toon material glows only where a map says so.
    const glow = isToon && !provider.members.EmissionMap?.target ? BLACK : get(provider, "EmissionColor", BLACK);
    material.emissive.setRGB(...linearRgb(get(provider, "EmissiveColor", glow)));
  });
  return material;
}

/** @param {Stage} stage @param {Component} provider */
function splatUniforms(stage, provider) {
  const layers = [0, 1, 2, 3];
  /** @type {(name: string, usual: number) => THREE.Vector2} */
  const vector = (name, usual) => new THREE.Vector2().copy(get(provider, name, { x: usual, y: usual }));
  const scale = vector("TextureScale", 1).divide(vector("ColorMapScale", 1));
  const offset = vector("TextureOffset", 0).sub(vector("ColorMapOffset", 0).multiply(scale));
  const maps = layers.map((layer) => textureFor(stage, provider.members[`AlbedoTexture${layer}`]));
  return {
    splatMaps: { value: maps },
    splatHasMaps: { value: maps.map((map) => (map ? 1 : 0)) },
    splatColors: { value: layers.flatMap((layer) => linearRgb(get(provider, `AlbedoColor${layer}`, WHITE))) },
    splatTiling: { value: [scale.x, scale.y, offset.x, offset.y] },
  };
}

/** @param {Stage} stage @param {Component | undefined} provider */
function outline(stage, provider) {
  const material = new THREE.MeshBasicMaterial({ side: THREE.BackSide });
  material.visible = get(provider, "Outline", "None") !== "None";
  material.color.setRGB(...linearRgb(get(provider, "OutlineColor", BLACK)));
  const width = METRES_PER_OUTLINE_WIDTH * get(provider, "OutlineWidth", 0);
  outlineShader(material, width, textureFor(stage, provider?.members.OutlineMask));
  return material;
}
