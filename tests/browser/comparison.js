// Draws a glTF file twice from one viewpoint: with three.js's own loader, and through a sync and the preview.

import { basename, dirname, join } from "node:path";

import { ROOT, drawn, newPage, picture, watch } from "./support.js";

/** @import { Browser } from "playwright-core" */
/** @import { PNG } from "pngjs" */

export const SIZE = { width: 320, height: 240 };
const SECONDS = 0.4;
/** Out of 255, in any channel. */
const NOTICEABLE = 24;
const CANVAS_ONLY = "main { position: fixed; inset: 0; z-index: 1 } #tools, #hint { display: none }";

const IMPORTS = { three: "/node_modules/three/build/three.module.js", "three/addons/": "/node_modules/three/examples/jsm/" };
const REFERENCE_PAGE = `<!doctype html><link rel="icon" href="data:,"><body style="margin: 0; overflow: hidden">
  <script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>
  <script type="module" src="/tests/browser/reference.js"></script>`;

/** No server is involved: every request is answered from disk. @param {Browser} browser @param {string} file */
async function drawWithThree(browser, file) {
  const { page } = await newPage(browser, SIZE);
  await page.route("http://localhost/**", (route) => {
    const path = decodeURIComponent(new URL(route.request().url()).pathname);
    if (path === "/") return route.fulfill({ contentType: "text/html", body: REFERENCE_PAGE });
    return route.fulfill({ path: path.startsWith("/scene/") ? join(dirname(file), path.slice(7)) : join(ROOT, path) });
  });
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(`http://localhost/?${new URLSearchParams({ file: `/scene/${basename(file)}`, time: `${SECONDS}` })}`);
  const camera = await Promise.race([page.locator("canvas[data-camera]").getAttribute("data-camera"), failure]);
  const image = await picture(page);
  await page.close();
  return { image, camera };
}

/** @param {Browser} browser @param {string} file */
export async function drawBothWays(browser, file) {
  const { image: expected, camera } = await drawWithThree(browser, file);
  const { url, stop } = await watch(file);
  const { page, errors } = await newPage(browser, SIZE);
  try {
    await page.route("**/style.css", async (route) => {
      await route.fulfill({ contentType: "text/css", body: (await (await route.fetch()).text()) + CANVAS_ONLY });
    });
    await page.goto(`${url}?time=${SECONDS}&camera=${camera}`);
    await drawn(page);
    const actual = await picture(page);
    return { expected, actual, errors, difference: difference(expected, actual) };
  } finally {
    await page.close();
    await stop();
  }
}

/** Of the pixels that are not background in either image, the share that differs noticeably. @param {PNG} a @param {PNG} b */
function difference(a, b) {
  const gap = (/** @type {PNG} */ image, /** @type {number} */ at, /** @type {number} */ atInA) =>
    Math.max(...[0, 1, 2].map((channel) => Math.abs(image.data[at + channel] - a.data[atInA + channel])));
  let [covered, differing] = [0, 0];
  for (let at = 0; at < a.data.length; at += 4) {
    if (gap(a, at, 0) > 1 || gap(b, at, 0) > 1) covered++;
    if (gap(b, at, at) > NOTICEABLE) differing++;
  }
  return differing / covered;
}
