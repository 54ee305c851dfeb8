// The members of one slot and its components. Values follow the running world.

import { byId, element, fill } from "./dom.js";
import { nameOf } from "./world.js";

/** @import { Member, Members, Slot, World } from "./world.js" */

const SHOWN_DIGITS = 5;
/** A longer list is built only when it is unfolded. */
const SHORT_LIST = 4;
/** The sandbox sends keys in alphabetical order. */
const PART_ORDER = ["x", "y", "z", "w", "r", "g", "b", "a", "profile", "min", "max"];

/** @param {unknown} value @returns {string} */
function format(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toPrecision(SHOWN_DIGITS));
  if (typeof value !== "object" || value === null) return String(value);
  const parts = Object.entries(value).sort(([a], [b]) => PART_ORDER.indexOf(a) - PART_ORDER.indexOf(b));
  return `(${parts.map(([, part]) => format(part)).join(", ")})`;
}

export class Inspector {
  /** @type {[HTMLElement, Member][]} */
  #live = [];
  #world;
  #follow;

  /**
   * @param {World} world
   * @param {(slot: Slot) => void} follow Called when a reference is clicked.
   */
  constructor(world, follow) {
    this.#world = world;
    this.#follow = follow;
  }

  /** @param {number | undefined} slotId */
  show(slotId) {
    this.#live = [];
    const slot = this.#world.place(slotId)?.slot;
    const section = (/** @type {string} */ title, /** @type {Members} */ members) =>
      element("section", {}, [element("h3", {}, [title]), this.#table(members)]);
    const sections = slot
      ? [section(nameOf(slot), slot.members), ...slot.components.map(({ type, members }) => section(type, members))]
      : [];
    const hint = slot ? "Other members keep the engine's default." : "Choose a slot in the tree.";
    fill(byId("inspector"), [...sections, element("p", { className: "hint" }, [hint])]);
  }

  refresh() {
    for (const [cell, member] of this.#live) {
      const text = format(member.value);
      if (cell.textContent !== text) cell.textContent = text;
    }
  }

  /** @param {Members | Member[]} members @returns {HTMLElement} */
  #table(members) {
    const rows = Object.entries(members).flatMap(([name, member]) =>
      member ? [element("dt", {}, [name]), element("dd", {}, [this.#content(member)])] : [],
    );
    return element("dl", {}, rows);
  }

  /** @param {Member} member @returns {HTMLElement | string} */
  #content(member) {
    const { elements, members } = member;
    if (elements && elements.length > SHORT_LIST) {
      const details = element("details", {}, [element("summary", {}, [`${elements.length} elements`])]);
      details.addEventListener("toggle", () => details.append(this.#table(elements)), { once: true });
      return details;
    }
    const inner = elements ?? members;
    if (inner) return this.#table(inner);
    if (!("value" in member)) return this.#reference(member);
    const cell = element("span", member.isDriven ? { className: "driven", title: "Driven" } : {}, [format(member.value)]);
    this.#live.push([cell, member]);
    return cell;
  }

  /** @param {Member} reference */
  #reference({ target }) {
    const place = this.#world.place(target);
    if (!place) return target === null ? "none" : "something not shown here";
    const label = [nameOf(place.slot), place.component?.type, place.name].filter(Boolean).join(" › ");
    return element("button", { onclick: () => this.#follow(place.slot) }, [label]);
  }
}
