// A UIX canvas: images and texts in their rectangles. Masks cut to their rectangle, and layouts are not run.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get, on } from "../world.js";
import { textureFor } from "./textures.js";
import { ANCHORS, linesOf, paint, sizeOf } from "./writing.js";

/** @import { Component, Slot } from "../world.js" */
/** @import { Stage } from "./stage.js" */
/**
 * @typedef {[from: number, to: number]} Span
 * @typedef {[x: Span, y: Span]} Box
 * @typedef {[place: number, uv: number][]} Cuts Along one axis.
 * @typedef {{cuts: Cuts[], maps: {map?: THREE.Texture | null, alphaMap?: THREE.Texture}}} Drawing
 */

const [ZERO, ONE] = [0, 1].map((part) => ({ x: part, y: part }));
const WHOLE = { position: ZERO, size: ONE };
const AXES = /** @type {const} */ (["x", "y"]);
const GRAPHICS = ["Image", "RawImage", "TiledRawImage", "Text"];
const LAID_OUT = ["Content", "AnchorMin", "AnchorMax", "OffsetMin", "OffsetMax"];
/** Of a line, as a multiple of a text's size. */
const LINE = 1.15;
const SHRINKING = 0.92;

/** @param {(axis: "x" | "y", index: number) => Span} span @returns {Box} */
const box = (span) => [span("x", 0), span("y", 1)];
const length = (/** @type {Span} */ [from, to]) => to - from;

/** @param {Stage} stage @param {Component} canvas */
export function addCanvas(stage, canvas) {
  const root = stage.world.slotOf(canvas);
  const parts = stage.world.subtrees([root]).flatMap((slot) => slot.components);
  const members = parts.flatMap(({ members }) => LAID_OUT.flatMap((name) => members[name] ?? []));
  stage.attach(canvas, stage.remaking(members, () => layOut(stage, canvas, root)));
}

/** @param {Stage} stage @param {Component} canvas @param {Slot} root */
function layOut(stage, canvas, root) {
  const size = get(canvas, "Size", ZERO);
  const holder = Object.assign(new THREE.Group(), { renderOrder: 1 + get(canvas, "StartingOffset", 0) });
  /** @param {Slot} slot @param {Box} area @param {Box | undefined} mask @param {THREE.Object3D} parent */
  const visit = (slot, area, mask, parent) => {
    const group = new THREE.Object3D();
    parent.add(group);
    stage.follow(() => (group.visible = get(slot, "isActive", true)));
    const own = on(slot, "Mask");
    for (const graphic of slot.components.filter(({ type }) => GRAPHICS.includes(type))) {
      if (get(own, "ShowMaskGraphic", true)) group.add(draw(stage, graphic, area, mask));
    }
    const inner = own ? box((_, at) => cut(area[at], mask?.[at] ?? area[at])) : mask;
    for (const child of stage.world.children(slot)) {
      const rect = on(child, "RectTransform");
      if (rect && !on(child, "Canvas")) visit(child, placed(rect, area), inner, group);
    }
  };
  visit(root, box((axis) => [-size[axis] / 2, size[axis] / 2]), undefined, holder);
  return holder;
}

/** @param {Span} span @param {Span} limits @returns {Span} */
function cut([from, to], [least, most]) {
  return [THREE.MathUtils.clamp(from, least, most), THREE.MathUtils.clamp(to, least, most)];
}

/** @param {Component} rect @param {Box} outer */
function placed(rect, outer) {
  return box((axis, at) => {
    const edge = (/** @type {string} */ side, /** @type {typeof ONE} */ usual) =>
      outer[at][0] + length(outer[at]) * get(rect, `Anchor${side}`, usual)[axis] + get(rect, `Offset${side}`, ZERO)[axis];
    return [edge("Min", ZERO), edge("Max", ONE)];
  });
}

let drawn = 0;

/** @param {Stage} stage @param {Component} graphic @param {Box} area @param {Box | undefined} mask */
function draw(stage, graphic, area, mask) {
  const { cuts, maps } = graphic.type === "Text" ? writing(stage, graphic, area) : picture(stage, graphic, area);
  const [columns, rows] = cuts.map((own, at) => (mask ? masked(own, mask[at]) : own));
  const geometry = stage.own(new THREE.PlaneGeometry(1, 1, columns.length - 1, rows.length - 1));
  const corners = rows.flatMap(([y, v]) => columns.map(([x, u]) => [x, y, u, v]));
  for (const [index, [x, y, u, v]] of corners.entries()) {
    geometry.attributes.position.setXYZ(index, x, y, 0);
    geometry.attributes.uv.setXY(index, u, v);
  }
  const options = { side: THREE.DoubleSide, forceSinglePass: true, transparent: true, depthWrite: false, ...maps };
  const material = stage.own(new THREE.MeshBasicMaterial(options));
  // The rearmost picture hides what is behind the canvas.
  const backing = stage.world.component(graphic.members.Material);
  if (backing) {
    const offset = get(backing, "OffsetFactor", 0);
    Object.assign(material, { depthWrite: true, alphaTest: 0.01, polygonOffset: true });
    Object.assign(material, { polygonOffsetFactor: offset, polygonOffsetUnits: 4 * offset });
  }
  const userData = { slotId: stage.world.place(graphic.id)?.slot.id };
  const mesh = Object.assign(new THREE.Mesh(geometry, material), { renderOrder: drawn++, userData });
  stage.follow(() => {
    const color = get(graphic, graphic.type === "Text" ? "Color" : "Tint", WHITE);
    material.color.setRGB(...linearRgb(color));
    material.opacity = color.a;
    mesh.visible = get(graphic, "Enabled", true);
  });
  return mesh;
}

/** Each cut moves inside the mask, and takes the UV that is there. @param {Cuts} cuts @param {Span} mask @returns {Cuts} */
function masked(cuts, mask) {
  return cuts.map(([place]) => {
    const [inside] = cut([place, place], mask);
    const next = THREE.MathUtils.clamp(cuts.findLastIndex(([own]) => own <= inside) + 1, 1, cuts.length - 1);
    const [[from, fromUv], [to, toUv]] = [cuts[next - 1], cuts[next]];
    return [inside, to > from ? THREE.MathUtils.mapLinear(inside, from, to, fromUv, toUv) : fromUv];
  });
}

/** @param {Stage} stage @param {Component} graphic @param {Box} area @returns {Drawing} */
function picture(stage, graphic, area) {
  const sprite = stage.world.component(graphic.members.Sprite);
  const map = textureFor(stage, (sprite ?? graphic).members.Texture);
  const { position, size } = get(sprite, "Rect", get(graphic, "UVRect", WHOLE));
  const image = stage.assets.of(stage.world.component((sprite ?? graphic).members.Texture))?.images?.[0];
  const pixels = { x: (image?.width ?? 1) * size.x, y: (image?.height ?? 1) * size.y };
  const fit = Math.min(length(area[0]) / pixels.x, length(area[1]) / pixels.y);
  const { x: left, y: bottom, z: right, w: top } = get(sprite, "Borders", { x: 0, y: 0, z: 0, w: 0 });
  const cuts = AXES.map((axis, at) => {
    const spare = get(graphic, "PreserveAspect", false) ? (length(area[at]) - pixels[axis] * fit) / 2 : 0;
    const [from, to, [before, after]] = [area[at][0] + spare, area[at][1] - spare, at ? [bottom, top] : [left, right]];
    const whole = Math.min(pixels[axis] * get(sprite, "Scale", 1), (to - from) / (before + after || 1));
    const extent = graphic.type === "TiledRawImage" ? (to - from) / get(graphic, "TileSize", ONE)[axis] : size[axis];
    const places = [[from, 0], [from + before * whole, before], [to - after * whole, 1 - after], [to, 1]];
    return /** @type {Cuts} */ (places.map(([place, share]) => [place, position[axis] + share * extent]));
  });
  return { cuts, maps: { map } };
}

/** @param {Stage} stage @param {Component} graphic @param {Box} area @returns {Drawing} */
function writing(stage, graphic, area) {
  const [across, down] = ["HorizontalAlign", "VerticalAlign"].map((name) => ANCHORS[get(graphic, name, "")] ?? 0.5);
  const [spacing, shrinks] = [get(graphic, "LineHeight", 1), get(graphic, "VerticalAutoSize", false)];
  const least = LINE * Math.max(get(graphic, "AutoSizeMin", 0), get(graphic, "Size", 0) / 100);
  const wrapped = (/** @type {number} */ line) =>
    linesOf(get(graphic, "Content", ""), get(graphic, "ParseRichText", true), length(area[0]) / line);
  let line = LINE * get(graphic, "Size", 0);
  while (shrinks && line > least && line * sizeOf(wrapped(line), spacing).height > 1.01 * length(area[1])) line *= SHRINKING;
  const lines = wrapped(line);
  const { width, height } = sizeOf(lines, spacing);
  const cuts = [[width * line, across], [height * line, 1 - down]].map(([size, share], at) => {
    const from = area[at][0] + (length(area[at]) - size) * share;
    return /** @type {Cuts} */ ([[from, 0], [from + size, 1]]);
  });
  return { cuts, maps: { alphaMap: stage.own(new THREE.CanvasTexture(paint(lines, across, spacing))) } };
}
