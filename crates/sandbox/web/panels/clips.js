// Chooses each model's clip, and scrubs through it. A list of names beside a clock is how clips are sent.

import { byId, element, hint, parts, refill, slider } from "../dom.js";
import { tell } from "../outcome.js";
import { act } from "../sandbox.js";
import { get, list, nameOf, on } from "../world.js";

/** @import { Live } from "../live.js" */
/** @import { Component, World } from "../world.js" */
/** @import { Report } from "./report.js" */

const MOST_MODELS = 50;
/** A clip starts again at its very end. */
const LAST_SHARE = 0.9999;

export class Clips {
  /** @type {(() => void)[]} */
  #refreshers = [];
  #shown = "";
  #world;
  #live;
  #report;
  #pauseAt;

  /** @param {World} world @param {Live} live @param {Report} report @param {(seconds: number) => void} pauseAt */
  constructor(world, live, report, pauseAt) {
    this.#world = world;
    this.#live = live;
    this.#report = report;
    this.#pauseAt = pauseAt;
  }

  show() {
    const shown = `${this.#world.version} ${this.#report.revision}`;
    if (shown === this.#shown) return;
    [this.#shown, this.#refreshers] = [shown, []];
    const models = this.#world.ofType("ValueMultiplexer<string>").flatMap((names) => {
      const clock = on(this.#world.slotOf(names), "Panner1D");
      return clock ? [{ names, clock }] : [];
    });
    const rows = models.slice(0, MOST_MODELS).flatMap(({ names, clock }) => this.#model(names, clock));
    if (models.length > MOST_MODELS) rows.push(hint(`And ${models.length - MOST_MODELS} more animated models.`));
    if (this.#report.findings.some(({ code }) => code === "clips-left-out")) {
      rows.push(hint("The scene has more clips than were sent. Run the command again with --clip all to choose among them."));
    }
    refill(byId("clips"), rows.length ? [element("h3", {}, ["Clips"]), ...rows] : []);
  }

  refresh() {
    for (const refresh of this.#refreshers) refresh();
  }

  /** @param {Component} names @param {Component} clock @returns {HTMLElement[]} */
  #model(names, clock) {
    const model = nameOf(this.#world.ancestors(this.#world.slotOf(names))[1] ?? this.#world.slotOf(names));
    const options = list(names, "Values").map(({ value }) => element("option", {}, [String(value || "(no name)")]));
    const chooser = element("select", { ariaLabel: `Clip of ${model}`, name: `clip ${names.id}` }, options);
    chooser.onchange = async () => tell(await act("edit", { owner: names.id, name: "Index", value: chooser.selectedIndex }));
    const duration = () => get(clock, "_repeat", 1) / get(clock, "_speed", 1);
    const scrubber = slider(`Time of ${model}`, [0, 1, 0], (share) => this.#pauseAt(Math.min(share, LAST_SHARE) * duration()));
    const time = element("output", { ariaLive: "off" });
    this.#refreshers.push(() => {
      const [index, seconds] = [get(names, "Index", 0), this.#live.seconds % duration()];
      if (chooser.dataset.index !== String(index)) [chooser.selectedIndex, chooser.dataset.index] = [index, String(index)];
      scrubber.valueAsNumber = seconds / duration() || 0;
      scrubber.disabled = !this.#world.runs(clock);
      time.textContent = scrubber.disabled ? "switched off" : `${seconds.toFixed(2)} / ${duration().toFixed(2)} s`;
    });
    scrubber.addEventListener("input", () => this.refresh());
    return [parts([model, chooser]), parts([scrubber, time])];
  }
}
