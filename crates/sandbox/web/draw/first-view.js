// Where the camera starts: at the spawn point, else before the avatar, else at the scene's camera, else over its bulk.

import * as THREE from "three";

import { get } from "../world.js";
import { boxAround, bulkOf } from "./bounds.js";
import { Subject } from "./marks.js";
import { INSIDE_DEGREES } from "./orbit.js";
import { isShown } from "./stage.js";
import { EYE_METRES, spawnOf } from "./walker.js";

/** @import { Slot } from "../world.js" */
/** @import { Orbit } from "./orbit.js" */
/** @import { Stage } from "./stage.js" */

const FLAT = ["Canvas", "TextRenderer"];
/** A camera is passed over if the scene fills less of its view than this. */
const LEAST_SHARE = 0.15;

const forwardOf = (/** @type {THREE.Object3D} */ object) => new THREE.Vector3(0, 0, 1).transformDirection(object.matrixWorld);
const boxOf = (/** @type {Stage} */ stage, /** @type {Slot[]} */ slots) =>
  new Subject(stage, new Set(slots.map(({ id }) => id))).box();

/**
 * Editors put a camera in every new scene, and it often looks at nothing.
 * @param {Stage} stage
 * @param {THREE.Mesh[]} meshes
 * @param {THREE.Box3} bulk
 */
function usefulCamera(stage, meshes, bulk) {
  const { center, radius } = bulk.getBoundingSphere(new THREE.Sphere());
  for (const camera of stage.world.ofType("Camera")) {
    const [object, degrees] = [stage.objectOf(camera), get(camera, "FieldOfView", 60)];
    if (!object || !isShown(object) || camera.members.RenderTexture?.target) continue;
    const [eye, forward] = [new THREE.Vector3().setFromMatrixPosition(object.matrixWorld), forwardOf(object)];
    const half = THREE.MathUtils.degToRad(degrees / 2);
    const sees = (/** @type {THREE.Mesh} */ mesh) =>
      boxAround([mesh]).getCenter(new THREE.Vector3()).sub(eye).angleTo(forward) < half;
    const isNear = radius > LEAST_SHARE * Math.tan(half) * center.distanceTo(eye);
    if (get(camera, "Projection", "") === "Orthographic" || !isNear || !meshes.some(sees)) continue;
    return { eye, forward, degrees, ahead: Math.max(center.clone().sub(eye).dot(forward), Math.min(radius / 4, 3)) };
  }
  return undefined;
}

/** @param {Stage} stage @param {THREE.Mesh[]} meshes Those that are shown. @param {Orbit} orbit */
export function showFirstView(stage, meshes, orbit) {
  const [{ world }, spawn] = [stage, spawnOf(stage)];
  if (spawn) return orbit.lookFrom(spawn.feet.setY(spawn.feet.y + EYE_METRES), spawn.forward, INSIDE_DEGREES);

  const rigs = world.ofType("BipedRig").filter((rig) => world.runs(rig));
  const avatar = rigs.length && stage.objectOf(rigs[0]);
  if (avatar) {
    const back = forwardOf(avatar).applyAxisAngle(THREE.Object3D.DEFAULT_UP, 0.3).setY(0.15).normalize();
    return orbit.fit(boxOf(stage, world.subtrees(rigs.map((rig) => world.slotOf(rig)))), back);
  }

  const bulk = bulkOf(meshes);
  const camera = usefulCamera(stage, meshes, bulk);
  if (camera) return orbit.lookFrom(camera.eye, camera.forward, camera.degrees, camera.ahead);

  // Models face +Z, but canvases and texts face -Z.
  const isFlat = !world.ofType("MeshRenderer").length && world.components.some(({ type }) => FLAT.includes(type));
  const back = new THREE.Vector3(0.45, 0.4, isFlat ? -2 : 1).normalize();
  orbit.fit(bulk.isEmpty() ? boxOf(stage, world.slots).expandByScalar(1) : bulk, back);
}
