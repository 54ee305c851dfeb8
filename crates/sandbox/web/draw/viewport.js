// The canvas, and the stage that is on show.

import * as THREE from "three";

import { get } from "../world.js";
import { Assets } from "./assets.js";
import { boxAround } from "./bounds.js";
import { showFirstView } from "./first-view.js";
import { Fog } from "./fog.js";
import { Marks, Subject } from "./marks.js";
import { Reflections } from "./mirrors.js";
import { Orbit } from "./orbit.js";
import { useEngineConventions } from "./shaders.js";
import { Sky } from "./sky.js";
import { Stage, isShown } from "./stage.js";
import { Walker } from "./walker.js";

/** @import { Live } from "../live.js" */
/** @import { World } from "../world.js" */

/** Particles are this far along when a page opens. */
const HEAD_START_SECONDS = 1;
/** A slow frame leaves the page as much time again for the user's input. */
const SLOW_FRAME_MS = 50;

export class Viewport {
  #renderer;
  #assets = new Assets();
  #sky = new Sky();
  #fog = new Fog();
  #reflections = new Reflections();
  #marks = new Marks();
  /** @type {Stage | undefined} */
  #stage;
  #isStale = true;
  #haveValuesChanged = false;
  #isMarked = false;
  /** The time of what the page moves by itself. */
  #seconds;

  /** @param {HTMLElement} canvas @param {string | null} camera As `Orbit` takes it. @param {Live} live */
  constructor(canvas, camera, live) {
    useEngineConventions();
    // Like the engine, it blends linear light that may be brighter than white, which lightmaps rely on.
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true, outputBufferType: THREE.HalfFloatType });
    Object.assign(this.#renderer.shadowMap, { enabled: true, autoUpdate: false });
    this.orbit = new Orbit(canvas, camera, () => (this.#isStale = true));
    this.walker = new Walker(canvas, this.orbit, () => this.#stage);
    this.#seconds = live.isPaused ? live.seconds : HEAD_START_SECONDS;
    this.#resize(canvas);
    new ResizeObserver(() => this.#resize(canvas)).observe(canvas);
    let [lastMs, restUntilMs] = [performance.now(), 0];
    const tick = () => {
      requestAnimationFrame(tick);
      const nowMs = performance.now();
      if (nowMs < restUntilMs) return;
      const seconds = (nowMs - lastMs) / 1000;
      lastMs = nowMs;
      this.walker.step(seconds);
      if (!live.isPaused) this.#seconds += seconds;
      if (this.draw() && !live.isPaused) this.#isStale = true;
      const tookMs = performance.now() - nowMs;
      if (tookMs > SLOW_FRAME_MS) restUntilMs = nowMs + 2 * tookMs;
    };
    tick();
  }

  /** Builds the world anew once its assets are here, and tells what it leaves out. @param {World} world */
  async show(world) {
    const unused = await this.#assets.load(world);
    const previous = this.#stage;
    this.#stage = new Stage(world, this.#assets);
    this.#sky.apply(this.#stage);
    this.invalidate();
    if (previous) this.draw();
    // Released last, so that shaders and textures which both stages use stay on the graphics card.
    previous?.dispose();
    for (const asset of unused) asset.shape?.dispose();
    return this.#stage.gaps;
  }

  /** Whether more meshes are to come, which none are after a sync. @param {boolean} isSynced */
  awaitsMeshes(isSynced) {
    return !isSynced && Boolean(this.#stage?.world.ofType("StaticMesh").some((mesh) => !get(mesh, "URL", "")));
  }

  /** Unless it is final, the camera goes on following what arrives. */
  showFirstView(isFinal = true) {
    if (!this.#stage) return;
    showFirstView(this.#stage, this.#shown(), this.orbit);
    this.orbit.isPlaced = isFinal;
  }

  /** Looks at these slots, or without any at everything. @param {Set<number>} slotIds */
  frame(slotIds) {
    if (!this.#stage) return;
    const box = slotIds.size ? new Subject(this.#stage, slotIds).box() : boxAround(this.#shown());
    this.orbit.isPlaced = true;
    if (!box.isEmpty()) this.orbit.fit(box);
  }

  /** @param {Set<number>} slotIds @param {{isolates: boolean, highlights: boolean}} ways */
  mark(slotIds, ways) {
    if (!this.#stage || !(slotIds.size || this.#isMarked)) return;
    this.#marks.show(this.#stage, slotIds, ways);
    this.#isMarked = slotIds.size > 0;
    this.#renderer.shadowMap.needsUpdate = this.#isStale = true;
  }

  /** The slot that is drawn at a point of the picture. @param {number} right @param {number} up @returns {number | undefined} */
  pick(right, up) {
    const [caster, meshes] = [this.orbit.caster(right, up), this.#shown()];
    caster.params.Points.threshold = this.orbit.controls.getDistance() / 200;
    // A skin keeps the bounds of the pose that it was first asked in.
    for (const skin of meshes.filter((mesh) => mesh instanceof THREE.SkinnedMesh)) {
      skin.boundingSphere = new THREE.Sphere(undefined, Number.MAX_SAFE_INTEGER);
    }
    const hits = caster.intersectObjects(meshes, false).filter(({ object, face }) => {
      const material = [/** @type {THREE.Mesh} */ (object).material].flat()[face?.materialIndex ?? 0];
      return !material || (material.visible && (!material.transparent || material.opacity > 0));
    });
    // Of a canvas's pictures, which lie in one plane, the last that is drawn is on top.
    const nearest = hits.filter(({ distance }) => distance <= hits[0].distance * 1.0001);
    return nearest.sort((a, b) => b.object.renderOrder - a.object.renderOrder)[0]?.object.userData.slotId;
  }

  /** For when the world's values have changed. */
  invalidate() {
    this.#isStale = this.#haveValuesChanged = true;
  }

  /** Tells whether something in the picture moves by itself. */
  draw() {
    const [stage, renderer, { camera, controls }] = [this.#stage, this.#renderer, this.orbit];
    if (!this.#isStale || !stage) return false;
    if (this.#haveValuesChanged) {
      stage.update();
      this.#marks.update();
      this.walker.invalidate();
      renderer.shadowMap.needsUpdate = true;
    }
    this.#isStale = this.#haveValuesChanged = false;
    camera.near = controls.getDistance() / 100;
    camera.far = 2 * (camera.position.distanceTo(stage.extent.center) + stage.extent.radius) + controls.getDistance();
    if (stage.animations.length) camera.far *= 10;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    const isMoving = stage.animations.map((animate) => animate(this.#seconds, camera)).includes(true);
    this.#reflections.render(renderer, stage, camera);
    this.#fog.render(renderer, stage, camera);
    return isMoving;
  }

  #shown() {
    return this.#stage?.meshes().filter((mesh) => isShown(mesh) && mesh.layers.isEnabled(0)) ?? [];
  }

  /** @param {HTMLElement} canvas */
  #resize({ clientWidth, clientHeight }) {
    this.#renderer.setDrawingBufferSize(clientWidth || 1, clientHeight || 1, devicePixelRatio);
    this.orbit.camera.aspect = clientWidth / clientHeight || 1;
    this.#isStale = true;
  }
}
