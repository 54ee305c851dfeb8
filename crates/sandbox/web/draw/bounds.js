// Where things are in the picture, as they stand now.

import * as THREE from "three";

/** How many vertices of a skin are followed, and how many of a whole scene. */
const SKIN_SAMPLES = 1500;
const SCENE_SAMPLES = 20_000;
/** The share of the vertices at each side that may lie outside the bulk. */
const OUTLIERS = 0.04;
/** A scene is shown whole unless it is this many times as large as its bulk. */
const SPRAWL = 2;
const LEAST_BONE_WEIGHT = 0.3;

/** Spread evenly over the vertices that are drawn. @param {THREE.Mesh} mesh @param {number} most */
function someVertices({ geometry: { index } }, most) {
  const length = Math.min(index?.count ?? 0, Math.ceil(most));
  return Array.from({ length }, (_, at) => index?.getX(Math.floor((at * index.count) / length)) ?? 0);
}

/** @param {THREE.Mesh} mesh @param {number} vertex */
function placeOf(mesh, vertex) {
  const point = new THREE.Vector3().fromBufferAttribute(mesh.geometry.attributes.position, vertex);
  if (mesh instanceof THREE.SkinnedMesh) mesh.applyBoneTransform(vertex, point);
  return point.applyMatrix4(mesh.matrixWorld);
}

/** @param {THREE.Box3} box */
const isFinite = (box) => Number.isFinite(box.min.lengthSq() + box.max.lengthSq());

/** @param {THREE.Mesh[]} meshes */
export function boxAround(meshes) {
  const [box, own] = [new THREE.Box3(), new THREE.Box3()];
  for (const mesh of meshes) {
    const { geometry } = mesh;
    // The geometry's own box has room for every blendshape at once.
    geometry.userData.box ??= new THREE.Box3().setFromArray(geometry.attributes.position.array);
    if (mesh instanceof THREE.SkinnedMesh) own.setFromPoints(someVertices(mesh, SKIN_SAMPLES).map((at) => placeOf(mesh, at)));
    else own.copy(geometry.userData.box).applyMatrix4(mesh.matrixWorld);
    if (isFinite(own)) box.union(own);
  }
  return box;
}

/** Around the skin that these bones move. @param {THREE.SkinnedMesh[]} skins @param {Set<unknown>} bones */
export function boxOfBones(skins, bones) {
  const box = new THREE.Box3();
  for (const skin of skins) {
    const { skinIndex, skinWeight } = skin.geometry.attributes;
    const pulls = (/** @type {number} */ vertex, /** @type {number} */ rank) =>
      skinWeight.getComponent(vertex, rank) > LEAST_BONE_WEIGHT &&
      bones.has(skin.skeleton.bones[skinIndex.getComponent(vertex, rank)]);
    const moved = someVertices(skin, 4 * SKIN_SAMPLES).filter((vertex) => pulls(vertex, 0) || pulls(vertex, 1));
    for (const vertex of moved) box.expandByPoint(placeOf(skin, vertex));
  }
  return box;
}

/** Around most of a scene, without a vast ground or a stray object. @param {THREE.Mesh[]} meshes */
export function bulkOf(meshes) {
  const whole = boxAround(meshes);
  // The root keeps one detailed model from counting for more than all the rest.
  const weights = meshes.map(({ geometry }) => Math.sqrt(geometry.index?.count ?? 0));
  const share = SCENE_SAMPLES / weights.reduce((sum, weight) => sum + weight, 0);
  const points = meshes.flatMap((mesh, at) => someVertices(mesh, weights[at] * share).map((vertex) => placeOf(mesh, vertex)));
  const bulk = new THREE.Box3();
  for (const axis of /** @type {const} */ (["x", "y", "z"])) {
    const sorted = Float32Array.from(points, (point) => point[axis]).sort();
    const skipped = Math.floor(OUTLIERS * sorted.length);
    [bulk.min[axis], bulk.max[axis]] = [sorted[skipped], sorted[sorted.length - 1 - skipped]];
  }
  const [inner, outer] = [bulk, whole].map((box) => box.min.distanceTo(box.max));
  return inner > 0 && outer > SPRAWL * inner ? bulk.expandByScalar(inner / 20).intersect(whole) : whole;
}
