// Plays the components that drive other members. The sandbox runs no behaviour, so the page does.

import { NO_TURN, lerp, partwise, slerp, turned } from "./values.js";
import { get, list } from "./world.js";

/** @import { Component, Member, World } from "./world.js" */
/**
 * @typedef {object} Kind
 * @property {string} drives The member, or list of members, that names the targets.
 * @property {(driver: Component, seconds: number, world: World) => unknown} output
 * @property {boolean} [isClock]
 */

/** @type {Kind} */
const PANNER = { drives: "_target", output: pan, isClock: true };

/** @type {Record<string, Kind | undefined>} */
const KINDS = {
  Panner1D: PANNER,
  Panner2D: PANNER,
  Panner3D: PANNER,
  Panner4D: PANNER,
  Spinner: { drives: "_target", output: spin, isClock: true },
  ValueGradientDriver: { drives: "Target", output: gradient },
  ValueMultiDriver: { drives: "Drives", output: (driver) => driver.members.Value?.value },
  ValueMultiplexer: { drives: "Target", output: (driver) => list(driver, "Values")[get(driver, "Index", 0)]?.value },
  ValueCopy: { drives: "Target", output: (driver, _, world) => world.place(driver.members.Source?.target)?.member?.value },
};

/** @param {Component} panner @param {number} seconds */
function pan(panner, seconds) {
  const zero = partwise([panner.members._speed?.value], () => 0);
  const inputs = ["_speed", "_preOffset", "_repeat", "_offset"].map((name) => get(panner, name, zero));
  return partwise(inputs, (speed, preOffset, repeat, offset) => {
    const travelled = seconds * speed + preOffset;
    if (!(repeat > 0 && Number.isFinite(repeat))) return travelled + offset;
    const laps = Math.floor(travelled / repeat);
    const within = travelled - laps * repeat;
    return (get(panner, "PingPong", false) && laps % 2 ? repeat - within : within) + offset;
  });
}

/** @param {Component} spinner @param {number} seconds */
function spin(spinner, seconds) {
  const { x, y, z } = get(spinner, "_speed", { x: 0, y: 0, z: 0 });
  return turned(get(spinner, "_offset", NO_TURN), { x: x * seconds, y: y * seconds, z: z * seconds });
}

/** @param {Component} driver */
function gradient(driver) {
  const [points, progress] = [list(driver, "Points"), get(driver, "Progress", 0)];
  const position = (/** @type {number} */ index) => get(points[index], "Position", 0);
  const value = (/** @type {number} */ index) => points[index]?.members?.Value?.value;
  let [before, after] = [-1, points.length];
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (position(middle) <= progress) before = middle;
    else after = middle;
  }
  const [from, to] = [value(before), value(after)];
  if (from === undefined || to === undefined || !get(driver, "Interpolate", true)) return from ?? to;
  const share = (progress - position(before)) / (position(after) - position(before));
  return (driver.type.endsWith("<floatQ>") ? slerp : lerp)(from, to, share);
}

export class Drivers {
  /** Each comes after those that drive it. @type {{component: Component, kind: Kind, targets: Member[]}[]} */
  #ordered = [];
  #world;
  /** The IDs of the driven members. @type {Set<number>} */
  driven = new Set();

  /** @param {World} world */
  constructor(world) {
    this.#world = world;
    const drivers = world.components.flatMap((component) => {
      const kind = KINDS[component.type.split("<")[0]];
      const drives = kind && component.members[kind.drives];
      if (!drives || !get(component, "Enabled", true)) return [];
      const targets = (drives.elements ?? [drives]).flatMap((drive) => world.place(drive.target)?.member ?? []);
      return [{ component, kind, targets }];
    });
    const unvisited = new Map(drivers.map((driver) => [driver.component, driver]));
    const visit = (/** @type {Component | undefined} */ component) => {
      const driver = component && unvisited.get(component);
      if (!driver) return;
      unvisited.delete(component);
      for (const target of driver.targets) {
        this.driven.add(target.id);
        visit(world.place(target.id)?.component);
      }
      this.#ordered.push(driver);
    };
    for (const { component } of drivers) visit(component);
    this.#ordered.reverse();
    this.isAnimated = drivers.some(({ kind }) => kind.isClock);
  }

  /** Gives every driven member the value that it has at this world time. @param {number} seconds */
  run(seconds) {
    for (const { component, kind, targets } of this.#ordered) {
      const value = kind.output(component, seconds, this.#world);
      if (value !== undefined) for (const target of targets) target.value = value;
    }
  }
}
