// The background and the ambient light. Every kind of sky becomes a colour for each direction, and then a panorama.

import * as THREE from "three";

import { BLACK, WHITE, linearFromSrgb, linearRgb } from "../values.js";
import { get, list } from "../world.js";
import { atmosphere } from "./atmosphere.js";

/** @import { ColorX } from "../values.js" */
/** @import { Component } from "../world.js" */
/** @import { Pixels } from "./assets.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {(direction: THREE.Vector3) => number[]} Radiance Linear RGB, for a unit vector in the engine's axes. */

export const BACKDROP = new THREE.Color("#2b303a");
const BACKGROUND_PIXELS = 1024;
const AMBIENT_PIXELS = 64;
/** What a half float holds. */
const BRIGHTEST = 65504;
/** The constant spherical harmonic, and the one that grows with height. */
const HARMONICS = [0.282095, 0.488603];

/** @param {number[]} from @param {number[]} to @param {number} share */
const mix = (from, to, share) => from.map((part, index) => part + (to[index] - part) * THREE.MathUtils.clamp(share, 0, 1));

/** Stands in for the ambient light of the world that a scene is sent to. */
export function standInAmbient() {
  return panorama(({ y }) => mix([0.15, 0.15, 0.15], [0.55, 0.57, 0.6], 0.5 + y), AMBIENT_PIXELS);
}

export class Sky {
  #key = "";
  /** @type {THREE.Texture | undefined} */
  #background;
  /** @type {THREE.Texture | undefined} */
  #ambient;

  /** Panoramas are slow to make, so they last until what they show changes. @param {Stage} stage */
  apply(stage) {
    const last = (/** @type {string} */ type) => stage.world.components.findLast((component) => component.type === type);
    const [material, light] = [stage.world.component(last("Skybox")?.members.Material), last("AmbientLightSH2")];
    const picture = stage.world.component(material?.members.Cubemap) ?? stage.world.component(material?.members.Texture);
    const sun = material?.type === "ProceduralSkyMaterial" ? sunOf(stage, material) : undefined;
    const sky = material && (sun ? atmosphere(material, sun) : radianceOf(material, stage.assets.of(picture)?.images));
    if (material && !sky) stage.gaps.add(`the sky's ${material.type}`);
    const key = JSON.stringify([material, picture, light, sun]);
    if (key !== this.#key) {
      this.#background?.dispose();
      this.#ambient?.dispose();
      // The sun has its own light.
      const sunless = material && sun ? atmosphere(material, { direction: sun.direction }) : sky;
      const ambient = light && (harmonics(light) ?? sunless);
      this.#key = key;
      this.#background = sky && panorama(sky, BACKGROUND_PIXELS);
      this.#ambient = ambient ? panorama(ambient, AMBIENT_PIXELS) : standInAmbient();
    }
    Object.assign(stage.scene, { background: this.#background ?? BACKDROP, environment: this.#ambient });
  }
}

/** @param {Stage} stage @param {Component} material */
function sunOf(stage, material) {
  const light = stage.world.component(material.members.Sun);
  const pose = light && stage.objectOf(light)?.matrixWorld;
  const direction = pose ? new THREE.Vector3(0, 0, -1).transformDirection(pose).multiply(stage.top.scale) : undefined;
  return { direction: direction ?? new THREE.Vector3(1, 1, 1).normalize(), color: linearRgb(get(light, "Color", WHITE)) };
}

/**
 * Nothing if it is black, as it is while a probe that sees the sky drives it.
 * @param {Component} light
 * @returns {Radiance | undefined}
 */
function harmonics(light) {
  const terms = get(light, "AmbientLight", /** @type {ColorX[]} */ ([]));
  const [level, slope] = [0, 1].map((order) => linearRgb(terms[order] ?? BLACK).map((part) => part * HARMONICS[order]));
  return level.some(Boolean) ? ({ y }) => level.map((part, index) => part + slope[index] * y) : undefined;
}

/** @param {Component} material @param {Pixels[] | undefined} images @returns {Radiance | undefined} */
function radianceOf(material, images) {
  const exposure = get(material, "Exposure", 1);
  if (material.type === "Projection360Material" && images) {
    const tint = linearRgb(get(material, "Tint", WHITE));
    const look = images.length === 1 ? lookAtPanorama : lookAtCube;
    return (direction) => look(images, direction).map((part, index) => part * tint[index] * exposure);
  }
  return material.type === "GradientSkyMaterial" ? gradients(material) : undefined;
}

/** Every layer is blended by its alpha, whatever its mode. @param {Component} material @returns {Radiance} */
function gradients(material) {
  const rgba = (/** @type {ColorX} */ color) => [...linearRgb(color), color.a];
  /** @type {number[]} */
  const base = linearRgb(get(material, "BaseColor", BLACK));
  const layers = list(material, "_gradients").map((layer) => ({
    axis: get(layer, "Direction", { x: 0, y: 1, z: 0 }),
    colors: [rgba(get(layer, "FromColor", WHITE)), rgba(get(layer, "ToColor", WHITE))],
    shape: [get(layer, "Spread", 1), get(layer, "Exp", 1), get(layer, "From", 0), get(layer, "To", 1)],
  }));
  return (direction) =>
    layers.reduce((below, { axis, colors, shape: [spread, exponent, from, to] }) => {
      const away = (0.5 - direction.dot(axis) / 2) / spread;
      const color = mix(colors[0], colors[1], (Math.max(away, 0) ** exponent - from) / (to - from));
      return away > 1 ? below : mix(below, color, color[3]);
    }, base);
}

/** Its centre lies toward -Z. @param {Pixels[]} images @param {THREE.Vector3} direction */
function lookAtPanorama([image], { x, y, z }) {
  return pixel(image, 0.5 + Math.atan2(-x, -z) / (2 * Math.PI), Math.acos(y) / Math.PI);
}

/** The faces are +X, +Y, +Z, -X, -Y, -Z. @param {Pixels[]} faces @param {THREE.Vector3} direction */
function lookAtCube(faces, { x, y, z }) {
  const depths = [x, y, z, -x, -y, -z];
  const face = depths.indexOf(Math.max(...depths));
  const [right, down] = [[-z, x, x, z, x, -x][face], [-y, z, -y, -y, -z, -y][face]];
  return pixel(faces[face], 0.5 + right / depths[face] / 2, 0.5 + down / depths[face] / 2);
}

/** @param {Pixels} image @param {number} right @param {number} down */
export function pixel({ width, height, data }, right, down) {
  const at = 4 * (Math.min(Math.floor(down * height), height - 1) * width + Math.min(Math.floor(right * width), width - 1));
  return [0, 1, 2].map((part) => (data instanceof Float32Array ? data[at + part] : linearFromSrgb(data[at + part] / 255)));
}

/** @param {Radiance} radiance @param {number} width */
function panorama(radiance, width) {
  const [height, direction] = [width / 2, new THREE.Vector3()];
  const data = new Uint16Array(width * height * 4);
  for (let index = 0; index < width * height; index++) {
    const around = (((index % width) + 0.5) / width - 0.5) * 2 * Math.PI;
    const up = ((Math.floor(index / width) + 0.5) / height - 0.5) * Math.PI;
    direction.set(-Math.cos(around) * Math.cos(up), Math.sin(up), Math.sin(around) * Math.cos(up));
    const rgb = radiance(direction).map((part) => THREE.MathUtils.clamp(part, 0, BRIGHTEST));
    data.set([...rgb, 1].map((part) => THREE.DataUtils.toHalfFloat(part)), index * 4);
  }
  const texture = new THREE.DataTexture(data, width, height, THREE.RGBAFormat, THREE.HalfFloatType);
  const filters = { magFilter: THREE.LinearFilter, minFilter: THREE.LinearFilter };
  return Object.assign(texture, filters, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
}
