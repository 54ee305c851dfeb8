// The context menu of an avatar or an item, as its wearer gets it. The sandbox lists each ring and presses its items.

import { byId, element, hint, link, parts, refill } from "../dom.js";
import { tell } from "../outcome.js";
import { act, newestOnly } from "../sandbox.js";
import { WHITE, hexOf } from "../values.js";
import { get, nameOf, on } from "../world.js";

/** @import { MenuItem } from "../sandbox.js" */
/** @import { Slot, World } from "../world.js" */

const WORN = ["AvatarRoot", "BipedRig", "Grabbable"];

export class Menus {
  /** @type {(() => void)[]} */
  #refreshers = [];
  /** @type {number | undefined} */
  #holder;
  /** The items that opened the ring on show, from the first ring on. @type {number[]} */
  #openers = [];
  #shown = "";
  #world;

  /** @param {World} world */
  constructor(world) {
    this.#world = world;
  }

  #list = newestOnly(async () => {
    const holders = this.#holders();
    if (!holders.some(({ id }) => id === this.#holder)) [this.#holder, this.#openers] = [holders[0]?.id, []];
    if (this.#holder === undefined) return this.#paint(holders, []);
    const openers = this.#openers;
    const { items } = await act("menu", { holder: this.#holder, opener: openers.at(-1) });
    if (openers !== this.#openers) return;
    // A save may have taken the submenu away.
    if (!items && openers.length) this.#open([]);
    if (items) this.#paint(holders, items);
  });

  show() {
    this.#list(undefined);
  }

  refresh() {
    for (const refresh of this.#refreshers) refresh();
  }

  /** What has to be worn or held for each first ring to show. */
  #holders() {
    const world = this.#world;
    const holders = world.ofType("RootContextMenuItem").flatMap((item) => {
      const above = world.ancestors(world.slotOf(item));
      return WORN.map((type) => above.find((slot) => on(slot, type))).find(Boolean) ?? above.slice(-2, -1);
    });
    return [...new Set(holders)];
  }

  /** @param {number[]} openers */
  #open(openers) {
    this.#openers = openers;
    this.show();
  }

  /** @param {number} id */
  #label(id) {
    return get(this.#world.place(id)?.component, "Label", "").replace(/<[^<>]*>/g, "");
  }

  /** @param {Slot[]} holders @param {MenuItem[]} items */
  #paint(holders, items) {
    const shown = JSON.stringify([this.#world.version, this.#holder, this.#openers, items]);
    if (shown === this.#shown) return;
    [this.#shown, this.#refreshers] = [shown, []];
    if (!holders.length) return refill(byId("menus"), []);
    const options = holders.map((slot) => element("option", { selected: slot.id === this.#holder }, [nameOf(slot)]));
    const chooser = element("select", { ariaLabel: "Whose menu", name: "holder" }, options);
    chooser.onchange = () => {
      this.#holder = holders[chooser.selectedIndex].id;
      this.#open([]);
    };
    const trail = ["Main menu", ...this.#openers.map((id) => this.#label(id))].flatMap((label, depth) =>
      depth === this.#openers.length ? [label] : [link(label, () => this.#open(this.#openers.slice(0, depth))), " › "],
    );
    const hadFocus = byId("menus").contains(document.activeElement);
    const buttons = items.map((item) => this.#item(item));
    refill(byId("menus"), [
      element("h3", {}, ["Menu"]),
      ...(holders.length > 1 ? [parts([chooser])] : []),
      element("p", { className: "trail" }, this.#openers.length ? trail : []),
      items.length ? element("div", { className: "chips" }, buttons) : hint("This menu is empty."),
    ]);
    if (hadFocus && !byId("menus").contains(document.activeElement)) buttons[0]?.focus();
    byId("nothing-to-play").hidden = true;
    this.refresh();
  }

  /** @param {MenuItem} item */
  #item({ id, opens, isEnabled }) {
    const source = this.#world.place(id)?.component;
    const url = get(this.#world.component(this.#world.component(source?.members.Sprite)?.members.Texture), "URL", "");
    const [icon, label] = [url ? [element("img", { src: `/picture?${url}`, alt: "" })] : [], element("span")];
    const arrow = opens ? [element("span", { ariaHidden: "true" }, [" ›"])] : [];
    const node = element("button", { name: `item ${id}`, disabled: !isEnabled }, [...icon, label, ...arrow]);
    node.onclick = async () => {
      const openers = this.#openers;
      const outcome = await act("menu", { holder: this.#holder, opener: openers.at(-1), item: id });
      tell(outcome);
      if (opens && !outcome.refusal) this.#open([...openers, id]);
    };
    this.#refreshers.push(() => {
      const tint = hexOf(get(source, "Color", WHITE));
      if (label.textContent !== this.#label(id)) label.textContent = this.#label(id);
      node.style.setProperty("--tint", tint === "#ffffff" ? "" : tint);
      node.ariaCurrent = tint === "#ffffff" ? null : "true";
    });
    return node;
  }
}
