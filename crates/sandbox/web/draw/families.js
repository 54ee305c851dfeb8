// Which members mean what in each family of the engine's materials.

/**
 * @typedef {[texture: string, scale: string, offset: string, uvChannel?: string]} MapMembers
 * @typedef {"map" | "normalMap" | "emissiveMap" | "aoMap" | "roughnessMap" | "lightMap"} MapName
 * @typedef {object} Family
 * @property {"metallic" | "specular" | "toon" | "unlit"} shading
 * @property {string} color
 * @property {Partial<Record<MapName, MapMembers>>} maps `roughnessMap` is the packed map, `lightMap` a second albedo.
 * @property {boolean} [isStandard] Unity's Standard shader: occlusion is in green, and `Metallic` is gamma-encoded.
 * @property {boolean} [neverBlends]
 * @property {boolean} [isSplat] `map` has the weights of four layers.
 * @property {boolean} [hasVertexColors] Unless `UseVertexColors` says otherwise.
 */

/** A map that follows the material's one scale and offset. @param {string} texture @returns {MapMembers} */
const shared = (texture) => [texture, "TextureScale", "TextureOffset"];

/** A map with a scale, an offset and a UV channel of its own. @param {string} texture @returns {MapMembers} */
const own = (texture, prefix = texture, channel = `${prefix}UV`) => [texture, `${prefix}Scale`, `${prefix}Offset`, channel];

/** @type {Family} */
const UNLIT = { shading: "unlit", color: "TintColor", maps: { map: shared("Texture") }, hasVertexColors: true };

/** @type {Family} */
const TOON = {
  shading: "toon",
  color: "Color",
  maps: {
    map: own("MainTexture", "MainTexture", "AlbedoUV"),
    normalMap: own("NormalMap", "NormalMap", "NormalUV"),
    emissiveMap: own("EmissionMap", "EmissionMap", "EmissionUV"),
    aoMap: own("OcclusionMap", "OcclusionMap", "OcclusionUV"),
    roughnessMap: own("MetallicGlossMap", "MetallicGlossMap", "MetallicUV"),
  },
};

/** @type {Family} */
const SPLAT = { shading: "metallic", color: "", maps: { map: own("ColorMap") }, isSplat: true };

/** @param {string} type @returns {Family | undefined} */
export function familyOf(type) {
  if (type === "UnlitMaterial") return UNLIT;
  if (type === "XiexeToonMaterial") return TOON;
  if (type === "PBS_ColorSplatMetallic") return SPLAT;
  if (!type.startsWith("PBS_")) return undefined;
  const [isSpecular, isMultiUv] = [type.endsWith("Specular"), type.includes("MultiUV")];
  /** @type {(texture: string, prefix?: string) => MapMembers} */
  const map = isMultiUv ? own : shared;
  return {
    shading: isSpecular ? "specular" : "metallic",
    color: "AlbedoColor",
    maps: {
      map: map("AlbedoTexture", "Albedo"),
      normalMap: map("NormalMap"),
      emissiveMap: map("EmissiveMap", "EmissionMap"),
      aoMap: map("OcclusionMap"),
      roughnessMap: map(isSpecular ? "SpecularMap" : "MetallicMap"),
      lightMap: own("SecondaryAlbedoTexture", "SecondaryAlbedo"),
    },
    isStandard: type === "PBS_Metallic" || type === "PBS_Specular",
    neverBlends: isMultiUv,
    hasVertexColors: type.includes("VertexColor"),
  };
}
