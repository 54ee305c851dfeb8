// What the page draws beside meshes.

import assert from "node:assert/strict";
import { test } from "node:test";

import { middlePixel, open, save } from "./scenes.js";
import { picture, until } from "./support.js";

const AHEAD = "?time=1&camera=0,0,0,0,0,5";

/** @param {string[]} nodes */
const sceneOf = (...nodes) => `version = 1
material.Red = { shader = "glTF/unlit", baseColorFactor = "#ff0000" }
node = [${nodes.map((node) => `{ ${node} }`)}]`;
const redBox = (/** @type {number} */ z) => `name = "Box", position = [0, 0, ${z}], shape = { type = "box" }, material = "Red"`;

test("mirrors, fog, particles, skies and lights that are off", async (t) => {
  const mirror = 'name = "Mirror", position = [0, 0, 3], mirror = {}';
  const hidden = 'name = "Behind the mirror", position = [0, 0, 4], shape = { type = "box" }';
  const file = save("drawn.scene.toml", sceneOf(redBox(-3), mirror, hidden));
  const { page, errors } = await open(t, file, AHEAD, ["--environment"]);
  assert.equal(await middlePixel(page), "255,0,0");
  /** @param {string[]} nodes @param {(rgb: number[]) => boolean} isRight */
  const shows = async (nodes, isRight) => {
    save("drawn.scene.toml", sceneOf(...nodes));
    await until(async () => isRight((await middlePixel(page)).split(",").map(Number)));
  };
  const near = (/** @type {number[]} */ wanted) => (/** @type {number[]} */ rgb) =>
    wanted.every((part, at) => Math.abs(part - rgb[at]) < 3);

  // The box is 5 m away, half way to where the fog is whole. Linear 0.5 is 188 in sRGB.
  const fog = `name = "Fog", scale = 20, component = [
    { type = "BoxMesh", Size = [1, 1, 1] },
    { type = "MeshRenderer", Mesh = "Fog@BoxMesh", Materials = ["Fog@FogBoxVolumeMaterial"] },
    { type = "FogBoxVolumeMaterial", AccumulationColor = "#0000ff", AccumulationRate = 2, FogEnd = 1, GammaCurve = 1 }]`;
  await shows([redBox(5.5), fog], near([188, 0, 188]));

  const dust = 'particles = { rate = 50, speed = 0, size = 2, color = "#00ff00" }';
  await shows([`name = "Dust", position = [0, 0, 5], ${dust}`], ([r, g]) => g > 200 && r < 60);

  const turned = 'name = "Wall", position = [0, 0, 5], rotation = [-20, 0, 0], shape = { type = "box", size = [4, 0.1, 4] }';
  await shows([turned], ([r, , b]) => r > 150 && Math.abs(r - b) < 20);
  const sunlit = await middlePixel(page);
  await shows([turned, 'name = "Lamp", position = [0, 0, 99], light = { type = "point" }'], (rgb) => rgb.join() !== sunlit);
  await shows([turned, 'name = "Lamp", active = false, light = { type = "point" }'], (rgb) => rgb.join() === sunlit);

  const sun = 'name = "Sun", rotation = [50, 30, 0], light = { type = "directional" }';
  await shows([sun, 'name = "Sky", skybox = { sun = "Sun" }'], (rgb) => rgb.join() !== sunlit);
  const { data } = await picture(page);
  assert.ok(data[2] > data[0] + 30, "the sky is blue above");
  assert.ok(Math.abs(data[data.length - 2] - data[data.length - 4]) < 20, "and the ground is grey");
  assert.deepEqual(errors, []);
});
