// Shows what is selected: tinted and in a box, or alone.

import * as THREE from "three";

import { boxAround, boxOfBones } from "./bounds.js";
import { isShown } from "./stage.js";

/** @import { Stage } from "./stage.js" */

const COLOR = "#ff9f2e";
/** More than this many meshes get only the box, or the tint would hide the scene. */
const MOST_TINTED = 60;
/** What the cameras do not see. */
const HIDDEN_LAYER = 1;
/** Half the side of the box around a slot that shows nothing. */
const POINT_METRES = 0.1;

const FAINT = { color: COLOR, transparent: true, depthWrite: false };
const TINT = new THREE.MeshBasicMaterial({ ...FAINT, opacity: 0.16, side: THREE.DoubleSide, forceSinglePass: true });
Object.assign(TINT, { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -2 });

/** Some slots, with what they draw and the skins that they move as bones. */
export class Subject {
  #objects;

  /** @param {Stage} stage @param {Set<number>} slotIds */
  constructor(stage, slotIds) {
    const all = slotIds.size ? stage.meshes() : [];
    this.#objects = new Set(Array.from(slotIds, (id) => stage.object(id)).filter((object) => object !== undefined));
    this.meshes = all.filter((mesh) => slotIds.has(mesh.userData.slotId));
    const skins = all.filter((mesh) => mesh instanceof THREE.SkinnedMesh).filter((skin) => !slotIds.has(skin.userData.slotId));
    this.skins = skins.filter((skin) => skin.skeleton.bones.some((bone) => this.#objects.has(bone)));
  }

  box() {
    const shown = this.meshes.filter(isShown);
    const box = boxAround(shown.length ? shown : this.meshes).union(boxOfBones(this.skins.filter(isShown), this.#objects));
    if (!box.isEmpty()) return box;
    for (const object of this.#objects) box.expandByPoint(new THREE.Vector3().setFromMatrixPosition(object.matrixWorld));
    return box.expandByScalar(POINT_METRES);
  }
}

export class Marks {
  #outline = new THREE.Box3Helper(new THREE.Box3(), COLOR);
  /** @type {THREE.Object3D[]} */
  #added = [];
  /** @type {THREE.Object3D[]} */
  #hidden = [];
  /** @type {Subject | undefined} */
  #subject;

  constructor() {
    Object.assign(this.#outline.material, { ...FAINT, color: new THREE.Color(COLOR), depthTest: false, opacity: 0.8 });
    this.#outline.renderOrder = Infinity;
  }

  /** @param {Stage} stage @param {Set<number>} slotIds @param {{isolates: boolean, highlights: boolean}} ways */
  show(stage, slotIds, { isolates, highlights }) {
    for (const object of this.#added.splice(0)) object.removeFromParent();
    for (const object of this.#hidden.splice(0)) object.layers.set(0);
    this.#subject = undefined;
    if (!slotIds.size) return;
    const subject = new Subject(stage, slotIds);
    if (isolates) {
      const kept = new Set([...subject.meshes, ...subject.skins]);
      this.#hidden = stage.meshes().filter((mesh) => !kept.has(mesh));
      for (const mesh of this.#hidden) mesh.layers.set(HIDDEN_LAYER);
    }
    if (isolates || !highlights) return;
    this.#subject = subject;
    stage.scene.add(this.#outline);
    const tinted = subject.meshes.length > MOST_TINTED ? [] : subject.meshes.filter((mesh) => mesh instanceof THREE.Mesh);
    const firsts = tinted.filter((mesh, at) => mesh.userData.slotId !== tinted[at - 1]?.userData.slotId);
    this.#added = [this.#outline, ...firsts.map(tint)];
    this.update();
  }

  /** Follows what has moved. */
  update() {
    if (!this.#subject) return;
    this.#outline.box.copy(this.#subject.box());
    for (const object of this.#added) object.updateMatrixWorld(true);
  }
}

/** @param {THREE.Mesh} mesh */
function tint(mesh) {
  const cover = new (mesh instanceof THREE.SkinnedMesh ? THREE.SkinnedMesh : THREE.Mesh)(mesh.geometry, TINT);
  if (cover instanceof THREE.SkinnedMesh && mesh instanceof THREE.SkinnedMesh) cover.bind(mesh.skeleton, mesh.bindMatrix);
  const { morphTargetInfluences, frustumCulled } = mesh;
  mesh.add(Object.assign(cover, { morphTargetInfluences, frustumCulled, renderOrder: Number.MAX_SAFE_INTEGER }));
  return cover;
}
