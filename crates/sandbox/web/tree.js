// The slot tree. Only what is unfolded is built, so a large world costs little.

import { byId, element, fill } from "./dom.js";
import { World, get, nameOf } from "./world.js";

/** @import { Slot } from "./world.js" */

const UNFOLDED_LEVELS = 2;
/** A slot with more children than this starts folded. */
const CROWD = 200;

export class Tree {
  #world = new World([]);
  /** What the user folded or unfolded, by slot ID. @type {Map<number, boolean>} */
  #isOpen = new Map();
  #onSelect;
  /** @type {number | undefined} */
  selected;

  /** @param {() => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
  }

  show(world = this.#world) {
    this.#world = world;
    const focused = document.activeElement?.id;
    fill(byId("tree"), world.slots.slice(0, 1).map((root) => this.#row(root, 0)));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  /** Selects a slot and brings it into view. @param {Slot} slot */
  select(slot) {
    this.selected = slot.id;
    for (let above = this.#world.place(slot.parent); above; above = this.#world.place(above.slot.parent)) {
      this.#isOpen.set(above.slot.id, true);
    }
    this.show();
    document.getElementById(`slot-${slot.id}`)?.scrollIntoView({ block: "nearest" });
    this.#onSelect();
  }

  /** @param {Slot} slot @param {number} level @returns {HTMLElement} */
  #row(slot, level) {
    const children = this.#world.children(slot);
    const isOpen = this.#isOpen.get(slot.id) ?? (level < UNFOLDED_LEVELS && children.length <= CROWD);
    const toggle = element("button", {
      id: `toggle-${slot.id}`,
      className: "toggle",
      textContent: isOpen ? "▾" : "▸",
      disabled: children.length === 0,
      ariaLabel: `Children of ${nameOf(slot)}`,
      ariaExpanded: String(isOpen),
      onclick: () => {
        this.#isOpen.set(slot.id, !isOpen);
        this.show();
      },
    });
    const name = element("button", {
      id: `slot-${slot.id}`,
      className: get(slot, "isActive", true) ? "" : "inactive",
      textContent: nameOf(slot),
      ariaCurrent: slot.id === this.selected ? "true" : null,
      onclick: () => this.select(slot),
    });
    const below = isOpen ? [element("ul", {}, children.map((child) => this.#row(child, level + 1)))] : [];
    return element("li", {}, [toggle, name, ...below]);
  }
}
