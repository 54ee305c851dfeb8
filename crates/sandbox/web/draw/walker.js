// A body that walks on the world's colliders. The sandbox is told its path, and runs the triggers and teleporters on it.

import * as THREE from "three";

import { say, tell } from "../outcome.js";
import { act } from "../sandbox.js";
import { INSIDE_DEGREES, fromWorldAxes, inWorldAxes } from "./orbit.js";
import { Solids } from "./solids.js";

/** @import { Body } from "../sandbox.js" */
/** @import { Orbit } from "./orbit.js" */
/** @import { Stage } from "./stage.js" */

export const EYE_METRES = 1.65;
/** Above a seat's anchor, which holds the hips. */
const SEATED_EYE_METRES = 0.7;
const RADIUS = 0.25;
/** What is lower is stepped onto. The body above it is these balls. */
const STEP_METRES = 0.35;
const BALL_HEIGHTS = [STEP_METRES + RADIUS, 1.05, 1.5];
/** Where the feet feel for the ground, so that they do not slip through a crack. */
const SOLES = [[0, 0], [0.1, 0], [-0.1, 0], [0, 0.1], [0, -0.1]];
/** In metres a second, and gravity a second squared. */
const [WALKING, RUNNING, JUMPING, FALLING, GRAVITY] = [2.5, 6, 4.5, 15, 9.81];
const TURNING_RADIANS = 2;
const RADIANS_PER_PIXEL = 0.004;
/** No step is longer than the body is wide, and a page that was held up does not catch up. */
const [STEP_SECONDS, MOST_SECONDS] = [1 / 60, 0.5];
/** How far around the body triangles are gathered, and how often while the world moves. */
const [REACH_METRES, GATHER_MS] = [3, 200];
const TELL_MS = 50;
const DOWN = new THREE.Vector3(0, -1, 0);

/** @type {Record<string, [forward: number, right: number, turn: number] | undefined>} */
const MOVES = {
  ...{ KeyW: [1, 0, 0], KeyS: [-1, 0, 0], KeyD: [0, 1, 0], KeyA: [0, -1, 0] },
  ...{ ArrowUp: [1, 0, 0], ArrowDown: [-1, 0, 0], ArrowRight: [0, 0, 1], ArrowLeft: [0, 0, -1] },
};

/** Where users arrive, and which way they face. @param {Stage} stage */
export function spawnOf(stage) {
  const area = stage.world.ofType("CommonSpawnArea").find((own) => stage.world.runs(own));
  const pose = area && stage.objectOf(area)?.matrixWorld;
  if (!pose) return undefined;
  const forward = new THREE.Vector3(0, 0, 1).transformDirection(pose).setY(0);
  return { feet: new THREE.Vector3().setFromMatrixPosition(pose), forward: forward.lengthSq() ? forward : forward.setZ(1) };
}

/** The height of the highest triangle below a point. @param {THREE.Triangle[]} triangles @param {THREE.Vector3} from */
function groundBelow(triangles, from) {
  const [ray, hit] = [new THREE.Ray(from, DOWN), new THREE.Vector3()];
  const higher = (/** @type {number} */ most, /** @type {THREE.Triangle} */ { a, b, c }) =>
    ray.intersectTriangle(a, b, c, false, hit) ? Math.max(most, hit.y) : most;
  return triangles.reduce(higher, -Infinity);
}

export class Walker {
  /** Nothing while nobody walks. It differs for each walk. @type {object | undefined} */
  #walk;
  #feet = new THREE.Vector3();
  /** To the right of +Z and upwards, in radians. */
  #heading = 0;
  #pitch = 0;
  #rising = 0;
  #isGrounded = false;
  #isSeated = false;
  /** Until there is ground below it, the body floats. */
  #falls = false;
  /** From where the sandbox has the body to where it is. @type {number[][]} */
  #path = [];
  #keys = new Set();
  #isRunning = false;
  /** @type {Solids | undefined} */
  #solids;
  #near = { triangles: /** @type {THREE.Triangle[]} */ ([]), center: new THREE.Vector3(NaN), atMs: 0, isStale: true };
  #shown = "";
  /** Where this walk began. @type {Body | undefined} */
  #first;
  #orbit;
  #stage;

  /** @param {HTMLElement} canvas @param {Orbit} orbit @param {() => Stage | undefined} stage */
  constructor(canvas, orbit, stage) {
    this.#orbit = orbit;
    this.#stage = stage;
    canvas.addEventListener("keydown", (event) => {
      if (!this.#walk || event.ctrlKey || event.metaKey || event.altKey) return;
      this.#isRunning = event.shiftKey;
      this.#keys.add(event.code);
      if (event.code === "Space") this.#jump();
      if (event.code.startsWith("Page")) this.#look(0, event.code === "PageUp" ? 0.15 : -0.15);
      if (event.code in MOVES || /^(Space|Page)/.test(event.code)) event.preventDefault();
    });
    canvas.addEventListener("keyup", ({ code, shiftKey }) => {
      this.#isRunning = shiftKey;
      this.#keys.delete(code);
    });
    canvas.addEventListener("blur", () => this.#keys.clear());
    canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (this.#walk && buttons) this.#look(movementX * RADIANS_PER_PIXEL, -movementY * RADIANS_PER_PIXEL);
    });
    addEventListener("pagehide", () => this.#walk && act("stand", {}, true));
  }

  /** Goes back to the spawn point, or to where the walk began. */
  restart() {
    const stage = this.#stage();
    this.start(undefined, stage && spawnOf(stage) ? undefined : this.#first);
  }

  /**
   * @param {Body} [body] Where the world has just put the user.
   * @param {Body} [place] Where to start otherwise, if not at the spawn point.
   */
  async start(body, place) {
    const stage = this.#stage();
    if (!stage) return;
    const walk = (this.#walk = {});
    this.#orbit.controls.enabled = false;
    this.#orbit.isPlaced = true;
    const { position, heading } = body ?? place ?? this.#spawn(stage);
    this.#first = { position, heading, seat: null };
    this.arrive(body ?? this.#first);
    if (!body) await act("stand");
    await act("stand", { position, heading, radius: RADIUS });
    while (walk === this.#walk) {
      const path = this.#path;
      const outcome = await act("walk", { path: path.splice(0, path.length, path[path.length - 1]) });
      if (outcome.body && path === this.#path && walk === this.#walk) {
        this.arrive(outcome.body);
        tell(outcome);
      }
      await new Promise((resolve) => setTimeout(resolve, outcome.refusal ? 20 * TELL_MS : TELL_MS));
    }
  }

  /** The camera stays where it is. */
  stop() {
    if (this.#walk) act("stand");
    this.#walk = undefined;
    this.#orbit.controls.enabled = true;
  }

  /** @param {Body} body */
  arrive({ position, heading, seat }) {
    this.#feet = fromWorldAxes(position);
    [this.#heading, this.#pitch, this.#rising, this.#isSeated, this.#path] = [heading, 0, 0, seat !== null, [position]];
    [this.#falls, this.#shown] = [Number.isFinite(this.#groundFar(this.#feet.clone().setY(this.#feet.y + STEP_METRES))), ""];
    if (this.#falls || this.#isSeated) return;
    const cause = this.#solids?.isEmpty ? "This scene has nothing to stand on (--as world gives it colliders)" : "";
    say(`${cause || "There is no floor here"}, so you float.`);
  }

  /** For when colliders may have moved. */
  invalidate() {
    this.#near.isStale = true;
  }

  /** @param {number} seconds */
  step(seconds) {
    const stage = this.#stage();
    if (!this.#walk || !stage) return;
    for (let left = Math.min(seconds, MOST_SECONDS); left > 0; left -= STEP_SECONDS) this.#move(Math.min(left, STEP_SECONDS));
    if (this.#falls && this.#feet.y < stage.extent.center.y - stage.extent.radius - FALLING) {
      this.restart();
      say("You fell out of the world, and are back at the start.");
    }
    const eye = this.#feet.clone().setY(this.#feet.y + (this.#isSeated ? SEATED_EYE_METRES : EYE_METRES));
    const shown = [...eye, this.#heading, this.#pitch].map((part) => part.toFixed(4)).join();
    if (shown !== this.#shown) this.#orbit.lookFrom(eye, this.#facing(0).setY(Math.tan(this.#pitch)), INSIDE_DEGREES);
    this.#shown = shown;
  }

  /** Without a spawn point, it is the ground below the camera, its target or the origin. @param {Stage} stage */
  #spawn(stage) {
    const [{ camera, controls }, top] = [this.#orbit, stage.extent.center.y + stage.extent.radius];
    const { feet, forward } = spawnOf(stage) ?? {
      feet:
        [camera.position, controls.target, new THREE.Vector3(0, STEP_METRES, 0), controls.target.clone().setY(top)]
          .map((above) => above.clone().setY(this.#groundFar(above)))
          .find(({ y }) => Number.isFinite(y)) ?? camera.position.clone().setY(camera.position.y - EYE_METRES),
      forward: camera.getWorldDirection(new THREE.Vector3()),
    };
    const [x, , z] = inWorldAxes(forward);
    return { position: inWorldAxes(feet), heading: Math.atan2(x, z) };
  }

  /** @param {number} right @param {number} up */
  #look(right, up) {
    this.#heading += right;
    this.#pitch = THREE.MathUtils.clamp(this.#pitch + up, -1.5, 1.5);
  }

  /** @param {number} turn To the right of the heading. */
  #facing(turn) {
    return fromWorldAxes([Math.sin(this.#heading + turn), 0, Math.cos(this.#heading + turn)]);
  }

  async #jump() {
    if (this.#isGrounded && !this.#isSeated) [this.#rising, this.#isGrounded] = [JUMPING, false];
    if (!this.#isSeated) return;
    const outcome = await act("jump");
    tell({ refusal: outcome.refusal });
    if (outcome.body) this.arrive(outcome.body);
  }

  /** @param {THREE.Box3} region */
  #trianglesIn(region) {
    const stage = this.#stage();
    if (stage && this.#solids?.stage !== stage) this.#solids = new Solids(stage);
    return this.#solids?.within(region) ?? [];
  }

  /** @param {THREE.Vector3} from */
  #groundFar(from) {
    const shaft = new THREE.Box3(from.clone().setY(-1e5), from.clone()).expandByScalar(0.01);
    return groundBelow(this.#trianglesIn(shaft), from);
  }

  #nearby() {
    const [{ center, atMs, isStale }, nowMs] = [this.#near, performance.now()];
    if (!(center.distanceTo(this.#feet) < REACH_METRES - 2) || (isStale && nowMs - atMs > GATHER_MS)) {
      const triangles = this.#trianglesIn(new THREE.Box3().setFromPoints([this.#feet]).expandByScalar(REACH_METRES));
      this.#near = { triangles, center: this.#feet.clone(), atMs: nowMs, isStale: false };
    }
    return this.#near.triangles;
  }

  /** @param {number} seconds */
  #move(seconds) {
    const held = [...this.#keys].map((key) => MOVES[key]).filter((move) => move !== undefined);
    const [forward, right, turn] = [0, 1, 2].map((axis) => held.reduce((sum, move) => sum + move[axis], 0));
    this.#look(turn * TURNING_RADIANS * seconds, 0);
    if (this.#isSeated || (this.#isGrounded && !forward && !right && !this.#near.isStale)) return;
    const [feet, speed] = [this.#feet, this.#isRunning ? RUNNING : WALKING];
    if (forward || right) feet.addScaledVector(this.#facing(Math.atan2(right, forward)), speed * seconds);
    if (this.#falls) this.#rising = Math.max(this.#rising - GRAVITY * seconds, -FALLING);
    feet.y += this.#rising * seconds;
    const triangles = this.#nearby();
    for (const height of BALL_HEIGHTS) this.#pushOut(triangles, height);
    const ground = Math.max(...SOLES.map(([x, z]) => groundBelow(triangles, new THREE.Vector3(x, STEP_METRES, z).add(feet))));
    this.#isGrounded = this.#rising <= 0 && feet.y - ground <= (this.#isGrounded ? STEP_METRES : 0);
    if (this.#isGrounded) [feet.y, this.#rising, this.#falls] = [ground, 0, true];
    const here = inWorldAxes(feet);
    if (here.some((part, axis) => Math.abs(part - this.#path[this.#path.length - 1][axis]) > 0.02)) this.#path.push(here);
  }

  /** Moves the body sideways until one of its balls is clear. @param {THREE.Triangle[]} triangles @param {number} height */
  #pushOut(triangles, height) {
    const [center, away] = [new THREE.Vector3(), new THREE.Vector3()];
    for (const triangle of triangles) {
      center.copy(this.#feet).setY(this.#feet.y + height);
      away.subVectors(center, triangle.closestPointToPoint(center, away));
      if (!(away.lengthSq() < RADIUS ** 2)) continue;
      const [sideways, needed] = [Math.hypot(away.x, away.z), Math.sqrt(RADIUS ** 2 - away.y ** 2)];
      if (away.y < -sideways) this.#rising = Math.min(this.#rising, 0);
      if (sideways > 1e-4) this.#feet.addScaledVector(away.setY(0), needed / sideways - 1);
    }
  }
}
