// A procedural sky: sunlight that is scattered once in a thin shell of air, by O'Neil's model with the engine's constants.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get } from "../world.js";

/** @import { Component } from "../world.js" */
/** @import { Radiance } from "./sky.js" */

/** In the planet's radii. */
const [AIR, EYE] = [0.025, 0.0001];
/** The share of the air's height at which it has its mean density. */
const MEAN_DEPTH = 0.25;
const [RAYLEIGH, MIE, SUNLIGHT] = [0.0025, 0.001, 20];
/** Of red, green and blue in micrometres, and how far a tint shifts them. */
const [WAVELENGTHS, TINT_REACH] = [[0.65, 0.57, 0.475], 0.15];
const SAMPLES = 2;
/** How far below the horizon the ground has taken over. */
const HORIZON = 0.02;
const FORWARD = 0.99;

/** How much air a ray passes that leaves the ground at an angle with this cosine from straight up. @param {number} cosine */
function airMass(cosine) {
  const x = 1 - cosine;
  return MEAN_DEPTH * Math.exp(-0.00287 + x * (0.459 + x * (3.83 + x * (-6.8 + x * 5.25))));
}

/** The sun's disc and the glare around it. @param {Component} material @returns {(cosine: number) => number} */
function discOf(material) {
  const [size, quality] = [get(material, "SunSize", 0.04), get(material, "SunQuality", "HighQuality")];
  if (quality === "None") return () => 0;
  if (quality === "Simple") {
    return (cosine) => 400 * SUNLIGHT * (1 - THREE.MathUtils.smoothstep(Math.sqrt(2 - 2 * cosine), 0, size)) ** 2;
  }
  const [peak, sharpness] = [(1.5 * (1 - FORWARD ** 2)) / (2 + FORWARD ** 2), 10 * size ** 0.65];
  return (cosine) => (peak * (1 + cosine ** 2)) / Math.max((1 + FORWARD ** 2 - 2 * FORWARD * cosine) ** sharpness, 1e-4);
}

/**
 * @param {Component} material
 * @param {{direction: THREE.Vector3, color?: number[]}} sun Towards it, in the engine's axes. Without a colour it has no disc.
 * @returns {Radiance}
 */
export function atmosphere(material, { direction: sun, color }) {
  const tint = linearRgb(get(material, "SkyTint", { ...WHITE, r: 0.22, g: 0.22, b: 0.22 }));
  const ground = linearRgb(get(material, "GroundColor", { ...WHITE, r: 0.11, g: 0.1, b: 0.095 }));
  const [exposure, disc] = [get(material, "Exposure", 1.3), discOf(material)];
  const rayleigh = RAYLEIGH * Math.max(get(material, "AtmosphereThickness", 1), 0) ** 2.5;
  const scattering = WAVELENGTHS.map((own, at) => rayleigh / (own + TINT_REACH * (1 - 2 * tint[at] ** (1 / 2.2))) ** 4);
  const passed = (/** @type {number} */ mass, /** @type {number} */ at) =>
    Math.exp(-THREE.MathUtils.clamp(mass, 0, 50) * 4 * Math.PI * (scattering[at] + MIE));
  const point = new THREE.Vector3();

  /** @type {Radiance} */
  const above = (ray) => {
    const up = Math.max(ray.y, 0);
    const stride = (Math.sqrt((1 + AIR) ** 2 + up * up - 1) - up) / SAMPLES;
    const gathered = [0, 0, 0];
    for (let sample = 0.5; sample < SAMPLES; sample++) {
      const height = point.set(0, 1 + EYE, 0).addScaledVector(ray, sample * stride).length();
      const density = Math.exp((1 - height) / AIR / MEAN_DEPTH);
      const onwards = airMass(sun.dot(point) / height) - airMass(ray.dot(point) / height);
      const mass = Math.exp(-EYE / AIR / MEAN_DEPTH) * airMass(up) + density * onwards;
      for (let at = 0; at < 3; at++) gathered[at] += (passed(mass, at) * density * stride) / AIR;
    }
    const cosine = Math.min(sun.dot(ray), 1);
    const [phase, glare] = [0.75 * (1 + cosine ** 2), color ? MIE * disc(cosine) : 0];
    return gathered.map((part, at) => exposure * SUNLIGHT * part * (scattering[at] * phase + glare * (color?.[at] ?? 0)));
  };

  /** @type {Radiance} */
  const below = (ray) => {
    const down = Math.max(-ray.y, 0.001);
    const haze = (SUNLIGHT * EYE) / down / SAMPLES / AIR;
    return ground.map((part, at) => exposure * passed(airMass(sun.y), at) * (part + haze * (scattering[at] + MIE)));
  };

  return (ray) => {
    const share = -ray.y / HORIZON;
    if (share <= 0 || share >= 1) return share <= 0 ? above(ray) : below(ray);
    const [sky, land] = [above(ray), below(ray)];
    return sky.map((part, at) => THREE.MathUtils.lerp(part, land[at], share));
  };
}
