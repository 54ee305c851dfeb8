// The colliders that stop a user, as triangles.

import * as THREE from "three";

import { ONE, ZERO } from "../values.js";
import { get } from "../world.js";
import { isShown } from "./stage.js";

/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */

const SIDES = 12;
const STOPPING = ["Static", "Active", "CharacterController"];

/** A hull counts as its mesh. @param {Stage} stage @param {Component} collider */
function shapeOf(stage, collider) {
  const [radius, height, size] = [get(collider, "Radius", 0.5), get(collider, "Height", 1), get(collider, "Size", ONE)];
  /** @type {Record<string, (() => THREE.BufferGeometry) | undefined>} */
  const primitives = {
    BoxCollider: () => new THREE.BoxGeometry(size.x, size.y, size.z),
    SphereCollider: () => new THREE.SphereGeometry(radius, SIDES, SIDES / 2),
    CapsuleCollider: () => new THREE.CapsuleGeometry(radius, Math.max(height - 2 * radius, 0), SIDES / 4, SIDES),
    CylinderCollider: () => new THREE.CylinderGeometry(radius, radius, height, SIDES),
    ConeCollider: () => new THREE.ConeGeometry(radius, height, SIDES),
  };
  return primitives[collider.type]?.() ?? stage.assets.of(stage.world.component(collider.members.Mesh))?.shape?.triangles;
}

export class Solids {
  #all;

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    const stops = (/** @type {Component} */ own) =>
      own.type.endsWith("Collider") && get(own, "CharacterCollider", false) && STOPPING.includes(get(own, "Type", "Static"));
    this.#all = stage.world.components.filter(stops).flatMap((collider) => {
      const [shape, object] = [shapeOf(stage, collider), stage.objectOf(collider)];
      if (!shape?.index || !object) return [];
      const [index, positions] = [shape.index.array, shape.attributes.position.array];
      shape.userData.box ??= new THREE.Box3().setFromArray(positions);
      return [{ collider, object, index, positions, box: /** @type {THREE.Box3} */ (shape.userData.box) }];
    });
  }

  get isEmpty() {
    return this.#all.length === 0;
  }

  /** The triangles that may reach into a box, as the world stands now. @param {THREE.Box3} region */
  within(region) {
    const found = [];
    const [matrix, inverse, local, own] = [new THREE.Matrix4(), new THREE.Matrix4(), new THREE.Box3(), new THREE.Box3()];
    const corners = [0, 1, 2].map(() => new THREE.Vector3());
    for (const { collider, object, index, positions, box } of this.#all) {
      const { x, y, z } = get(collider, "Offset", ZERO);
      matrix.makeTranslation(x, y, z).premultiply(object.matrixWorld);
      if (!own.copy(box).applyMatrix4(matrix).intersectsBox(region)) continue;
      if (!get(collider, "Enabled", true) || !isShown(object)) continue;
      // A slot that is scaled flat has no inverse.
      if (matrix.determinant()) local.copy(region).applyMatrix4(inverse.copy(matrix).invert());
      else local.copy(box);
      for (let at = 0; at < index.length; at += 3) {
        for (let corner = 0; corner < 3; corner++) corners[corner].fromArray(positions, 3 * index[at + corner]);
        if (!own.setFromPoints(corners).intersectsBox(local)) continue;
        found.push(new THREE.Triangle(...corners.map((corner) => corner.clone().applyMatrix4(matrix))));
      }
    }
    return found;
  }
}
