// Fetches the meshes and images that the world's providers name, each once.

import * as THREE from "three";

import { get } from "../world.js";
import { Shape } from "./geometry.js";

/** @import { Component, World } from "../world.js" */
/** @import { Block, MeshHeader } from "./geometry.js" */
/**
 * @typedef {{width: number, height: number, data: Uint8Array | Float32Array}} Pixels RGBA, top row first.
 * @typedef {{shape?: Shape, images?: Pixels[], source?: THREE.Texture["source"]}} Asset
 * @typedef {{mesh?: MeshHeader, images?: {width: number, height: number, isHdr: boolean, pixels: Block}[]}} Header
 */

const IMPORTED = ["StaticMesh", "StaticTexture2D", "StaticCubemap"];
/** Browsers fail requests once too many are waiting. */
const PARALLEL_REQUESTS = 4;

/** What to ask the sandbox for, and a key that changes whenever the answer would. @param {Component} provider */
function requestFor(provider) {
  const url = get(provider, "URL", "");
  if (IMPORTED.includes(provider.type)) return url ? { name: url, key: url } : undefined;
  if (!provider.type.endsWith("Mesh")) return undefined;
  const values = Object.entries(provider.members).map(([name, member]) => [name, member?.value]);
  return { name: String(provider.id), key: JSON.stringify([provider.type, values]) };
}

/** @param {string} name @returns {Promise<Asset>} */
async function download(name) {
  const response = await fetch(`/asset?${name}`);
  if (!response.ok) return {};
  const buffer = await response.arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  /** @type {Header} */
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const bytes = (/** @type {Block} */ [offset, size]) => buffer.slice(4 + length + offset, 4 + length + offset + size);
  if (header.mesh) return header.mesh.positions[1] ? { shape: new Shape(header.mesh, bytes) } : {};
  if (!header.images?.every(({ pixels }) => pixels[1])) return {};
  const images = header.images.map(({ width, height, isHdr, pixels }) => {
    return { width, height, data: isHdr ? new Float32Array(bytes(pixels)) : new Uint8Array(bytes(pixels)) };
  });
  return { images, source: new THREE.DataTexture(images[0].data, images[0].width, images[0].height).source };
}

export class Assets {
  /** @type {Map<string, Asset>} */
  #byKey = new Map();
  /** @type {Map<Component | undefined, string>} */
  #keys = new Map();

  /** Gets what this world needs, and gives back what it no longer does. @param {World} world */
  async load(world) {
    const requests = world.components.flatMap((provider) => {
      const request = requestFor(provider);
      return request ? [{ provider, ...request }] : [];
    });
    const names = new Map(requests.map(({ key, name }) => [key, name]));
    const pending = [...names].filter(([key]) => !this.#byKey.has(key)).values();
    const work = async () => {
      for (const [key, name] of pending) this.#byKey.set(key, await download(name));
    };
    await Promise.all(Array.from({ length: PARALLEL_REQUESTS }, work));
    this.#keys = new Map(requests.map(({ provider, key }) => [provider, key]));
    const unused = [...this.#byKey].filter(([key]) => !names.has(key));
    for (const [key] of unused) this.#byKey.delete(key);
    return unused.map(([, asset]) => asset);
  }

  /** Nothing while its URL is still to come, and an empty asset if it has no data. @param {Component | undefined} provider */
  of(provider) {
    return this.#byKey.get(this.#keys.get(provider) ?? "");
  }
}
