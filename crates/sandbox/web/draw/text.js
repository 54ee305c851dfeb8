// TextRenderer, in the browser's font. Rich text loses its tags, and lines are not wrapped.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get } from "../world.js";

/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */

const METRES_PER_SIZE = 0.1;
const LINE_PIXELS = 64;
const MAX_PIXELS = 2048;
/** How far along the text its anchor lies, from the left or the top. @type {Record<string, number | undefined>} */
const ANCHORS = { Left: 0, Top: 0, Right: 1, Bottom: 1 };

/** @param {Stage} stage @param {Component} component */
export function addText(stage, component) {
  const text = get(component, "Text", "");
  const plain = get(component, "ParseRichText", true) ? text.replace(/<br>/gi, "\n").replace(/<[^<>]*>/g, "") : text;
  const [across, down] = ["HorizontalAlign", "VerticalAlign"].map((name) => ANCHORS[get(component, name, "")] ?? 0.5);
  const { canvas, width, height } = paint(plain.split("\n"), across, get(component, "LineHeight", 1));
  const metres = (get(component, "Size", 1) * METRES_PER_SIZE) / LINE_PIXELS;
  const bounds = get(component, "Bounded", false) ? get(component, "BoundsSize", { x: 0, y: 0 }) : { x: 0, y: 0 };

  const geometry = stage.own(new THREE.PlaneGeometry(width * metres, height * metres));
  geometry.translate((0.5 - across) * (width * metres - bounds.x), (down - 0.5) * (height * metres - bounds.y), 0);
  const alphaMap = stage.own(new THREE.CanvasTexture(canvas));
  const material = new THREE.MeshBasicMaterial({ alphaMap, side: THREE.DoubleSide, transparent: true, depthWrite: false });
  stage.attach(component, new THREE.Mesh(geometry, stage.own(material)));
  stage.follow(() => {
    const color = get(component, "Color", WHITE);
    material.color.setRGB(...linearRgb(color));
    material.opacity = color.a;
  });
}

/** White on black. @param {string[]} lines @param {number} anchor @param {number} spacing */
function paint(lines, anchor, spacing) {
  const canvas = document.createElement("canvas");
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  const style = { font: `${LINE_PIXELS * 0.8}px sans-serif`, fillStyle: "white", textBaseline: "middle" };
  Object.assign(pen, style);
  const widths = lines.map((line) => pen.measureText(line).width);
  const width = widths.reduce((widest, next) => Math.max(widest, next), 1);
  const height = LINE_PIXELS * (1 + (lines.length - 1) * Math.abs(spacing));
  const scale = Math.min(1, MAX_PIXELS / Math.max(width, height));
  Object.assign(canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  // Resizing resets the pen.
  Object.assign(pen, style).scale(scale, scale);
  lines.forEach((line, row) => pen.fillText(line, (width - widths[row]) * anchor, LINE_PIXELS * (0.5 + row * spacing)));
  return { canvas, width, height };
}
