// Particle systems. A particle is worked out from its number and its age, so a pause holds it and nothing accumulates.

import * as THREE from "three";

import { ONE, WHITE, linearRgb } from "../values.js";
import { get, list } from "../world.js";
import { materialFor } from "./materials.js";
import { pixel } from "./sky.js";
import { isShown } from "./stage.js";

/** @import { ColorX } from "../values.js" */
/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */
/**
 * @typedef {{position: THREE.Vector3, size: number, radians: number, color: number[], life: number}} Particle
 * In the engine's axes. Its life runs from 0 to 1.
 * @typedef {(type: string) => Component | undefined} Modules
 */

const MOST_PARTICLES = 1000;
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];
const { lerp, seededRandom } = THREE.MathUtils;

const rgba = (/** @type {ColorX} */ color) => [...linearRgb(color), color.a];
/** @param {ColorX} from @param {ColorX} to @param {number} share */
const blend = (from, to, share) => rgba(from).map((part, at) => lerp(part, rgba(to)[at], share));
const anyDirection = () =>
  new THREE.Vector3().setFromSphericalCoords(1, Math.acos(2 * seededRandom() - 1), 2 * Math.PI * seededRandom());

/** Where a particle starts and which way it goes, in its emitter's space. @param {Component} emitter */
function launch(emitter) {
  const [radius, isShell] = [get(emitter, "Radius", 0), get(emitter, "EmitFromShell", false)];
  const outwards = anyDirection();
  const start = new THREE.Vector3();
  if (emitter.type === "BoxEmitter") {
    start.set(seededRandom() - 0.5, seededRandom() - 0.5, seededRandom() - 0.5).multiply(get(emitter, "Size", ONE));
  } else if (emitter.type === "CircleEmitter") {
    start.addScaledVector(outwards.setZ(0).normalize(), radius * (isShell ? 1 : Math.sqrt(seededRandom())));
  } else {
    start.addScaledVector(outwards, radius * (isShell ? 1 : Math.cbrt(seededRandom())));
  }
  if (get(emitter, "DirectionMode", "") === "Fixed") outwards.copy(get(emitter, "Direction", { x: 0, y: 0, z: 1 }));
  return { start, direction: outwards.lerp(anyDirection(), get(emitter, "RandomDirectionWeight", 0)).normalize() };
}

/** The number and the age of each particle that may be alive. @param {Component} emitter @param {number[]} limits */
function* births(emitter, [seconds, longest, most]) {
  const burst = get(emitter, "BurstOnStart", false) && seconds < longest ? get(emitter, "BurstOnActivatedMax", 0) : 0;
  for (let number = 1; number <= Math.min(burst, most); number++) yield [-number, seconds];
  // A full system emits only as fast as its particles die.
  const rate = Math.min(get(emitter, "Rate", 0), most / longest);
  for (let number = Math.floor(seconds * rate); rate > 0 && number >= 0 && seconds - number / rate < longest; number--) {
    yield [number, seconds - number / rate];
  }
}

/** Gives what is alive at a time. @param {Stage} stage @param {Component} system @param {Modules} module @param {number} most */
function simulation(stage, system, module, most) {
  const { world } = stage;
  const emitters = world.remember("emitters", () => world.components.filter(({ type }) => type.endsWith("Emitter")));
  const own = emitters.filter((emitter) => emitter.members.System?.target === system.id);
  const isLocal = Boolean(system.members.SimulationSpace?.members?.LocalSpace?.target);
  const ramp = stage.assets.of(world.component(module("ColorOverLifetimeTexture")?.members.Texture))?.images?.[0];
  const [growth, fade, tint] = ["SizeOverLifetimeStartEnd", "ColorOverLifetimeStartEnd", "ColorRangeInitializer"].map(module);
  const between = (/** @type {string} */ name, /** @type {number} */ usual, share = seededRandom()) => {
    const range = module(`${name}RangeInitializer`);
    return lerp(get(range, "MinValue", usual), get(range, "MaxValue", usual), share);
  };
  const faded = (/** @type {number} */ life) =>
    ramp
      ? [...pixel(ramp, life, 0), ramp.data[4 * Math.floor(life * ramp.width) + 3] / 255]
      : blend(get(fade, "StartColor", WHITE), get(fade, "EndColor", WHITE), life);
  /** When each emitter was switched on. @type {Map<Component, number>} */
  const starts = new Map();

  return (/** @type {number} */ seconds) => {
    /** @type {Particle[]} */
    const particles = [];
    const longest = Math.max(between("Lifetime", 5, 0), between("Lifetime", 5, 1));
    for (const emitter of own) {
      const object = stage.objectOf(emitter);
      if (!object || !isShown(object) || !get(system, "Enabled", true) || !get(emitter, "Enabled", true)) {
        starts.set(emitter, seconds);
        continue;
      }
      const pose = object.matrixWorld.clone().premultiply(stage.top.matrixWorld);
      const scale = isLocal ? pose.getMaxScaleOnAxis() : 1;
      // A stream that was on when the page opened has been running for long.
      const start = starts.get(emitter) ?? (get(emitter, "Rate", 0) > 0 ? -longest : 0);
      for (const [number, age] of births(emitter, [seconds - start, longest, most])) {
        seededRandom(Math.imul(number + 7919 * emitter.id, 0x9e3779b1));
        const life = age / between("Lifetime", 5);
        if (!(life < 1) || particles.length >= most) continue;
        const { start: position, direction } = launch(emitter);
        position.applyMatrix4(pose).addScaledVector(direction.transformDirection(pose), scale * age * between("Speed", 1));
        position.y -= (get(module("GravityForce"), "Gravity", 0) * age * age) / 2;
        const grown = lerp(get(growth, "StartSize", ONE).x, get(growth, "EndSize", ONE).x, life);
        const size = scale * grown * between("UniformSize", 1);
        const [first, later] = [blend(get(tint, "MinValue", WHITE), get(tint, "MaxValue", WHITE), seededRandom()), faded(life)];
        const radians = THREE.MathUtils.degToRad(between("Rotation", 0));
        particles.push({ position, size, radians, life, color: first.map((part, at) => part * later[at]) });
      }
    }
    return particles;
  };
}

/** @param {Stage} stage @param {Component} renderer @param {Modules} module @param {number} most */
function billboards(stage, renderer, module, most) {
  const geometry = stage.own(new THREE.BufferGeometry());
  for (const [name, width] of Object.entries({ position: 3, normal: 3, uv: 2, color: 4 })) {
    geometry.setAttribute(name, new THREE.BufferAttribute(new Float32Array(4 * most * width), width));
  }
  geometry.setIndex(Array.from({ length: most }, (_, at) => [0, 2, 1, 0, 3, 2].map((corner) => 4 * at + corner)).flat());
  const material = materialFor(stage, stage.world.component(renderer.members.Material), "surface", geometry);
  const mesh = new THREE.Mesh(geometry, material);
  const tiles = get(module("TextureSheetAnimator"), "TileGridSize", ONE);
  const draw = (/** @type {Particle[]} */ particles, /** @type {THREE.Camera} */ camera) => {
    const { position, normal, uv, color } = geometry.attributes;
    const facing = camera.matrixWorld.clone().setPosition(0, 0, 0).premultiply(stage.top.matrixWorld);
    const [back, point] = [new THREE.Vector3(0, 0, 1).applyMatrix4(facing), new THREE.Vector3()];
    for (const [index, own] of particles.sort((a, b) => a.position.dot(back) - b.position.dot(back)).entries()) {
      const [tile, cos, sin] = [Math.floor(own.life * tiles.x * tiles.y), Math.cos(own.radians), Math.sin(own.radians)];
      for (const [corner, [u, v]] of CORNERS.entries()) {
        const [at, x, y] = [4 * index + corner, (u - 0.5) * own.size, (v - 0.5) * own.size];
        point.set(x * cos + y * sin, y * cos - x * sin, 0).applyMatrix4(facing).add(own.position);
        position.setXYZ(at, point.x, point.y, point.z);
        normal.setXYZ(at, back.x, back.y, back.z);
        uv.setXY(at, ((tile % tiles.x) + u) / tiles.x, 1 - (Math.floor(tile / tiles.x) + 1 - v) / tiles.y);
        color.array.set(own.color, 4 * at);
      }
    }
    geometry.setDrawRange(0, 6 * particles.length);
    for (const attribute of [position, normal, uv, color]) attribute.needsUpdate = true;
  };
  return { mesh, draw };
}

/** @param {Stage} stage @param {Component} renderer @param {THREE.BufferGeometry} geometry @param {number} most */
function models(stage, renderer, geometry, most) {
  const material = materialFor(stage, stage.world.component(renderer.members.Material), "surface", geometry);
  const mesh = stage.own(new THREE.InstancedMesh(geometry, material, most));
  const [matrix, tint] = [new THREE.Matrix4(), new THREE.Color()];
  const draw = (/** @type {Particle[]} */ particles) => {
    for (const [at, { position, size, radians, color }] of particles.entries()) {
      mesh.setMatrixAt(at, matrix.makeRotationZ(radians).scale(new THREE.Vector3().setScalar(size)).setPosition(position));
      mesh.setColorAt(at, tint.fromArray(color));
    }
    mesh.count = particles.length;
    for (const attribute of [mesh.instanceMatrix, mesh.instanceColor]) if (attribute) attribute.needsUpdate = true;
  };
  return { mesh, draw };
}

/** @param {Stage} stage @param {Component} system */
export function addParticles(stage, system) {
  const { world } = stage;
  const style = world.component(system.members.Style);
  const renderer = world.component(style?.members.Renderer);
  if (!renderer) return void stage.gaps.add("trails");
  const modules = new Map(list(style, "Modules").map((own) => [world.component(own)?.type, world.component(own)]));
  /** @type {Modules} */
  const module = (type) => modules.get(type);
  const most = THREE.MathUtils.clamp(get(system, "MaxParticleCount", MOST_PARTICLES), 1, MOST_PARTICLES);
  const shape = stage.assets.of(world.component(renderer.members.Mesh))?.shape?.triangles;
  if (renderer.members.Mesh && !shape) return;
  const { mesh, draw } = shape ? models(stage, renderer, shape, most) : billboards(stage, renderer, module, most);
  const alive = simulation(stage, system, module, most);
  stage.top.add(Object.assign(mesh, { frustumCulled: false }));
  stage.animations.push((seconds, camera) => {
    const particles = alive(seconds);
    mesh.visible = particles.length > 0;
    if (mesh.visible) draw(particles, camera);
    return world.runs(system);
  });
}
