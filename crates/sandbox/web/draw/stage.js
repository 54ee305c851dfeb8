// One version of the world as a three.js scene. Each version gets a new stage; only the assets carry over.

import * as THREE from "three";

import { NO_TURN } from "../values.js";
import { get } from "../world.js";
import { addCanvas } from "./canvas.js";
import { addLights } from "./lights.js";
import { addRenderer, coarserRenderers } from "./renderers.js";
import { addText } from "./text.js";

/** @import { Component, Slot, World } from "../world.js" */
/** @import { Assets } from "./assets.js" */

/** Resonite is left-handed and three.js is not. Mirroring also turns clockwise front faces the right way. */
const THREE_FROM_ENGINE = new THREE.Vector3(-1, 1, 1);
const [ZERO, ONE] = [0, 1].map((part) => ({ x: part, y: part, z: part }));
const NOT_DRAWN = ["ParticleSystem", "GaussianSplatRenderer"];

export class Stage {
  scene = new THREE.Scene();
  /** What the world holds and the page cannot draw. @type {Set<string>} */
  gaps = new Set();
  /** Materials that were built, by provider and use. @type {Map<string, THREE.Material>} */
  materials = new Map();
  /** @type {Map<number | null | undefined, THREE.Object3D>} */
  #objects = new Map();
  /** @type {(() => void)[]} */
  #updates = [];
  /** @type {{dispose(): void}[]} */
  #owned = [];

  /** @param {World} world @param {Assets} assets */
  constructor(world, assets) {
    this.world = world;
    this.assets = assets;
    const mirror = new THREE.Group();
    mirror.scale.copy(THREE_FROM_ENGINE);
    this.scene.add(mirror);
    this.#objects.set(null, mirror);
    for (const slot of world.slots) this.#addSlot(slot);
    const hidden = coarserRenderers(world);
    for (const component of world.components) {
      if (/^(Skinned)?MeshRenderer$/.test(component.type) && !hidden.has(component)) addRenderer(this, component);
      else if (component.type === "TextRenderer") addText(this, component);
      else if (component.type === "Canvas") addCanvas(this, component);
      else if (NOT_DRAWN.includes(component.type)) this.gaps.add(component.type);
    }
    /** Around all that is drawn, as it stood at first. */
    this.extent = this.bounds();
    addLights(this);
  }

  /** Runs `update` now and before each frame, since any member may be driven. @param {() => void} update */
  follow(update) {
    update();
    this.#updates.push(update);
  }

  /** Has a resource released with the stage. @template {{dispose(): void}} T @param {T} resource */
  own(resource) {
    this.#owned.push(resource);
    return resource;
  }

  /** Puts what a component draws on its slot. @param {Component} component @param {THREE.Object3D} object */
  attach(component, object) {
    this.object(this.world.place(component.id)?.slot.id)?.add(object);
    this.follow(() => (object.visible = get(component, "Enabled", true)));
  }

  /** @param {number | null | undefined} slotId */
  object(slotId) {
    return this.#objects.get(slotId);
  }

  /** A sphere around what is visible on and below a slot, or in the world. @param {number} [slotId] */
  bounds(slotId) {
    this.scene.updateMatrixWorld(true);
    const [top, box] = [this.object(slotId) ?? this.scene, new THREE.Box3()];
    top.traverseVisible((object) => {
      if ("geometry" in object) box.expandByObject(object);
    });
    const sphere = box.getBoundingSphere(new THREE.Sphere());
    const isUsable = sphere.radius > 0 && Number.isFinite(sphere.radius);
    return isUsable ? sphere : new THREE.Sphere(top.getWorldPosition(new THREE.Vector3()), 1);
  }

  update() {
    for (const update of this.#updates) update();
  }

  dispose() {
    for (const resource of this.#owned) resource.dispose();
  }

  /** @param {Slot} slot */
  #addSlot(slot) {
    const object = new THREE.Object3D();
    this.object(slot.parent)?.add(object);
    this.#objects.set(slot.id, object);
    this.follow(() => {
      const { x, y, z, w } = get(slot, "rotation", NO_TURN);
      object.position.copy(get(slot, "position", ZERO));
      object.quaternion.set(x, y, z, w).normalize();
      object.scale.copy(get(slot, "scale", ONE));
      object.visible = get(slot, "isActive", true);
    });
  }
}
