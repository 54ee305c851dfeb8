// Follows the sandbox's world, and hands what changes to the panels and the picture.

import { byId } from "./dom.js";
import { Live } from "./live.js";
import { Clips } from "./panels/clips.js";
import { Controls } from "./panels/controls.js";
import { Figure } from "./panels/figure.js";
import { Inspector } from "./panels/inspector.js";
import { arrangePanels, showTab } from "./panels/layout.js";
import { Menus } from "./panels/menus.js";
import { Report } from "./panels/report.js";
import { Tree } from "./panels/tree.js";
import { pathsOf } from "./relations.js";
import { ask } from "./sandbox.js";
import { Selection } from "./selection.js";
import { View } from "./view.js";
import { World } from "./world.js";

/** @import { Notices } from "./panels/report.js" */
/** @import { Changes, Slot } from "./world.js" */
/**
 * @typedef {object} Snapshot What has changed since the last one.
 * @property {number} run Differs for each sandbox.
 * @property {number} revision
 * @property {string} cursor
 * @property {Slot[]} slots
 * @property {number[]} gone
 * @property {Notices} [notices]
 */

const LEAST_REST_MS = 30;
const RETRY_MS = 1000;
/** How long after a change the world counts as moving, and the time between questions once it does not. */
const BUSY_MS = 1000;
const IDLE_MS = 100;

const settings = new URLSearchParams(location.search);
const wasReloaded = performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type === "reload");
/** @type {{camera?: string, selected?: string}} */
const kept = JSON.parse((wasReloaded && sessionStorage.getItem("kept")) || "{}");

const world = new World();
const live = new Live(settings.get("time"));
const selection = new Selection(world, showSelection);
const tree = new Tree(world, selection, () => view.frame());
const report = new Report(world, (slots, title) => {
  tree.listOnly(slots.length > 1 ? { title, slots } : undefined);
  selection.set(slots);
  showTab("inspector");
});
const inspector = new Inspector(world, selection, report);
const view = new View({ world, live, selection, report }, kept.camera ?? settings.get("camera"));
const players = [
  new Menus(world),
  new Figure(world, (slot) => view.frame([slot])),
  new Clips(world, live, report, (seconds) => view.pauseAt(seconds)),
  new Controls(world, (slot) => view.press("press", { slot: slot.id })),
];

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function showSelection() {
  tree.reveal();
  inspector.show();
  view.showSelection();
  Object.assign(byId("back"), { disabled: !selection.canGo(-1) });
  Object.assign(byId("forward"), { disabled: !selection.canGo(1) });
}

/** @param {Changes} changes @param {number} [revision] */
function showChanges(changes, revision) {
  if (changes.outline) tree.show();
  inspector.refresh();
  for (const player of players) player.refresh();
  view.show(changes, revision);
}

/** @param {Snapshot} snapshot */
async function show(snapshot) {
  const isFirst = !report.hasScene;
  const sent = world.apply(snapshot);
  const moved = await live.update(world, view.eye());
  report.show(snapshot.notices);
  for (const player of players) player.show();
  byId("nothing-to-play").hidden = Boolean(document.querySelector("#play section:not(:empty)"));
  const [any, outline, structure] = [sent.any || moved.any, sent.outline || moved.outline, sent.structure || moved.structure];
  inspector.edits.revision = snapshot.revision;
  showChanges({ any, outline, structure }, snapshot.revision);
  inspector.show();
  if (!isFirst || !report.hasScene || selection.slots.length) return;
  const paths = pathsOf(world, report.root);
  const before = world.slots.find(({ id }) => kept.selected && paths.get(id) === kept.selected);
  if (before) selection.set([before]);
  else if (world.ofType("BipedRig").length) showTab("play");
}

async function follow() {
  /** @type {Snapshot | undefined} */
  let snapshot = await ask("/world");
  for (const run = snapshot?.run; snapshot && snapshot.run === run; snapshot = await ask(`/world?since=${snapshot.cursor}`)) {
    const start = performance.now();
    await show(snapshot);
    // A large world that is still arriving leaves time for the user's input.
    await sleep(LEAST_REST_MS + performance.now() - start);
  }
  live.isLive = false;
  document.body.classList.add("stopped");
  document.title = `Stopped: ${document.title}`;
  byId("stopped").hidden = false;
  while (!(await ask("/frame"))) await sleep(RETRY_MS);
  // It is another sandbox, whose IDs and URLs mean other things.
  location.reload();
}

/** Asks once for each frame that is drawn while something moves, and less often while nothing does. */
async function play() {
  for (let lastChangeMs = 0; ; ) {
    await (performance.now() - lastChangeMs < BUSY_MS ? new Promise(requestAnimationFrame) : sleep(IDLE_MS));
    if (!live.isLive || document.hidden) continue;
    const changes = await live.update(world, view.eye());
    if (!changes.any) continue;
    lastChangeMs = performance.now();
    showChanges(changes);
  }
}

/** @type {Record<string, string | undefined>} */
const SHORTCUTS = {
  ...{ 1: "mode-select", 2: "mode-press", 3: "mode-walk", "[": "back", "]": "forward" },
  ...{ f: "frame", i: "isolate", h: "home", p: "pause", "/": "search" },
};

addEventListener("keydown", (event) => {
  const typing = "textarea, select, input:is([type=text], [type=search])";
  const id = SHORTCUTS[event.key.toLowerCase()];
  if (!id || event.metaKey || event.ctrlKey !== event.altKey || /** @type {Element} */ (event.target).matches(typing)) return;
  event.preventDefault();
  byId(id)[id === "search" ? "focus" : "click"]();
});
addEventListener("pagehide", () => {
  const selected = pathsOf(world, report.root).get(selection.slots[0]?.id);
  sessionStorage.setItem("kept", JSON.stringify({ camera: view.savedCamera(), selected }));
});
byId("back").onclick = () => selection.go(-1);
byId("forward").onclick = () => selection.go(1);
arrangePanels();
await Promise.all([follow(), play()]);
