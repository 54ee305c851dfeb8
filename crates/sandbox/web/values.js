// The engine's values, in the form that they have on the wire.

/** @typedef {{r: number, g: number, b: number, a: number, profile: string}} ColorX */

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
