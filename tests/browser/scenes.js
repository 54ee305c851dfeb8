// Small scenes, and a page that shows one.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";

import { drawn, launch, newPage, picture, scratch, until, watch } from "./support.js";

/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */

export const browser = await launch();
after(() => browser.close());

/** Saves, as editors do, an unlit square of one colour. @param {string} name @param {number[]} rgb */
export function saveSquare(name, rgb, { nodeName = "Square", material = {} } = {}) {
  const corners = Buffer.from(new Float32Array([-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0]).buffer);
  const gltf = {
    asset: { version: "2.0" },
    extensionsUsed: ["KHR_materials_unlit"],
    scenes: [{ nodes: [0] }],
    nodes: [{ name: nodeName, mesh: 0, translation: [1.5, 0, 0] }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 5, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorFactor: [...rgb, 1] }, extensions: { KHR_materials_unlit: {} }, ...material }],
    accessors: [{ bufferView: 0, componentType: 5126, count: 4, type: "VEC3", min: [-1, -1, 0], max: [1, 1, 0] }],
    bufferViews: [{ buffer: 0, byteLength: corners.length }],
    buffers: [{ byteLength: corners.length, uri: `data:application/octet-stream;base64,${corners.toString("base64")}` }],
  };
  return save(name, JSON.stringify(gltf));
}

/** @param {string} name @param {string} text */
export function save(name, text) {
  writeFileSync(join(scratch, "saving"), text);
  renameSync(join(scratch, "saving"), join(scratch, name));
  return join(scratch, name);
}

/** @param {TestContext} t @param {string} scene @param {Parameters<typeof watch>[1]} [options] */
export async function serve(t, scene, options) {
  const { url, stop, said } = await watch(scene, options);
  t.after(() => stop());
  const { page, errors } = await newPage(browser);
  t.after(() => page.close());
  return { url, stop, said, page, errors };
}

/** Likewise, once the page has drawn it. @param {TestContext} t @param {string} scene @param {string[]} flags */
export async function open(t, scene, query = "", flags = []) {
  const served = await serve(t, scene, { flags });
  await served.page.goto(served.url + query);
  await drawn(served.page);
  return served;
}

/** @param {Page} page @param {string} name */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/** Selects the first slot that a search finds. @param {Page} page @param {string} name */
export async function inspect(page, name) {
  await page.getByLabel("Search objects").fill(name);
  await page.keyboard.press("Enter");
  await page.getByRole("tab", { name: "Inspect" }).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
}

/** Waits until a field of the inspector holds this. @param {Page} page @param {string} label @param {string} text */
export async function holds(page, label, text) {
  const field = page.locator("#inspector input[type=text]").and(page.getByLabel(label, { exact: true })).first();
  await until(async () => (await field.inputValue()) === text);
}

/** @param {Page} page */
export async function middlePixel(page) {
  const { data, width, height } = await picture(page);
  const at = 4 * ((height >> 1) * width + (width >> 1));
  return [...data.subarray(at, at + 3)].join();
}
