// Follows the sandbox's world, and hands each version of it to the panels and the viewport.

import { byId } from "./dom.js";
import { Drivers } from "./drivers.js";
import { Inspector } from "./inspector.js";
import { showGaps, showStatus, showSummary } from "./status.js";
import { Tree } from "./tree.js";
import { World } from "./world.js";

/** @import { Viewport } from "./draw/viewport.js" */
/** @import { Snapshot } from "./world.js" */

const LEAST_REST_MS = 50;
const RETRY_MS = 1000;

const settings = new URLSearchParams(location.search);
const clock = { seconds: Number(settings.get("time")) || 0, isPaused: settings.has("time"), lastFrameMs: 0 };
const tree = new Tree(() => panels?.inspector.show(tree.selected));
/** @type {{drivers: Drivers, inspector: Inspector} | undefined} */
let panels;
/** @type {Viewport | undefined} */
let viewport;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
function showFailure(error) {
  Object.assign(byId("broken"), { hidden: false, textContent: `The world cannot be drawn. ${error}` });
}

/** The panels work without three.js, so only this imports it. */
async function openViewport() {
  const module = await import("./draw/viewport.js").catch(() => undefined);
  byId("missing").hidden = Boolean(module);
  viewport = module && new module.Viewport(byId("canvas"), settings.get("camera"));
  byId("tools").hidden = !viewport;
}

/** Worlds are drawn one after another, and one that is already out of date is skipped. */
let drawing = openViewport().catch(showFailure);
let latestRevision = -1;

/** @param {World} world @param {number} revision */
function draw(world, revision) {
  latestRevision = revision;
  const show = async () => {
    if (!viewport || revision !== latestRevision) return;
    showGaps(await viewport.show(world));
    byId("broken").hidden = true;
    byId("canvas").dataset.revision = String(revision);
  };
  drawing = drawing.then(show).catch(showFailure);
}

/** @param {Snapshot} snapshot */
function show(snapshot) {
  const world = new World(snapshot.slots);
  const drivers = new Drivers(world);
  drivers.run(clock.seconds);
  panels = { drivers, inspector: new Inspector(world, drivers.driven, (slot) => tree.select(slot)) };
  panels.inspector.show(tree.selected);
  tree.show(world);
  showStatus(snapshot);
  draw(world, snapshot.revision);
}

/** @param {number | string} seen @returns {Promise<Snapshot | undefined>} */
function nextSnapshot(seen) {
  return fetch(`/world?${seen}`)
    .then((response) => response.json())
    .catch(() => undefined);
}

async function follow() {
  for (let snapshot = await nextSnapshot(""); snapshot; snapshot = await nextSnapshot(snapshot.revision)) {
    const start = performance.now();
    show(snapshot);
    // A large world that is still arriving leaves time for the user's input.
    await sleep(LEAST_REST_MS + performance.now() - start);
  }
  showSummary("The sandbox has stopped. This is the last that it held.");
  while (!(await nextSnapshot(""))) await sleep(RETRY_MS);
  // It may be another sandbox on the same port, whose IDs and URLs mean other things.
  location.reload();
}

/** @param {number} nowMs */
function frame(nowMs) {
  requestAnimationFrame(frame);
  if (!clock.isPaused && panels?.drivers.isAnimated) {
    clock.seconds += (nowMs - clock.lastFrameMs) / 1000;
    panels.drivers.run(clock.seconds);
    panels.inspector.refresh();
    viewport?.invalidate();
  }
  clock.lastFrameMs = nowMs;
  viewport?.draw();
}

byId("frame").onclick = () => viewport?.frame(tree.selected);
byId("pause").ariaPressed = String(clock.isPaused);
byId("pause").onclick = () => {
  clock.isPaused = !clock.isPaused;
  byId("pause").ariaPressed = String(clock.isPaused);
};
requestAnimationFrame(frame);
await follow();
