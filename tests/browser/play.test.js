// Clips, buttons, walking and avatars.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { holds, inspect, open, press, save } from "./scenes.js";
import { ROOT, picture, until } from "./support.js";

/** @import { Page } from "playwright-core" */

const showPlay = (/** @type {Page} */ page) => page.getByRole("tab", { name: "Play" }).click();

test("a clip plays until it is paused, and another can be chosen and scrubbed", async (t) => {
  const { page, errors } = await open(t, join(ROOT, "test-scenes/animation/beacon.gltf"), "", ["--clip", "all"]);
  const first = await picture(page);
  await until(async () => !first.data.equals((await picture(page)).data));
  await press(page, "Pause");
  await until(async () => (await picture(page)).data.equals((await picture(page)).data));

  await inspect(page, "Arm");
  await showPlay(page);
  await page.getByLabel("Clip of").selectOption("Hop");
  await page.getByText("/ 3.00 s").waitFor();
  // In the file, Hop steps along x once a second, and glTF's x is the engine's -x.
  for (const [share, x] of [["0.5", "-1"], ["0.8", "-2"], ["0.1", "0"]]) {
    await page.getByLabel("Time of").fill(share);
    await holds(page, "Position x", x);
  }
  assert.deepEqual(errors, []);
});

test("a click on the showcase's switch puts its lamp out, and a drag does not", async (t) => {
  const query = "?time=0&camera=-1,1.1,3.5,1.89,1.1,1.6,80";
  const { page, errors } = await open(t, join(ROOT, "test-scenes/showcase/showcase.scene.toml"), query);
  const light = async () => (await picture(page)).data.reduce((sum, part) => sum + part);
  await press(page, "Press");
  const lit = await light();
  await page.locator("canvas").click();
  await until(async () => (await light()) < 0.99 * lit);
  await page.getByLabel("Search objects").fill("Bulb");
  const off = page.getByRole("treeitem", { name: "Bulb", exact: true }).locator(".inactive");
  await off.waitFor();

  // Had the drag pressed it too, the click after it would put the lamp out again.
  const { x, y, width, height } = (await page.locator("canvas").boundingBox()) ?? assert.fail();
  await page.mouse.move(x + width / 2 - 6, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.up();
  await page.locator("canvas").click();
  await off.waitFor({ state: "detached" });
  assert.deepEqual(errors, []);
});

test("a walk starts at the spawn, climbs a step, stops at a wall, is teleported, sits down and gets up", async (t) => {
  const box = (/** @type {number[]} */ size) => `shape = { type = "box", size = [${size}] }, material = "Plain"`;
  const scene = `version = 1
material.Plain = { shader = "glTF/unlit" }
node = [
  { name = "Floor", position = [0, -0.5, 0], ${box([40, 1, 40])} },
  { name = "Start", position = [0, 0, -1], spawn = {} },
  { name = "Step", position = [0, 0.1, 1], ${box([9, 0.2, 2])} },
  { name = "Wall", position = [0, 1, 2], ${box([9, 2, 1])} },
  { name = "Gate", position = [1.5, 1, 1], ${box([0.1, 2, 2])}, teleport = { to = "Far" } },
  { name = "Far", position = [-10, 0, -10] },
  { name = "Chair", position = [5, 0.25, -5], ${box([0.5, 0.5, 0.5])}, seat = {} },
]`;
  const { page, errors } = await open(t, save("walked.scene.toml", scene));
  let feet = [NaN, NaN, NaN];
  page.on("request", (request) => (feet = request.postDataJSON()?.path?.at(-1) ?? feet));
  const isAt = (/** @type {number[]} */ place) => place.every((part, axis) => Math.abs(part - feet[axis]) < 0.05);
  await press(page, "Walk");
  await until(() => isAt([0, 0, -1]));
  await page.keyboard.down("w");
  // The wall's face is at 1.5, and the body is half a metre wide.
  await until(() => isAt([0, 0.2, 1.25]));
  await page.keyboard.down("d");
  await page.getByText("You are now at (-10, 0, -10)").waitFor();
  for (const key of ["w", "d"]) await page.keyboard.up(key);

  await showPlay(page);
  await press(page, "Sit Chair");
  await page.getByText("You sit in Chair").waitFor();
  await page.locator("canvas").press("Space");
  await until(() => feet[1] < 0.05 && Math.hypot(feet[0] - 5, feet[2] + 5) < 2);
  assert.deepEqual(errors, []);
});

test("an avatar's menu, speech, blinking, gaze and poses work", async (t) => {
  const { page, errors } = await open(t, join(ROOT, "test-scenes/avatar/mannequin.gltf"));
  await inspect(page, "Face");
  await page.getByText("10 blendshapes").click();
  await showPlay(page);
  await press(page, "Expressions");
  await press(page, "happy");
  await holds(page, "Mood", "1");
  await press(page, "Reset");
  await holds(page, "Mood", "0");

  await press(page, "ou");
  await holds(page, "Mouth_U", "1");
  await page.getByLabel("Close right").fill("1");
  await holds(page, "Blink_R", "0.75");
  await holds(page, "Blink_L", "0");

  await page.getByLabel("Look sideways").fill("1");
  await inspect(page, "Left Eye Pivot");
  await until(async () => Number(await page.getByLabel("Rotation y").inputValue()) > 1);

  await inspect(page, "leftUpperLeg");
  await showPlay(page);
  await press(page, "Sit");
  await until(async () => Number(await page.getByLabel("Rotation x").inputValue()) < -70);
  await press(page, "Rest");
  await holds(page, "Rotation x", "0");
  assert.deepEqual(errors, []);
});
