// The picture, its toolbar, and what the pointer and the keys do in it. The rest of the page works without three.js.

import { byId } from "./dom.js";
import { say, tell } from "./outcome.js";
import { showTab } from "./panels/layout.js";
import { shownFor } from "./relations.js";
import { act } from "./sandbox.js";

/** @import { Viewport } from "./draw/viewport.js" */
/** @import { Live } from "./live.js" */
/** @import { Report } from "./panels/report.js" */
/** @import { Body } from "./sandbox.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Changes, World } from "./world.js" */
/** @typedef {keyof HINTS} Mode */

/** A pointer that moves further between going down and coming up is dragging the camera. */
const STILL_PIXELS = 4;
const HINTS = {
  select: "Click to select · drag to turn · right-drag to pan · scroll to zoom",
  press: "Click a button, a seat or a canvas · drag to turn · scroll to zoom",
  walk: "W A S D to walk · drag to look · click to press · Space to jump · Esc to stop",
};

export class View {
  /** @type {Viewport | undefined} */
  #viewport;
  #page;
  /** @type {Mode} */
  #mode = "select";
  #isIsolating = false;
  /** Worlds are drawn one after another, and what has changed meanwhile is drawn at once. */
  #drawing;
  #needsStage = true;

  /** @param {{world: World, live: Live, selection: Selection, report: Report}} page @param {string | null} camera */
  constructor(page, camera) {
    this.#page = page;
    this.#drawing = this.#open(camera).catch(showFailure);
    for (const mode of /** @type {Mode[]} */ (Object.keys(HINTS))) byId(`mode-${mode}`).onclick = () => this.#setMode(mode);
    byId("frame").onclick = () => this.frame();
    byId("isolate").onclick = () => this.#isolate();
    byId("home").onclick = () => (this.#mode === "walk" ? this.#viewport?.walker.restart() : this.#viewport?.showFirstView());
    byId("pause").onclick = () => this.#pause(!page.live.isPaused);
    byId("reload").onclick = () => location.reload();
    this.#pause(page.live.isPaused);
    this.#listen(byId("canvas"));
  }

  /** Where the camera is, in the world's axes. */
  eye() {
    return this.#viewport?.orbit.eye();
  }

  /** As the address's `camera` takes it, unless nothing has placed it yet. */
  savedCamera() {
    return this.#viewport?.orbit.save();
  }

  /** @param {Changes} changes @param {number} [revision] */
  show(changes, revision) {
    this.#needsStage ||= changes.structure;
    if (changes.any) this.#viewport?.invalidate();
    if (!changes.structure && revision === undefined) return;
    const draw = async () => {
      const [viewport, { world, report }] = [this.#viewport, this.#page];
      if (!viewport) return;
      if (this.#needsStage) {
        this.#needsStage = false;
        report.showGaps(await viewport.show(world));
        this.showSelection();
      }
      const isComplete = report.hasScene && !this.#needsStage && !viewport.awaitsMeshes(report.root !== null);
      if (!viewport.orbit.isPlaced) viewport.showFirstView(isComplete);
      viewport.draw();
      byId("broken").hidden = true;
      if (revision !== undefined) byId("canvas").dataset.revision = String(revision);
    };
    this.#drawing = this.#drawing.then(draw).catch(showFailure);
  }

  showSelection() {
    const shown = this.#selected();
    this.#isIsolating &&= shown.size > 0;
    byId("isolate").ariaPressed = String(this.#isIsolating);
    this.#viewport?.mark(shown, { isolates: this.#isIsolating, highlights: this.#mode === "select" });
  }

  frame(slots = this.#page.selection.slots) {
    if (this.#mode === "walk") this.#setMode("select");
    this.#viewport?.frame(shownFor(this.#page.world, slots));
  }

  /** @param {number} seconds */
  pauseAt(seconds) {
    this.#page.live.seconds = seconds;
    this.#pause(true);
  }

  /** A seat or a teleporter takes the camera with it. @param {string} action @param {object} details */
  async press(action, details) {
    const outcome = await act(action, details);
    if (outcome.body && this.#mode === "walk") this.#viewport?.walker.arrive(outcome.body);
    else if (outcome.body) this.#setMode("walk", outcome.body);
    tell(outcome);
  }

  /** @param {string | null} camera */
  async #open(camera) {
    const module = await import("./draw/viewport.js").catch(() => undefined);
    byId("missing").hidden = Boolean(module);
    if (!module) return;
    byId("tools").hidden = false;
    this.#viewport = new module.Viewport(byId("canvas"), camera, this.#page.live);
    this.#setMode("select");
  }

  #selected() {
    return shownFor(this.#page.world, this.#page.selection.slots);
  }

  /** @param {Mode} mode @param {Body} [body] */
  #setMode(mode, body) {
    if (!this.#viewport) return;
    say();
    if (mode !== "walk") this.#viewport.walker.stop();
    else if (this.#mode !== "walk") this.#viewport.walker.start(body);
    this.#mode = byId("canvas").dataset.mode = mode;
    for (const own of Object.keys(HINTS)) byId(`mode-${own}`).ariaPressed = String(own === mode);
    byId("hint").textContent = HINTS[mode];
    if (mode === "walk") byId("canvas").focus();
    this.showSelection();
  }

  #isolate() {
    this.#isIsolating = !this.#isIsolating;
    if (this.#isIsolating && !this.#page.selection.slots.length) say("Select something to isolate first.");
    this.showSelection();
    if (this.#isIsolating) this.frame();
  }

  /** @param {boolean} isPaused */
  #pause(isPaused) {
    this.#page.live.isPaused = isPaused;
    byId("pause").ariaPressed = String(isPaused);
  }

  /** @param {HTMLElement} canvas */
  #listen(canvas) {
    let down = { x: 0, y: 0 };
    canvas.addEventListener("pointerdown", ({ x, y }) => (down = { x, y }));
    canvas.addEventListener("click", ({ x, y, offsetX, offsetY }) => {
      const isStill = Math.hypot(x - down.x, y - down.y) <= STILL_PIXELS;
      if (isStill) this.#click((2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight);
    });
    canvas.addEventListener("dblclick", () => this.#mode === "select" && this.frame());
    canvas.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.#click(0, 0);
      else if (key === "Escape" && this.#mode === "walk") this.#setMode("select");
      else if (key === "Escape") this.#page.selection.set([]);
    });
    canvas.addEventListener("webglcontextlost", () => (byId("lost").hidden = false));
    canvas.addEventListener("webglcontextrestored", () => {
      byId("lost").hidden = true;
      this.#viewport?.invalidate();
    });
  }

  /** From -1 at the picture's left or bottom edge to 1. @param {number} right @param {number} up */
  #click(right, up) {
    const [viewport, { live, selection }] = [this.#viewport, this.#page];
    if (!viewport) return;
    if (this.#mode !== "select") {
      const seconds = live.isLive ? live.seconds : null;
      return void this.press("click", { eye: viewport.orbit.eye(), direction: viewport.orbit.direction(right, up), seconds });
    }
    const id = viewport.pick(right, up);
    selection.set(id === undefined ? [] : [{ id }]);
    if (id !== undefined) showTab("inspector");
  }
}

/** @param {unknown} error */
function showFailure(error) {
  Object.assign(byId("broken"), { hidden: false, textContent: `The world cannot be drawn. ${error}` });
}
