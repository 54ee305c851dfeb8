// What is selected, and what was before.

/** @import { World } from "./world.js" */

export class Selection {
  /** @type {number[][]} */
  #history = [[]];
  #at = 0;
  #world;
  #onChange;

  /** @param {World} world @param {() => void} onChange */
  constructor(world, onChange) {
    this.#world = world;
    this.#onChange = onChange;
  }

  /** Those that are still in the world. The inspector shows the first. */
  get slots() {
    return this.#history[this.#at].flatMap((id) => this.#world.place(id)?.slot ?? []);
  }

  /** @param {{id: number}[]} slots */
  set(slots) {
    const ids = slots.map(({ id }) => id);
    if (ids.join() !== this.#history[this.#at].join()) this.#history.splice(++this.#at, Infinity, ids);
    this.#onChange();
  }

  /** @param {-1 | 1} step */
  canGo(step) {
    return this.#at + step in this.#history;
  }

  /** Back or forward. @param {-1 | 1} step */
  go(step) {
    if (!this.canGo(step)) return;
    this.#at += step;
    this.#onChange();
  }
}
