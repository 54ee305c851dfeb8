// The engine's values, in the form that they have on the wire.

/** @typedef {{r: number, g: number, b: number, a: number, profile: string}} ColorX */

export const WHITE = { r: 1, g: 1, b: 1, a: 1, profile: "Linear" };
export const BLACK = { ...WHITE, r: 0, g: 0, b: 0 };
export const [ZERO, ONE] = [0, 1].map((part) => ({ x: part, y: part, z: part }));
export const NO_TURN = { x: 0, y: 0, z: 0, w: 1 };

/** @param {number} value */
export function linearFromSrgb(value) {
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

/** @param {ColorX} color @returns {[number, number, number]} */
export function linearRgb({ r, g, b, profile }) {
  return profile === "Linear" ? [r, g, b] : [linearFromSrgb(r), linearFromSrgb(g), linearFromSrgb(b)];
}

/** @param {number} value */
function srgbFromLinear(value) {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055;
}

/** What is brighter than white is cut off. @param {ColorX} color */
export function hexOf(color) {
  const byte = (/** @type {number} */ part) => Math.round(255 * Math.min(Math.max(srgbFromLinear(part), 0), 1));
  return `#${linearRgb(color).map((part) => byte(part).toString(16).padStart(2, "0")).join("")}`;
}

/** The colour with the profile and the alpha that it had. @param {ColorX} color @param {string} hex Such as #ff8000. */
export function withHex(color, hex) {
  const srgb = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
  const [r, g, b] = color.profile === "Linear" ? srgb.map(linearFromSrgb) : srgb;
  return { ...color, r, g, b };
}

/** In degrees. The engine turns about Z, then X, then Y. @param {typeof NO_TURN} rotation */
export function eulerOf({ x, y, z, w }) {
  const sine = 2 * (w * x - y * z);
  const angles =
    Math.abs(sine) < 0.999999
      ? [Math.asin(sine), Math.atan2(x * z + w * y, 0.5 - x * x - y * y), Math.atan2(x * y + w * z, 0.5 - x * x - z * z)]
      : [(Math.sign(sine) * Math.PI) / 2, Math.atan2(w * y - x * z, 0.5 - y * y - z * z), 0];
  const [pitch, yaw, roll] = angles.map((angle) => +((angle * 180) / Math.PI).toFixed(3));
  return { x: pitch, y: yaw, z: roll };
}

/** @param {typeof ZERO} degrees */
export function fromEuler({ x, y, z }) {
  const halves = [x, y, z].map((angle) => (angle * Math.PI) / 360);
  const [[sx, sy, sz], [cx, cy, cz]] = [halves.map(Math.sin), halves.map(Math.cos)];
  return {
    x: sx * cy * cz + cx * sy * sz,
    y: cx * sy * cz - sx * cy * sz,
    z: cx * cy * sz - sx * sy * cz,
    w: cx * cy * cz + sx * sy * sz,
  };
}
