// The canvas, its orbit camera, and the stage that is on show.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import { Assets } from "./assets.js";
import { useEngineConventions } from "./shaders.js";
import { Sky } from "./sky.js";
import { Stage } from "./stage.js";

/** @import { World } from "../world.js" */

const FIELD_OF_VIEW_DEGREES = 40;
/** Models face +Z. */
const FIRST_VIEW = new THREE.Vector3(0.45, 0.4, 1).normalize();

/** @param {THREE.Vector3} vector */
function inWorldAxes({ x, y, z }) {
  return [-x, y, z];
}

export class Viewport {
  #renderer;
  #controls;
  #camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEGREES);
  #assets = new Assets();
  #sky = new Sky();
  /** @type {Stage | undefined} */
  #stage;
  #isStale = true;
  /** Until someone places the camera, it keeps the whole world in view. */
  #isCameraPlaced = false;

  /**
   * @param {HTMLElement} canvas
   * @param {string | null} camera The eye and its target in the world's axes: six numbers joined by commas.
   */
  constructor(canvas, camera) {
    useEngineConventions();
    // Like the engine, it blends linear light that may be brighter than white, which lightmaps rely on.
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true, outputBufferType: THREE.HalfFloatType });
    this.#renderer.shadowMap.enabled = true;
    this.#controls = new OrbitControls(this.#camera, canvas);
    this.#controls.addEventListener("change", () => this.invalidate());
    this.#controls.addEventListener("start", () => (this.#isCameraPlaced = true));
    this.#camera.position.copy(FIRST_VIEW);
    const numbers = camera?.split(",").map(Number) ?? [];
    if (numbers.length === 6 && numbers.every(Number.isFinite)) {
      this.#camera.position.set(-numbers[0], numbers[1], numbers[2]);
      this.#controls.target.set(-numbers[3], numbers[4], numbers[5]);
      this.#isCameraPlaced = true;
    }
    this.#controls.update();
    this.#resize(canvas);
    new ResizeObserver(() => this.#resize(canvas)).observe(canvas);
  }

  /** Draws a world once its assets are here, and tells what it leaves out. @param {World} world */
  async show(world) {
    const unused = await this.#assets.load(world);
    const previous = this.#stage;
    this.#stage = new Stage(world, this.#assets);
    this.#sky.apply(this.#stage);
    if (!this.#isCameraPlaced) this.#lookAt(this.#stage.bounds());
    this.invalidate();
    this.draw();
    // Released last, so that shaders and textures which both stages use stay on the graphics card.
    previous?.dispose();
    for (const asset of unused) asset.shape?.dispose();
    return this.#stage.gaps;
  }

  /** Looks at a slot, or at everything. @param {number | undefined} slotId */
  frame(slotId) {
    this.#isCameraPlaced = slotId !== undefined;
    if (this.#stage) this.#lookAt(this.#stage.bounds(slotId));
  }

  /** Where the camera is, in the world's axes. */
  eye() {
    return inWorldAxes(this.#camera.position);
  }

  /** The direction from the eye through the pointer, in the world's axes. @param {MouseEvent} event */
  direction({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.#renderer.domElement;
    const caster = new THREE.Raycaster();
    const point = new THREE.Vector2((2 * offsetX) / clientWidth - 1, 1 - (2 * offsetY) / clientHeight);
    caster.setFromCamera(point, this.#camera);
    return inWorldAxes(caster.ray.direction);
  }

  invalidate() {
    this.#isStale = true;
  }

  draw() {
    if (!this.#isStale || !this.#stage) return;
    this.#isStale = false;
    const [camera, { center, radius }] = [this.#camera, this.#stage.extent];
    camera.near = this.#controls.getDistance() / 100;
    camera.far = 2 * (camera.position.distanceTo(center) + radius) + this.#controls.getDistance();
    camera.updateProjectionMatrix();
    this.#stage.update();
    this.#renderer.render(this.#stage.scene, camera);
  }

  /** @param {THREE.Sphere} sphere */
  #lookAt({ center, radius }) {
    const direction = this.#camera.position.clone().sub(this.#controls.target).normalize();
    const halfAngle = THREE.MathUtils.degToRad(FIELD_OF_VIEW_DEGREES / 2) * Math.min(1, this.#camera.aspect);
    this.#controls.target.copy(center);
    this.#camera.position.copy(center).addScaledVector(direction, radius / Math.sin(halfAngle));
    this.#controls.update();
  }

  /** @param {HTMLElement} canvas */
  #resize({ clientWidth, clientHeight }) {
    this.#renderer.setDrawingBufferSize(clientWidth, clientHeight, devicePixelRatio);
    this.#camera.aspect = clientWidth / clientHeight || 1;
    this.invalidate();
  }
}
