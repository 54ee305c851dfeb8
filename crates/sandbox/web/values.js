// Arithmetic on the engine's values, in the form that they have on the wire.

/**
 * @typedef {Record<string, number>} Vector
 * @typedef {{r: number, g: number, b: number, a: number, profile: string}} ColorX
 */

export const WHITE = { r: 1, g: 1, b: 1, a: 1, profile: "Linear" };
export const BLACK = { ...WHITE, r: 0, g: 0, b: 0 };
export const NO_TURN = { x: 0, y: 0, z: 0, w: 1 };

/** @param {number} value */
export function linearFromSrgb(value) {
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

/** @param {ColorX} color @returns {[number, number, number]} */
export function linearRgb({ r, g, b, profile }) {
  return profile === "Linear" ? [r, g, b] : [linearFromSrgb(r), linearFromSrgb(g), linearFromSrgb(b)];
}

/**
 * Applies `operation` to numbers, or to each numeric part of vectors and colours. The rest is taken from the first.
 * @param {unknown[]} values
 * @param {(...parts: number[]) => number} operation
 * @returns {unknown}
 */
export function partwise(values, operation) {
  const [first] = values;
  if (typeof first === "number") return operation(.../** @type {number[]} */ (values));
  if (typeof first !== "object" || first === null) return first;
  const parts = (/** @type {string} */ key) => values.map((value) => /** @type {Vector} */ (value)[key]);
  return Object.fromEntries(Object.keys(first).map((key) => [key, partwise(parts(key), operation)]));
}

/** @param {unknown} from @param {unknown} to @param {number} share */
export function lerp(from, to, share) {
  return partwise([from, to], (a, b) => a + (b - a) * share);
}

/** @param {unknown} from @param {unknown} to @param {number} share */
export function slerp(from, to, share) {
  const [p, q] = /** @type {Vector[]} */ ([from, to]);
  const dot = p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w;
  const angle = Math.acos(Math.min(Math.abs(dot), 1));
  const weight = (/** @type {number} */ part) => (angle < 1e-4 ? part : Math.sin(part * angle) / Math.sin(angle));
  return partwise([p, q], (a, b) => a * weight(1 - share) + b * weight(share) * (dot < 0 ? -1 : 1));
}

/** `first`, after turning about Z, then X, then Y. @param {Vector} first @param {Vector} degrees */
export function turned(first, degrees) {
  return ["y", "x", "z"].reduce((p, axis) => {
    const half = (degrees[axis] * Math.PI) / 360;
    const q = { ...NO_TURN, [axis]: Math.sin(half), w: Math.cos(half) };
    return {
      x: p.w * q.x + p.x * q.w + p.y * q.z - p.z * q.y,
      y: p.w * q.y + p.y * q.w + p.z * q.x - p.x * q.z,
      z: p.w * q.z + p.z * q.w + p.x * q.y - p.y * q.x,
      w: p.w * q.w - p.x * q.x - p.y * q.y - p.z * q.z,
    };
  }, first);
}
