// Follows the sandbox's world, and hands each version of it to the panels and the viewport.

import { listenForClicks } from "./clicks.js";
import { byId } from "./dom.js";
import { Inspector } from "./inspector.js";
import { Live } from "./live.js";
import { showGaps, showStatus, showSummary } from "./status.js";
import { Tree } from "./tree.js";
import { World } from "./world.js";

/** @import { Viewport } from "./draw/viewport.js" */
/** @import { Snapshot } from "./world.js" */
/** @typedef {{world: World, revision: number, inspector: Inspector}} Version */

const LEAST_REST_MS = 50;
const RETRY_MS = 1000;
/** How long after a change the world counts as moving, and the time between questions once it does not. */
const BUSY_MS = 1000;
const IDLE_MS = 100;

const settings = new URLSearchParams(location.search);
const live = new Live(settings.get("time"));
const tree = new Tree(() => shown?.inspector.show(tree.selected));
/** @type {Version | undefined} */
let shown;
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
/** @type {Version | undefined} */
let latest;

/** @param {Version} version */
function draw(version) {
  latest = version;
  const show = async () => {
    if (!viewport || version !== latest) return;
    showGaps(await viewport.show(version.world));
    byId("broken").hidden = true;
    byId("canvas").dataset.revision = String(version.revision);
  };
  drawing = drawing.then(show).catch(showFailure);
}

/** @param {Snapshot} snapshot */
async function show(snapshot) {
  const world = new World(snapshot.slots);
  await live.update(world, viewport?.eye());
  shown = { world, revision: snapshot.revision, inspector: new Inspector(world, (slot) => tree.select(slot)) };
  shown.inspector.show(tree.selected);
  tree.show(world);
  showStatus(snapshot);
  draw(shown);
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
    await show(snapshot);
    // A large world that is still arriving leaves time for the user's input.
    await sleep(LEAST_REST_MS + performance.now() - start);
  }
  showSummary("The sandbox has stopped. This is the last that it held.");
  while (!(await nextSnapshot(""))) await sleep(RETRY_MS);
  // It may be another sandbox on the same port, whose IDs and URLs mean other things.
  location.reload();
}

/** Asks once for each frame that is drawn while something moves, and less often while nothing does. */
async function play() {
  for (let lastChangeMs = 0; ; ) {
    await (performance.now() - lastChangeMs < BUSY_MS ? new Promise(requestAnimationFrame) : sleep(IDLE_MS));
    const asked = shown;
    if (!asked || !live.isLive || live.isPaused || document.hidden) continue;
    const changes = await live.update(asked.world, viewport?.eye());
    if (!changes.any || asked !== shown) continue;
    lastChangeMs = performance.now();
    if (changes.activity) tree.show();
    if (changes.structure) draw({ ...asked });
    asked.inspector.refresh();
    viewport?.invalidate();
  }
}

function frame() {
  requestAnimationFrame(frame);
  viewport?.draw();
}

byId("frame").onclick = () => viewport?.frame(tree.selected);
byId("pause").ariaPressed = String(live.isPaused);
byId("pause").onclick = () => {
  live.isPaused = !live.isPaused;
  byId("pause").ariaPressed = String(live.isPaused);
};
listenForClicks(byId("canvas"), (event) => viewport && `${live.query(viewport.eye())}&direction=${viewport.direction(event)}`);
requestAnimationFrame(frame);
await Promise.all([follow(), play()]);
