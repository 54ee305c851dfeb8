// Mirrors. The nearest in view each get the scene drawn once more, from behind them. The others are a dull sheet.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get } from "../world.js";
import { isShown } from "./stage.js";

/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {{mesh: THREE.Mesh, portal: Component, picture: THREE.IUniform}} Mirror */

const MOST_REFLECTIONS = 2;
const DULL = new THREE.DataTexture(new Uint8Array([40, 45, 52, 255]));
DULL.needsUpdate = true;
/** A reflection is drawn flipped, since a mirrored camera would see the back of every face. */
const FLIP = new THREE.Matrix4().makeScale(-1, 1, 1);

const VERTEX = `
  varying vec4 place;
  void main() { gl_Position = place = projectionMatrix * modelViewMatrix * vec4( position, 1.0 ); }
`;
const FRAGMENT = `
  uniform sampler2D picture;
  uniform vec3 tint;
  varying vec4 place;
  void main() {
    gl_FragColor = vec4( tint * texture2D( picture, 0.5 + vec2( -0.5, 0.5 ) * place.xy / place.w ).rgb, 1.0 );
    #include <colorspace_fragment>
  }
`;

/** The portal that makes a renderer a mirror. @param {Stage} stage @param {Component} renderer */
export function portalOf({ world }, renderer) {
  const isOwn = (/** @type {Component} */ portal) => portal.members.Renderer?.target === renderer.id;
  return world.ofType("CameraPortal").find((portal) => isOwn(portal) && get(portal, "RenderMode", "Mirror") === "Mirror");
}

/** @param {Stage} stage @param {Component} portal @param {THREE.BufferGeometry} geometry @param {Component} [surface] */
export function mirrorFor(stage, portal, geometry, surface) {
  const uniforms = { picture: { value: DULL }, tint: { value: linearRgb(get(surface, "TintColor", WHITE)) } };
  const material = stage.own(new THREE.ShaderMaterial({ vertexShader: VERTEX, fragmentShader: FRAGMENT, uniforms }));
  const mesh = new THREE.Mesh(geometry, material);
  stage.mirrors.push({ mesh, portal, picture: uniforms.picture });
  return mesh;
}

/** It faces the eye. @param {Mirror} mirror @param {THREE.Vector3} eye */
function planeOf({ mesh, portal }, eye) {
  const normal = new THREE.Vector3().copy(get(portal, "PlaneNormal", { x: 0, y: 0, z: -1 })).normalize();
  const plane = new THREE.Plane(normal, -get(portal, "PlaneOffset", 0));
  // A flat mirror may be scaled to no thickness, which leaves a plane no way to follow.
  const across = new THREE.Vector3(1, 2, 3).cross(normal);
  const corners = [new THREE.Vector3(), across, across.clone().cross(normal)];
  const [a, b, c] = corners.map((corner) => corner.addScaledVector(normal, -plane.constant).applyMatrix4(mesh.matrixWorld));
  return plane.setFromCoplanarPoints(a, b, c).distanceToPoint(eye) < 0 ? plane.negate() : plane;
}

/** @param {THREE.Plane} plane */
function reflectionIn({ normal, constant }) {
  const [x, y, z] = [0, 1, 2].map((axis) => new THREE.Vector3().setComponent(axis, 1).reflect(normal));
  return new THREE.Matrix4().makeBasis(x, y, z).setPosition(normal.clone().multiplyScalar(-2 * constant));
}

/**
 * Makes a plane the camera's near one, so that what is behind a mirror is left out.
 * @param {THREE.Camera} camera
 * @param {THREE.Plane} plane
 */
function clipAt(camera, plane) {
  const { normal, constant } = plane.clone().applyMatrix4(camera.matrixWorldInverse);
  const clip = new THREE.Vector4(normal.x, normal.y, normal.z, constant);
  const corner = new THREE.Vector4(Math.sign(clip.x), Math.sign(clip.y), 1, 1).applyMatrix4(camera.projectionMatrixInverse);
  const cells = camera.projectionMatrix.elements;
  for (const [column, part] of clip.multiplyScalar(2 / clip.dot(corner)).toArray().entries()) {
    cells[4 * column + 2] = part - cells[4 * column + 3];
  }
}

export class Reflections {
  #targets = Array.from({ length: MOST_REFLECTIONS }, () => new THREE.WebGLRenderTarget(1, 1, { type: THREE.HalfFloatType }));
  #camera = Object.assign(new THREE.PerspectiveCamera(), { matrixWorldAutoUpdate: false });

  /** @param {THREE.WebGLRenderer} renderer @param {Stage} stage @param {THREE.Camera} camera */
  render(renderer, stage, camera) {
    const view = new THREE.Frustum().setFromProjectionMatrix(camera.projectionMatrix.clone().multiply(camera.matrixWorldInverse));
    const away = (/** @type {Mirror} */ { mesh }) =>
      new THREE.Vector3().setFromMatrixPosition(mesh.matrixWorld).distanceTo(camera.position);
    const working = stage.mirrors.filter(({ mesh, portal }) => isShown(mesh) && stage.world.runs(portal));
    const seen = working.filter(({ mesh }) => view.intersectsObject(mesh));
    const nearest = seen.sort((a, b) => away(a) - away(b)).slice(0, MOST_REFLECTIONS);
    for (const { picture } of stage.mirrors) picture.value = DULL;
    for (const [at, mirror] of nearest.entries()) {
      const [plane, behind] = [planeOf(mirror, camera.position), this.#camera];
      behind.matrixWorld.copy(reflectionIn(plane)).multiply(camera.matrixWorld).multiply(FLIP);
      behind.matrixWorldInverse.copy(behind.matrixWorld).invert();
      behind.projectionMatrix.copy(camera.projectionMatrix);
      behind.projectionMatrixInverse.copy(camera.projectionMatrixInverse);
      clipAt(behind, plane);
      this.#targets[at].setSize(renderer.domElement.width, renderer.domElement.height);
      renderer.setRenderTarget(this.#targets[at]);
      mirror.mesh.visible = false;
      renderer.render(stage.scene, behind);
      mirror.mesh.visible = true;
    }
    for (const [at, { picture }] of nearest.entries()) picture.value = this.#targets[at].texture;
    if (nearest.length) renderer.setRenderTarget(null);
  }
}
