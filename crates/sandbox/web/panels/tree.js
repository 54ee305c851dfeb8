// The slots as a tree, or as a list of those that were searched for. Only the rows in view are built.

import { byId, count, element, fill } from "../dom.js";
import { get, nameOf } from "../world.js";

/** @import { Selection } from "../selection.js" */
/** @import { Slot, World } from "../world.js" */
/** @typedef {{slot: Slot, level: number, isOpen?: boolean}} Row A row without children is neither open nor closed. */

const ROW_PIXELS = 22;
const INDENT_PIXELS = 12;
const SPARE_ROWS = 5;
const UNFOLDED_LEVELS = 2;
/** A slot with more children than this starts folded. */
const CROWD = 200;

/** So that case, accents and full-width letters do not count. @param {string} text */
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

export class Tree {
  /** What the user folded or unfolded, by slot ID. @type {Map<number, boolean>} */
  #isOpen = new Map();
  /** @type {Row[]} */
  #rows = [];
  /** @type {{title: string, slots: Slot[]} | undefined} */
  #only;
  #search = /** @type {HTMLInputElement} */ (byId("search"));
  #world;
  #selection;
  #frame;

  /** @param {World} world @param {Selection} selection @param {() => void} frame */
  constructor(world, selection, frame) {
    this.#world = world;
    this.#selection = selection;
    this.#frame = frame;
    const tree = byId("tree");
    tree.onscroll = () => this.#paint();
    tree.onkeydown = (event) => this.#press(event.key) && event.preventDefault();
    tree.onclick = ({ target, y, detail }) => {
      const row = this.#rows[Math.floor((y - byId("rows").getBoundingClientRect().top) / ROW_PIXELS)];
      const isToggle = /** @type {Element} */ (target).matches(".toggle") && row?.isOpen !== undefined;
      if (isToggle) this.#fold(row, !row.isOpen);
      else if (row) selection.set([row.slot]);
      if (row && !isToggle && detail === 2) frame();
    };
    new ResizeObserver(() => this.#paint()).observe(tree);
    this.#search.oninput = () => {
      this.#only = undefined;
      tree.scrollTop = 0;
      this.show();
      if (!this.#search.value) this.reveal();
    };
    this.#search.onkeydown = (event) => {
      if (!["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      this.#press("Home");
      tree.focus();
    };
    byId("show-all").onclick = () => {
      this.listOnly(undefined);
      this.reveal();
      tree.focus();
    };
  }

  /** Lists these slots in place of the tree, or the tree again. @param {{title: string, slots: Slot[]} | undefined} only */
  listOnly(only) {
    [this.#only, this.#search.value] = [only, ""];
    this.show();
  }

  show() {
    const found = this.#only?.slots.flatMap(({ id }) => this.#world.place(id)?.slot ?? []) ?? this.#matches();
    this.#rows = found?.map((slot) => ({ slot, level: 0 })) ?? this.#unfolded();
    byId("found").hidden = !found;
    byId("found-count").textContent = `${count(found?.length ?? 0, "object")}${this.#only ? `: ${this.#only.title}` : ""}`;
    byId("rows").style.height = `${this.#rows.length * ROW_PIXELS}px`;
    this.#paint();
  }

  /** Unfolds what is above the selected slot, and scrolls to it. */
  reveal() {
    const [slot] = this.#selection.slots;
    for (const above of slot ? this.#world.ancestors(slot).slice(1) : []) this.#isOpen.set(above.id, true);
    if (slot && byId("found").hidden && this.#current() < 0) this.show();
    const [tree, top] = [byId("tree"), this.#current() * ROW_PIXELS];
    if (top >= 0) tree.scrollTop = Math.min(top, Math.max(tree.scrollTop, top + ROW_PIXELS - tree.clientHeight));
    this.#paint();
  }

  /** Slots with every word in their name or their components' types. The name that fits best comes first. */
  #matches() {
    const words = plain(this.#search.value).split(/\s+/).filter(Boolean);
    if (!words.length) return undefined;
    const texts = this.#world.remember("search", () =>
      this.#world.slots.map((slot) => {
        return { slot, name: plain(nameOf(slot)), types: slot.components.map(({ type }) => type).join(" ").toLowerCase() };
      }),
    );
    const found = texts.filter(({ name, types }) => words.every((word) => name.includes(word) || types.includes(word)));
    const whole = words.join(" ");
    const ranked = found.map(({ slot, name }) => {
      return { slot, rank: name === whole ? 0 : words.every((word) => name.includes(word)) ? 1 : 2 };
    });
    return ranked.sort((a, b) => a.rank - b.rank).map(({ slot }) => slot);
  }

  #unfolded() {
    /** @type {Row[]} */
    const rows = [];
    for (let pending = this.#world.slots.slice(0, 1).map((slot) => ({ slot, level: 0 })), row; (row = pending.pop()); ) {
      const { slot, level } = row;
      const children = this.#world.children(slot);
      const isOpen = this.#isOpen.get(slot.id) ?? (level < UNFOLDED_LEVELS && children.length <= CROWD);
      rows.push({ slot, level, isOpen: children.length ? isOpen : undefined });
      for (const child of isOpen ? children.toReversed() : []) pending.push({ slot: child, level: level + 1 });
    }
    return rows;
  }

  #current() {
    const id = this.#selection.slots[0]?.id;
    return this.#rows.findIndex(({ slot }) => slot.id === id);
  }

  /** @param {Row} row @param {boolean} isOpen */
  #fold({ slot }, isOpen) {
    this.#isOpen.set(slot.id, isOpen);
    this.show();
  }

  /** Whether the key is one of the tree's. @param {string} key */
  #press(key) {
    const [at, page] = [this.#current(), Math.floor(byId("tree").clientHeight / ROW_PIXELS)];
    const row = this.#rows[at];
    const parent = this.#rows.findIndex(({ slot }) => slot.id === row?.slot.parent);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = { ...steps, ArrowRight: row?.isOpen ? 1 : 0, ArrowLeft: parent < 0 ? 0 : parent - at }[key];
    if (key === "Enter") this.#frame();
    else if (step === undefined || !this.#rows.length) return false;
    else if (key === (row?.isOpen ? "ArrowLeft" : "ArrowRight") && row?.isOpen !== undefined) this.#fold(row, !row.isOpen);
    else this.#selection.set([this.#rows[Math.min(Math.max(at + step, 0), this.#rows.length - 1)].slot]);
    return true;
  }

  #paint() {
    const tree = byId("tree");
    const first = Math.max(Math.floor(tree.scrollTop / ROW_PIXELS) - SPARE_ROWS, 0);
    const rows = this.#rows.slice(first, first + Math.ceil(tree.clientHeight / ROW_PIXELS) + 2 * SPARE_ROWS);
    const selected = this.#selection.slots;
    fill(byId("rows"), rows.map((row, at) => this.#row(row, first + at, selected.includes(row.slot))));
    tree.setAttribute("aria-activedescendant", rows.some(({ slot }) => slot === selected[0]) ? `slot-${selected[0].id}` : "");
  }

  /** @param {Row} row @param {number} index @param {boolean} isSelected */
  #row({ slot, level, isOpen }, index, isSelected) {
    const above = this.#world.ancestors(slot);
    const where = byId("found").hidden ? "" : above.slice(1, 3).map(nameOf).join(" ‹ ");
    const properties = {
      id: `slot-${slot.id}`,
      role: "treeitem",
      ariaLabel: nameOf(slot),
      ariaLevel: String(level + 1),
      ariaSelected: String(isSelected),
      ariaExpanded: isOpen === undefined ? null : String(isOpen),
    };
    const row = element("div", properties, [
      element("span", { className: "toggle" }, [isOpen === undefined ? "" : isOpen ? "▾" : "▸"]),
      element("span", { className: above.every((own) => get(own, "isActive", true)) ? "" : "inactive" }, [nameOf(slot)]),
      element("span", { className: "hint" }, [where]),
    ]);
    Object.assign(row.style, { top: `${index * ROW_PIXELS}px`, paddingLeft: `${level * INDENT_PIXELS}px` });
    return row;
  }
}
