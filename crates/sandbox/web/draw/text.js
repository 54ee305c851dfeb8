// TextRenderer.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get } from "../world.js";
import { ANCHORS, linesOf, paint, sizeOf } from "./writing.js";

/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */

const METRES_PER_SIZE = 0.1;

/** @param {Stage} stage @param {Component} component */
export function addText(stage, component) {
  const members = ["Text", "Size", "BoundsSize"].map((name) => component.members[name]);
  stage.attach(component, stage.remaking(members, () => written(stage, component)));
}

/** @param {Stage} stage @param {Component} component */
function written(stage, component) {
  const [across, down] = ["HorizontalAlign", "VerticalAlign"].map((name) => ANCHORS[get(component, name, "")] ?? 0.5);
  const [metres, spacing] = [get(component, "Size", 1) * METRES_PER_SIZE, get(component, "LineHeight", 1)];
  const bounds = get(component, "Bounded", false) ? get(component, "BoundsSize", { x: 0, y: 0 }) : { x: 0, y: 0 };
  const lines = linesOf(get(component, "Text", ""), get(component, "ParseRichText", true), bounds.x / metres || Infinity);
  const { width, height } = sizeOf(lines, spacing);

  const geometry = stage.own(new THREE.PlaneGeometry(width * metres, height * metres));
  geometry.translate((0.5 - across) * (width * metres - bounds.x), (down - 0.5) * (height * metres - bounds.y), 0);
  const alphaMap = stage.own(new THREE.CanvasTexture(paint(lines, across, spacing)));
  const material = new THREE.MeshBasicMaterial({ alphaMap, side: THREE.DoubleSide, transparent: true, depthWrite: false });
  stage.follow(() => {
    const color = get(component, "Color", WHITE);
    material.color.setRGB(...linearRgb(color));
    material.opacity = color.a;
  });
  const userData = { slotId: stage.world.place(component.id)?.slot.id };
  return Object.assign(new THREE.Mesh(geometry, stage.own(material)), { userData });
}
