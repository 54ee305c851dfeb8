import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { drawBothWays } from "./comparison.js";
import { browser, holds, inspect, middlePixel, open, save, saveSquare, serve } from "./scenes.js";
import { CDN, ROOT, THREE, drawn, fromPackage, picture, until, watch } from "./support.js";

const MARKUP = "<img src=x onerror=alert(1)> & <b>名前</b>";

test("a save changes the pixels, and a broken save leaves them and says why until it is repaired", async (t) => {
  const { page, errors } = await open(t, saveSquare("edited.gltf", [1, 0, 0]));
  assert.equal(await middlePixel(page), "255,0,0");

  // Linear 0.5 is 188 in sRGB.
  saveSquare("edited.gltf", [0, 0.5, 1]);
  await until(async () => (await middlePixel(page)) === "0,188,255");

  save("edited.gltf", "{");
  const error = page.locator("#diagnostics .error", { hasText: "edited.gltf" });
  await error.waitFor();
  assert.equal(await middlePixel(page), "0,188,255");
  saveSquare("edited.gltf", [0, 0.5, 1]);
  await error.waitFor({ state: "detached" });
  assert.deepEqual(errors, []);
});

test("what Resonite might refuse selects its object, clears with the repair, and does not spoil Ctrl-C", async (t) => {
  const scene = (/** @type {string} */ url) => `version = 1
node = [{ name = "Poster", component = [{ type = "StaticTexture2D", URL = "${url}" }] }]`;
  const { page, stop, said } = await open(t, save("refused.scene.toml", scene("local://elsewhere/poster.png")));
  const entry = page.locator("#diagnostics li", { hasText: "request-refused" });
  await entry.getByRole("button", { name: "Poster" }).click();
  await page.getByRole("heading", { name: "Poster" }).waitFor();
  await page.getByLabel("Filter the report").fill("nothing like it");
  assert.equal(await entry.count(), 0);
  await page.getByLabel("Filter the report").fill("");
  await entry.waitFor();

  save("refused.scene.toml", scene("https://example.org/poster.png"));
  await page.locator("#diagnostics .error").first().waitFor({ state: "detached" });
  assert.deepEqual(await stop("SIGINT"), [0, null]);
  assert.doesNotMatch(said.join("\n"), /might refuse/);
});

test("a restart keeps the port, and the tab comes back with its camera and its selection", async (t) => {
  const { url, stop, page } = await open(t, saveSquare("restarted.gltf", [1, 0, 0]));
  await page.locator("canvas").press("ArrowRight");
  await page.locator("canvas").press("-");
  await inspect(page, "Square");
  await page.getByRole("heading", { name: "Square" }).click();
  const before = await picture(page);

  await stop();
  await page.getByRole("alert").getByText("The sandbox has stopped").waitFor();
  const reloaded = page.waitForEvent("load");
  const again = await watch(saveSquare("restarted.gltf", [1, 0, 0]));
  t.after(() => again.stop());
  assert.equal(again.url, url);
  await reloaded;
  await page.getByRole("heading", { name: "Square" }).waitFor();
  await until(async () => before.data.equals((await picture(page)).data));

  const taken = watch(saveSquare("other.gltf", [1, 0, 0]), { flags: ["--port", new URL(url).port] });
  await assert.rejects(taken, /cannot listen on port/);
});

test("the picture returns after the browser has taken its context away", async (t) => {
  const { page } = await open(t, saveSquare("lost.gltf", [0, 0, 1]));
  const context = await page.evaluateHandle(() =>
    document.querySelector("canvas")?.getContext("webgl2")?.getExtension("WEBGL_lose_context"),
  );
  await context.evaluate((own) => own?.loseContext());
  await page.getByRole("alert").getByText("graphics card").waitFor();
  await context.evaluate((own) => own?.restoreContext());
  await until(async () => (await middlePixel(page)) === "0,0,255");
});

test("dragging orbits the camera", async (t) => {
  const { url, page } = await serve(t, saveSquare("orbited.gltf", [1, 0, 0]));
  await page.goto(url);
  await drawn(page);
  // A drag of half the canvas's height is half a turn, and the square has no back.
  await page.mouse.move(250, 150);
  await page.mouse.down();
  await page.mouse.move(390, 150);
  await until(async () => (await middlePixel(page)) !== "255,0,0");
});

test("without three.js the panels work, names stay text, and the page says what is missing", async (t) => {
  const material = { name: MARKUP, extensions: { KHR_materials_sheen: { sheenColorFactor: [1, 1, 1] } } };
  const { url, page } = await serve(t, saveSquare("named.gltf", [1, 0, 0], { nodeName: MARKUP, material }), { three: "" });
  await page.route(CDN, (route) => route.abort());
  await page.goto(url);
  assert.match(await page.getByRole("alert").innerText(), /three\.js [\d.]+ did not load[^]*RESOBRIDGE_THREE/);

  await page.getByRole("treeitem", { name: MARKUP, exact: true }).click();
  await page.getByRole("heading", { name: MARKUP, exact: true }).waitFor();
  await holds(page, "Position x", "-1.5");
  assert.match(await page.locator("#inspector").innerText(), /sheen/);
  await page.locator("#inspector").getByRole("button", { name: `Material: ${MARKUP}` }).click();
  await holds(page, "AlbedoColor hex", "#ff0000");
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

test("a page of another origin can link to the preview, but neither read the world nor connect to it", async (t) => {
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
  const elsewhere = page.url();
  await page.evaluate((address) => location.assign(address), url);
  await drawn(page);

  await page.goto(elsewhere);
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
