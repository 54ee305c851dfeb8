// One version of the world as a three.js scene. A change that it cannot follow gets a new stage; the assets carry over.

import * as THREE from "three";

import { NO_TURN, ONE, ZERO } from "../values.js";
import { get } from "../world.js";
import { boxAround } from "./bounds.js";
import { addCanvas } from "./canvas.js";
import { addLights } from "./lights.js";
import { addParticles } from "./particles.js";
import { addRenderer, coarserRenderers } from "./renderers.js";
import { addText } from "./text.js";

/** @import { Component, Member, Slot, World } from "../world.js" */
/** @import { Assets } from "./assets.js" */
/** @import { Mirror } from "./mirrors.js" */
/** @typedef {{updates: (() => void)[], owned: {dispose(): void}[]}} Scope */

/** Resonite is left-handed and three.js is not. Mirroring also turns clockwise front faces the right way. */
export const THREE_FROM_ENGINE = new THREE.Vector3(-1, 1, 1);

/** Whether it and all above it are visible. @param {THREE.Object3D | null | undefined} object */
export function isShown(object) {
  for (let own = object; own; own = own.parent) if (!own.visible) return false;
  return Boolean(object);
}

export class Stage {
  scene = new THREE.Scene();
  /** What the world holds and the page cannot draw. @type {Set<string>} */
  gaps = new Set();
  /** Materials that were built, by provider and use. @type {Map<string, THREE.Material>} */
  materials = new Map();
  /** @type {{renderer: Component, material: Component}[]} */
  fogs = [];
  /** @type {Mirror[]} */
  mirrors = [];
  /** What moves by itself. Each tells whether it is in motion. @type {((seconds: number, camera: THREE.Camera) => boolean)[]} */
  animations = [];
  /** @type {Map<number | null | undefined, THREE.Object3D>} */
  #objects = new Map();
  /** @type {Scope} */
  #scope = { updates: [], owned: [] };

  /** @param {World} world @param {Assets} assets */
  constructor(world, assets) {
    this.world = world;
    this.assets = assets;
    /** Its children are in the engine's axes. */
    this.top = new THREE.Group();
    this.top.scale.copy(THREE_FROM_ENGINE);
    this.scene.add(this.top);
    this.scene.matrixWorldAutoUpdate = false;
    this.#objects.set(null, this.top);
    for (const slot of world.slots) this.#addSlot(slot);
    const hidden = coarserRenderers(world);
    for (const component of world.components) {
      if (/^(Skinned)?MeshRenderer$/.test(component.type) && !hidden.has(component)) addRenderer(this, component);
      else if (component.type === "TextRenderer") addText(this, component);
      else if (component.type === "Canvas") addCanvas(this, component);
      else if (component.type === "ParticleSystem") addParticles(this, component);
      else if (component.type === "GaussianSplatRenderer") this.gaps.add(component.type);
    }
    this.scene.updateMatrixWorld(true);
    const box = boxAround(this.meshes().filter(isShown));
    /** Around all that is drawn, as it stood at first. */
    this.extent = box.isEmpty() ? new THREE.Sphere(undefined, 1) : box.getBoundingSphere(new THREE.Sphere());
    addLights(this);
    this.scene.updateMatrixWorld(true);
  }

  /** Runs `update` now and whenever a value has changed, since any member may be driven. @param {() => void} update */
  follow(update) {
    update();
    this.#scope.updates.push(update);
  }

  /** Has a resource released with the stage. @template {{dispose(): void}} T @param {T} resource */
  own(resource) {
    this.#scope.owned.push(resource);
    return resource;
  }

  /**
   * Gives an object whose content is built again whenever one of these members has changed.
   * @param {(Member | undefined)[]} members
   * @param {() => THREE.Object3D} build
   */
  remaking(members, build) {
    const holder = new THREE.Group();
    /** @type {Scope} */
    let scope = { updates: [], owned: [] };
    /** @type {unknown[] | undefined} */
    let values;
    const { dispose } = this.own({ dispose: () => scope.owned.forEach((resource) => resource.dispose()) });
    this.follow(() => {
      if (values?.every((value, at) => value === members[at]?.value)) return scope.updates.forEach((update) => update());
      values = members.map((member) => member?.value);
      dispose();
      const outer = this.#scope;
      this.#scope = scope = { updates: [], owned: [] };
      holder.clear().add(build());
      this.#scope = outer;
    });
    return holder;
  }

  /** Puts what a component draws on its slot. @param {Component} component @param {THREE.Object3D} object */
  attach(component, object) {
    object.userData.slotId = this.world.slotOf(component).id;
    this.object(object.userData.slotId)?.add(object);
    this.follow(() => (object.visible = get(component, "Enabled", true)));
  }

  /** @param {number | null | undefined} slotId */
  object(slotId) {
    return this.#objects.get(slotId);
  }

  /** The object of a component's slot. @param {Component} component */
  objectOf(component) {
    return this.object(this.world.place(component.id)?.slot.id);
  }

  /** The surfaces and points that slots draw, each with its `userData.slotId`. */
  meshes() {
    /** @type {THREE.Mesh[]} */
    const found = [];
    this.top.traverse((own) => "geometry" in own && "slotId" in own.userData && found.push(/** @type {THREE.Mesh} */ (own)));
    return found;
  }

  update() {
    for (const update of this.#scope.updates) update();
    this.scene.updateMatrixWorld(true);
  }

  dispose() {
    for (const resource of this.#scope.owned) resource.dispose();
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
