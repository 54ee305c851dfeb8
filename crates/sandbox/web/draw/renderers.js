// MeshRenderer and SkinnedMeshRenderer.

import * as THREE from "three";

import { get, list } from "../world.js";
import { MOST_FOGS } from "./fog.js";
import { materialFor } from "./materials.js";
import { mirrorFor, portalOf } from "./mirrors.js";

/** @import { Component, World } from "../world.js" */
/** @import { Use } from "./materials.js" */
/** @import { Stage } from "./stage.js" */

/** Where blended materials are drawn unless they name a queue. */
const BLEND_QUEUE = 3000;

/** Only the finest level of each LODGroup is drawn. @param {World} world */
export function coarserRenderers(world) {
  const groups = world.ofType("LODGroup");
  return new Set(
    groups.flatMap((group) => {
      const levels = list(group, "LODs").map((level) => list(level, "Renderers").map((item) => world.component(item)));
      return levels.flat().filter((renderer) => !levels[0].includes(renderer));
    }),
  );
}

/** @param {Stage} stage @param {Component} renderer */
export function addRenderer(stage, renderer) {
  const provider = stage.world.component(renderer.members.Mesh);
  const asset = stage.assets.of(provider);
  if (provider && asset && !asset.shape) stage.gaps.add(`a ${provider.type} whose vertices it lacks`);
  if (!asset?.shape) return;
  const { triangles, points, bindPoses } = asset.shape;
  const providers = list(renderer, "Materials").map((reference) => stage.world.component(reference));
  const fog = providers.find((material) => material?.type === "FogBoxVolumeMaterial");
  if (fog && stage.fogs.push({ renderer, material: fog }) > MOST_FOGS) stage.gaps.add(`more than ${MOST_FOGS} boxes of fog`);
  if (fog) return;
  const portal = portalOf(stage, renderer);
  if (portal) return stage.attach(renderer, mirrorFor(stage, portal, triangles, providers[0]));
  const bones = list(renderer, "Bones").map(({ target }) => stage.object(target));
  const isSkinned = bones.length > 0 && triangles.hasAttribute("skinIndex");

  const materials = (/** @type {Use} */ use, /** @type {THREE.BufferGeometry} */ geometry) => {
    const count = triangles.groups.length + points.groups.length;
    return Array.from({ length: count }, (_, index) => materialFor(stage, providers[index], use, geometry));
  };
  const surface = (/** @type {Use} */ use) => {
    if (!isSkinned) return new THREE.Mesh(triangles, materials(use, triangles));
    const mesh = new THREE.SkinnedMesh(triangles, materials(use, triangles));
    const joints = bindPoses.map((_, index) => /** @type {THREE.Bone} */ (bones[index] ?? mesh));
    mesh.bind(stage.own(new THREE.Skeleton(joints, bindPoses)), new THREE.Matrix4());
    // Its bounds are measured once, and bones may carry it anywhere.
    mesh.frustumCulled = false;
    return mesh;
  };

  /** @type {(THREE.Mesh | THREE.Points)[]} */
  const objects = [];
  if (triangles.groups.length) {
    const castShadow = get(renderer, "ShadowCastMode", "") !== "Off";
    objects.push(Object.assign(surface("surface"), { castShadow, receiveShadow: true }));
    if (providers.some((material) => get(material, "Outline", "None") !== "None")) objects.push(surface("outline"));
  }
  if (points.groups.length) objects.push(new THREE.Points(points, materials("points", points)));

  const weights = list(renderer, "BlendShapeWeights");
  const queues = providers.map((material) => get(material, "RenderQueue", -1));
  for (const object of objects) {
    object.renderOrder = Math.max(...queues) > 0 ? Math.max(...queues) - BLEND_QUEUE : 0;
    stage.attach(renderer, object);
    const influences = object.morphTargetInfluences;
    if (influences) stage.follow(() => influences.forEach((_, at) => (influences[at] = Number(weights[at]?.value ?? 0))));
  }
}
