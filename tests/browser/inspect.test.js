// Finding objects, looking at them and editing them.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { holds, inspect, middlePixel, open, press, save, saveSquare } from "./scenes.js";
import { BINARY, ENVIRONMENT, picture, until } from "./support.js";

const AHEAD = "?camera=-1.5,0,5,-1.5,0,0";

/** A red square in front of a blue one. */
function saveSquares() {
  saveSquare("red.gltf", [1, 0, 0], { nodeName: "Café sign", material: { name: "Red" } });
  saveSquare("blue.gltf", [0, 0, 1], { nodeName: "Wall" });
  return save(
    "squares.scene.toml",
    `version = 1
node = [{ name = "Front", source = "red.gltf" }, { name = "Back", source = "blue.gltf", position = [0, 0, -1] }]`,
  );
}

/** What a command prints about the preview's world. @param {string} command @param {string} scene @param {string} url */
async function run(command, scene, url) {
  const { stdout } = await promisify(execFile)(BINARY, [command, scene, "--url", new URL(url).port], { env: ENVIRONMENT });
  return stdout;
}

test("a click selects and highlights, a link can be followed and left, and a search finds what is hidden", async (t) => {
  const { page, errors } = await open(t, saveSquares(), AHEAD);
  const heading = (/** @type {string} */ name) => page.getByRole("heading", { name, exact: true }).waitFor();
  assert.equal(await middlePixel(page), "255,0,0");
  await page.locator("canvas").click();
  await page.getByRole("treeitem", { name: "Café sign", selected: true }).waitFor();
  await page.locator("#inspector dd", { hasText: "red.gltf" }).waitFor();
  await page.locator("#inspector dd", { hasText: "mesh-renderer" }).waitFor();
  await until(async () => (await middlePixel(page)) !== "255,0,0");

  await press(page, "Material: Red");
  await heading("Material: Red");
  await page.locator("#inspector").getByRole("button", { name: "Café sign" }).waitFor();
  await press(page, "Back");
  await heading("Café sign");
  await press(page, "Forward");
  await heading("Material: Red");

  await page.keyboard.press("/");
  await page.keyboard.type("CAFE s");
  assert.deepEqual(await page.getByRole("treeitem").evaluateAll((rows) => rows.map((row) => row.ariaLabel)), ["Café sign"]);
  await inspect(page, "Wall");
  await page.keyboard.press("i");
  await until(async () => (await middlePixel(page)) === "0,0,255");

  await press(page, "Show all");
  await page.keyboard.press("ArrowLeft");
  await heading("Back");
  assert.deepEqual(errors, []);
});

test("a change in the inspector is an edit that status lists and revert undoes", async (t) => {
  const scene = saveSquares();
  const { url, page, errors } = await open(t, scene, AHEAD);
  const type = async (/** @type {string} */ label, /** @type {string} */ text) => {
    await page.getByLabel(label, { exact: true }).fill(text);
    await page.keyboard.press("Enter");
  };
  await inspect(page, "Front");
  // Each part is typed before the world has the last.
  await page.route("**/act", (route) => setTimeout(() => route.continue(), 200));
  await type("Position y", "up");
  await type("Position y", "0,25");
  await type("Rotation z", "90");
  await type("Position x", "-1.5");
  await type("Position y", "1.5");
  await inspect(page, "Material: Red");
  await type("TintColor hex", "0f0");
  await press(page, "Press");
  await until(async () => (await middlePixel(page)) === "0,255,0");

  const status = await run("status", scene, url);
  assert.match(status, /^edited +Front: position is \(-1\.5, 1\.5, 0\)/m);
  assert.match(status, /^edited +Front: rotation is \(0, 0, 0\.707\d*, 0\.707\d*\)/m);
  assert.match(status, /^edited .*Material: Red.*TintColor is \(0, 1, 0, 1/m);
  await run("revert", scene, url);
  await holds(page, "TintColor hex", "#ff0000");
  await until(async () => (await middlePixel(page)) === "255,0,0");
  assert.deepEqual(errors, []);
});

test("what is selected, typed or on its way outlasts a save that rebuilds the inspector", async (t) => {
  const saveNamed = (/** @type {string} */ name) =>
    save("renamed.scene.toml", `version = 1\nnode = [{ id = "only", name = "${name}", position = [7, 8, 9] }]`);
  const scene = saveNamed("First");
  const { url, page, errors } = await open(t, scene);
  const rebuild = (/** @type {string} */ name) => (saveNamed(name), page.getByRole("heading", { name, exact: true }).waitFor());
  await inspect(page, "First");
  let letThrough = () => {};
  const held = new Promise((resolve) => (letThrough = () => resolve(undefined)));
  await page.route("**/act", async (route) => {
    if (route.request().postDataJSON().action === "edit") await held;
    await route.continue();
  });

  await page.getByLabel("Position x").fill("1");
  await page.keyboard.press("Tab");
  await rebuild("Second");
  await page.keyboard.type("25");
  await page.keyboard.press("ArrowLeft");
  await rebuild("Third");
  await page.keyboard.type(".");
  await rebuild("Fourth");
  await page.keyboard.press("Enter");
  await page.getByLabel("Position z").fill("3");
  await rebuild("Fifth");
  await page.keyboard.press("Tab");
  const parts = await Promise.all(["x", "y", "z"].map((part) => page.getByLabel(`Position ${part}`).inputValue()));
  assert.deepEqual(parts, ["1", "2.5", "3"]);

  letThrough();
  await until(async () => (await run("status", scene, url)).includes("Fifth: position is (1, 2.5, 3)"));
  assert.deepEqual(errors, []);
});

test("a save sends only what changed, and leaves the camera, the folds and the scroll alone", async (t) => {
  const crowd = Array.from({ length: 1000 }, (_, at) => `{ name = "Guest ${at}" }`);
  const scene = (/** @type {boolean} */ isActive) => `version = 1
material.Plain = { shader = "glTF/unlit" }
node = [
  { name = "Box", shape = { type = "box" }, material = "Plain" },
  { name = "Stray", position = [0, 500, 0], active = ${isActive}, shape = { type = "box" }, material = "Plain" },
  { name = "Crowd", node = [${crowd}] },
]`;
  const { page } = await open(t, save("crowd.scene.toml", scene(false)));
  await page.getByRole("treeitem", { name: "Crowd" }).filter({ hasNotText: "toml" }).click();
  for (const key of ["ArrowRight", "End"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "Guest 999" }).waitFor();
  assert.ok((await page.getByRole("treeitem").count()) < 50);
  await page.getByText("Other settings").click();
  await press(page, "Press");
  const scroll = () => page.locator("#tree").evaluate((tree) => tree.scrollTop);
  const [before, scrolled] = [await picture(page), await scroll()];

  /** @type {Promise<Buffer>[]} */
  const bodies = [];
  page.on("response", (response) => response.url().includes("/world") && bodies.push(response.body()));
  save("crowd.scene.toml", scene(true));
  await page.locator("#summary", { hasText: ": 1 object updated" }).waitFor();
  const sent = Buffer.concat(await Promise.all(bodies)).toString();
  assert.ok(sent.includes("Stray") && !sent.includes("Guest"));
  assert.ok(before.data.equals((await picture(page)).data));
  assert.equal(await scroll(), scrolled);
  assert.ok(await page.getByLabel("isPersistent").isVisible());
});
