// The camera, which the pointer and the keys turn about a target.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import { THREE_FROM_ENGINE } from "./stage.js";

const OUTSIDE_DEGREES = 40;
/** The field of view for someone who stands in a world. */
export const INSIDE_DEGREES = 65;
const MARGIN = 1.12;
/** How far ahead the target lies when the camera is put somewhere. */
const AHEAD_METRES = 3;
const KEY_RADIANS = Math.PI / 18;
const KEY_ZOOM = 1.25;

/** Or from the world's axes, since it is a mirror. @param {THREE.Vector3} vector */
export const inWorldAxes = (vector) => vector.clone().multiply(THREE_FROM_ENGINE).toArray();
/** @param {number[]} parts */
export const fromWorldAxes = (parts) => new THREE.Vector3().fromArray(parts).multiply(THREE_FROM_ENGINE);

export class Orbit {
  camera = new THREE.PerspectiveCamera(OUTSIDE_DEGREES);
  /** Until someone or the first sync places the camera, it follows what arrives. */
  isPlaced = false;

  /**
   * @param {HTMLElement} canvas
   * @param {string | null} saved The eye, its target and perhaps the field of view, in the world's axes, joined by commas.
   * @param {() => void} onChange
   */
  constructor(canvas, saved, onChange) {
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.addEventListener("change", onChange);
    this.controls.addEventListener("start", () => (this.isPlaced = true));
    canvas.addEventListener("keydown", (event) => this.controls.enabled && this.#press(event));
    this.camera.position.set(0, 0, 1);
    const numbers = saved?.split(",").map(Number) ?? [];
    if (numbers.length >= 6 && numbers.every(Number.isFinite)) {
      this.camera.position.copy(fromWorldAxes(numbers));
      this.controls.target.copy(fromWorldAxes(numbers.slice(3)));
      this.camera.fov = THREE.MathUtils.clamp(numbers[6] ?? OUTSIDE_DEGREES, 1, 170);
      this.isPlaced = true;
    }
    this.#update();
  }

  save() {
    return this.isPlaced ? [...this.eye(), ...inWorldAxes(this.controls.target), this.camera.fov].join() : undefined;
  }

  /** Where the camera is, in the world's axes. */
  eye() {
    return inWorldAxes(this.camera.position);
  }

  /** From the eye through a point of the picture, whose edges are at -1 and 1. @param {number} right @param {number} up */
  caster(right, up) {
    const caster = new THREE.Raycaster();
    this.camera.updateMatrixWorld();
    caster.setFromCamera(new THREE.Vector2(right, up), this.camera);
    return caster;
  }

  /** In the world's axes. @param {number} right @param {number} up */
  direction(right, up) {
    return inWorldAxes(this.caster(right, up).ray.direction);
  }

  /** @param {THREE.Vector3} eye @param {THREE.Vector3} forward @param {number} degrees */
  lookFrom(eye, forward, degrees, ahead = AHEAD_METRES) {
    this.camera.position.copy(eye);
    this.camera.fov = degrees;
    this.controls.target.copy(eye).addScaledVector(forward.clone().normalize(), ahead);
    this.#update();
  }

  /** Comes as near as shows the whole box. @param {THREE.Box3} box @param {THREE.Vector3} [back] From the box to the eye. */
  fit(box, back = this.camera.position.clone().sub(this.controls.target).normalize()) {
    const center = box.getCenter(new THREE.Vector3());
    const view = new THREE.Matrix4().lookAt(back, new THREE.Vector3(), this.camera.up).invert();
    const slope = Math.tan(THREE.MathUtils.degToRad(OUTSIDE_DEGREES / 2)) / MARGIN;
    const distances = Array.from({ length: 8 }, (_, corner) => {
      const [x, y, z] = [1, 2, 4].map((bit) => (corner & bit ? box.max : box.min));
      const seen = new THREE.Vector3(x.x, y.y, z.z).sub(center).applyMatrix4(view);
      return seen.z + Math.max(Math.abs(seen.x) / this.camera.aspect, Math.abs(seen.y)) / slope;
    });
    const distance = Math.max(...distances) || 1;
    this.lookFrom(center.addScaledVector(back, distance), back.clone().negate(), OUTSIDE_DEGREES, distance);
  }

  #update() {
    this.camera.updateProjectionMatrix();
    this.controls.update();
    this.controls.dispatchEvent({ type: "change" });
  }

  /** The arrows turn, or with Shift pan, and + and - zoom. @param {KeyboardEvent} event */
  #press(event) {
    const [across, up] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key] ?? [0, 0];
    const zoom = { "+": 1 / KEY_ZOOM, "=": 1 / KEY_ZOOM, "-": KEY_ZOOM }[event.key];
    if ((!across && !up && !zoom) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const { camera, controls } = this;
    const offset = new THREE.Spherical().setFromVector3(camera.position.clone().sub(controls.target));
    const pan = new THREE.Vector3(across, up, 0).applyQuaternion(camera.quaternion).multiplyScalar(offset.radius / 10);
    if (event.shiftKey) controls.target.add(pan);
    else offset.set(offset.radius, offset.phi - up * KEY_RADIANS, offset.theta + across * KEY_RADIANS).makeSafe();
    offset.radius *= zoom ?? 1;
    camera.position.setFromSpherical(offset).add(controls.target);
    this.isPlaced = true;
    this.#update();
  }
}
