import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";

import { drawBothWays } from "./comparison.js";
import { CDN, ROOT, THREE, drawn, fromPackage, launch, newPage, picture, scratch, until, watch } from "./support.js";

/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */

const MARKUP = "<img src=x onerror=alert(1)> & <b>名前</b>";

const browser = await launch();
after(() => browser.close());

/** Saves, as editors do, an unlit square of one colour. @param {string} name @param {number[]} rgb */
function saveSquare(name, rgb, { nodeName = "Square", material = {} } = {}) {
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
function save(name, text) {
  writeFileSync(join(scratch, "saving"), text);
  renameSync(join(scratch, "saving"), join(scratch, name));
  return join(scratch, name);
}

/** @param {TestContext} t @param {string} scene @param {Parameters<typeof watch>[1]} [options] */
async function serve(t, scene, options) {
  const { url, stop } = await watch(scene, options);
  t.after(stop);
  const { page, errors } = await newPage(browser);
  t.after(() => page.close());
  return { url, stop, page, errors };
}

/** @param {Page} page */
async function middlePixel(page) {
  const { data, width, height } = await picture(page);
  const at = 4 * ((height >> 1) * width + (width >> 1));
  return [...data.subarray(at, at + 3)].join();
}

test("a save changes the pixels, and a broken save leaves them and says why", async (t) => {
  const { url, stop, page, errors } = await serve(t, saveSquare("edited.gltf", [1, 0, 0]));
  await page.goto(url);
  await drawn(page);
  assert.equal(await middlePixel(page), "255,0,0");

  // Linear 0.5 is 188 in sRGB.
  saveSquare("edited.gltf", [0, 0.5, 1]);
  await until(async () => (await middlePixel(page)) === "0,188,255");

  save("edited.gltf", "{");
  await page.locator("#diagnostics .error", { hasText: "edited.gltf" }).waitFor();
  assert.equal(await middlePixel(page), "0,188,255");
  assert.deepEqual(errors, []);

  await stop();
  await page.getByText("The sandbox has stopped").waitFor();
});

test("dragging orbits the camera", async (t) => {
  const { url, page } = await serve(t, saveSquare("orbited.gltf", [1, 0, 0]));
  await page.goto(url);
  await drawn(page);
  // A drag of half the canvas's height is half a turn, and the square has no back.
  await page.mouse.move(250, 150);
  await page.mouse.down();
  await page.mouse.move(385, 150);
  await until(async () => (await middlePixel(page)) !== "255,0,0");
});

test("animation plays until it is paused", async (t) => {
  const { url, page, errors } = await serve(t, join(ROOT, "test-scenes/animation/beacon.gltf"));
  await page.goto(url);
  await drawn(page);
  const first = await picture(page);
  await until(async () => !first.data.equals((await picture(page)).data));
  await page.getByRole("button", { name: "Pause" }).click();
  await page.mouse.move(0, 0);
  await until(async () => (await picture(page)).data.equals((await picture(page)).data));
  assert.deepEqual(errors, []);
});

test("a click on a switch puts the lamp out, and a drag does not", async (t) => {
  saveSquare("lamp.gltf", [1, 0, 0]);
  const scene = `version = 1

[[node]]
name = "State"
component = [{ type = "ValueField<bool>", Value = true }]

[[node]]
name = "Lamp"
source = "lamp.gltf"

[[node]]
name = "Switch"
position = [-1.5, 0, 1]
component = [
  { type = "BoxCollider", Size = [0.5, 0.5, 0.1] },
  { type = "TouchButton", AcceptRemoteTouch = true },
  { type = "ButtonToggle", TargetValue = "State@ValueField.Value" },
  { type = "ValueCopy<bool>", Source = "State@ValueField.Value", Target = "Lamp@Slot.isActive" },
]`;
  const { url, page, errors } = await serve(t, save("switched.scene.toml", scene));
  await page.goto(`${url}?camera=-1.5,0,5,-1.5,0,0`);
  await drawn(page);
  assert.equal(await middlePixel(page), "255,0,0");
  await page.locator("canvas").click();
  await until(async () => (await middlePixel(page)) !== "255,0,0");

  // Had the drag pressed it too, the click after it would put the lamp out again.
  const { x, y, width, height } = (await page.locator("canvas").boundingBox()) ?? assert.fail();
  await page.mouse.move(x + width / 2 - 8, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.up();
  await page.locator("canvas").click();
  await until(async () => (await middlePixel(page)) === "255,0,0");
  assert.deepEqual(errors, []);
});

test("without three.js the panels work, names stay text, and the page says what is missing", async (t) => {
  const material = { name: MARKUP, extensions: { KHR_materials_sheen: { sheenColorFactor: [1, 1, 1] } } };
  const { url, page } = await serve(t, saveSquare("named.gltf", [1, 0, 0], { nodeName: MARKUP, material }), { three: "" });
  await page.route(CDN, (route) => route.abort());
  await page.goto(url);
  assert.match(await page.getByRole("alert").innerText(), /three\.js [\d.]+ did not load[^]*RESOBRIDGE_THREE/);

  await page.locator("#tree").getByRole("button", { name: MARKUP, exact: true }).click();
  const inspected = await page.locator("#inspector").innerText();
  assert.ok(inspected.startsWith(MARKUP), inspected);
  assert.match(inspected, /position\s+\(-1\.5, 0, 0\)[^]*MeshRenderer/);
  await page.locator("#inspector").getByRole("button", { name: "PBS_Metallic" }).click();
  assert.match(await page.locator("#inspector").innerText(), /AlbedoColor\s+\(1, 0, 0, 1, Linear\)/);
  await page.locator("#diagnostics", { hasText: MARKUP }).waitFor();
  assert.equal(await page.locator("img, b").count(), 0);
});

test("three.js from the CDN is used only if it is the pinned release", async (t) => {
  const { url, page } = await serve(t, saveSquare("pinned.gltf", [0, 1, 0]), { three: "" });
  let suffix = "";
  await page.route(CDN, (route) => route.fulfill({ ...fromPackage(route), body: fromPackage(route).body + suffix }));
  await page.goto(url);
  await drawn(page);
  assert.equal(await middlePixel(page), "0,255,0");

  suffix = "\n// changed";
  await page.reload();
  await assert.rejects(drawn(page), /did not load/);
});

test("the pin matches the package that npm installs", () => {
  const pin = JSON.parse(readFileSync(join(ROOT, "crates/sandbox/web/three.json"), "utf8"));
  const hash = (/** @type {string} */ file) => createHash("sha384").update(readFileSync(join(THREE, file))).digest("base64");
  assert.deepEqual(pin, {
    version: JSON.parse(readFileSync(join(THREE, "package.json"), "utf8")).version,
    integrity: Object.fromEntries(Object.keys(pin.integrity).map((file) => [file, `sha384-${hash(file)}`])),
  });
});

test("a page of another origin can neither read the world nor connect to it", async (t) => {
  const { url, page } = await serve(t, saveSquare("guarded.gltf", [1, 0, 0]));
  const other = createServer((_, response) => response.end("another page")).listen(0, "127.0.0.1");
  t.after(() => other.close().closeAllConnections());
  await once(other, "listening");
  const connect = (/** @type {string} */ address) =>
    new Promise((resolve) => {
      Object.assign(new WebSocket(address), { onopen: () => resolve(true), onerror: () => resolve(false) });
    });

  await page.goto(`${url}tree`);
  assert.equal(await page.evaluate(connect, url.replace("http", "ws")), true);

  await page.goto(`http://localhost:${/** @type {{port: number}} */ (other.address()).port}/`);
  assert.equal(await page.evaluate(connect, url.replace("http", "ws")), false);
  const response = page.waitForResponse(`${url}world`);
  await page.evaluate((address) => location.assign(address), `${url}world`);
  assert.equal((await response).status(), 403);
});

for (const scene of ["maps", "skin"]) {
  test(`the preview of ${scene} looks like three.js's own rendering of the source`, async () => {
    const { difference, errors } = await drawBothWays(browser, join(ROOT, "test-scenes", scene, "scene.gltf"));
    assert.deepEqual(errors, []);
    assert.ok(difference < 0.03, `${difference} of the pixels differ`);
  });
}
