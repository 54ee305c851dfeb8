// Lists the world's buttons, seats, links and sliders, so that each can be found, and used without a pointer.

import { button, byId, element, hint, parts, refill, slider } from "../dom.js";
import { tell } from "../outcome.js";
import { act, newestOnly } from "../sandbox.js";
import { get, nameOf, on } from "../world.js";

/** @import { Component, Slot, World } from "../world.js" */

/** What using each type of component is called. The first that a slot has counts. */
const VERBS = {
  AvatarAnchorTouchTrigger: "Sit",
  Hyperlink: "Open",
  TouchButton: "Press",
  PhysicalButton: "Press",
  Button: "Press",
};
const EFFECTS = /^(Button.+|Hyperlink|AvatarAnchorTouchTrigger)$/;
/** The slot that is added to something without a collider. */
const HELPER = "Click area";
const SLIDER = "Slider<float>";
const MOST_CONTROLS = 300;

export class Controls {
  /** @type {(() => void)[]} */
  #refreshers = [];
  #shownVersion = -1;
  #world;
  #press;

  /** @param {World} world @param {(slot: Slot) => void} press */
  constructor(world, press) {
    this.#world = world;
    this.#press = press;
  }

  show() {
    const world = this.#world;
    if (world.version === this.#shownVersion) return;
    [this.#shownVersion, this.#refreshers] = [world.version, []];
    const types = [...Object.keys(VERBS), SLIDER];
    const slots = [...new Set(types.flatMap((type) => world.ofType(type).map((own) => world.slotOf(own))))];
    const things = this.#things(slots);
    const rows = things
      .slice(0, MOST_CONTROLS)
      .map(([whole, slot]) => this.#row(whole, slot, types.flatMap((type) => on(slot, type) ?? [])[0]));
    const more = things.length > rows.length ? [hint(`And ${things.length - rows.length} more, which the picture has.`)] : [];
    const title = element("h3", {}, ["Buttons, seats and sliders"]);
    refill(byId("controls"), rows.length ? [title, element("ul", {}, rows), ...more] : []);
  }

  refresh() {
    for (const refresh of this.#refreshers) refresh();
  }

  /**
   * Each surface of a chair or a door has its own control. Gives the whole thing, and one of them.
   * @param {Slot[]} slots
   * @returns {[whole: Slot, surface: Slot][]}
   */
  #things(slots) {
    /** @type {Map<unknown, Slot[]>} */
    const alike = new Map();
    for (const slot of slots) {
      const effects = slot.components.filter(({ type }) => EFFECTS.test(type));
      const key = JSON.stringify(effects, (name, own) => (name === "id" ? 0 : own));
      if (!effects.length || !alike.get(key)?.push(slot)) alike.set(effects.length ? key : slot, [slot]);
    }
    return [...alike.values()].flatMap((surfaces) => {
      const chains = surfaces.map((slot) => this.#world.ancestors(slot));
      // The last two are the scene and the world, which are no one thing.
      const whole = chains[0].slice(0, -2).find((above) => chains.every((chain) => chain.includes(above)));
      return whole ? [[whole, surfaces[0]]] : surfaces.map((slot) => /** @type {[Slot, Slot]} */ ([slot, slot]));
    });
  }

  /** @param {Slot} whole @param {Slot} slot @param {Component} component */
  #row(whole, slot, component) {
    const [own, ...above] = this.#world.ancestors(whole).map(nameOf).filter((name) => name !== HELPER);
    const where = element("span", { className: "hint" }, [above.length > 2 ? ` in ${above[0]}` : ""]);
    const control = component.type === SLIDER ? this.#slider(slot, component) : this.#button(own, slot, component);
    const row = element("li", {}, [parts([control, element("span", {}, [own, where])])]);
    control.name = `control ${slot.id}`;
    this.#refreshers.push(() => (control.disabled = !this.#world.runs(component)));
    return row;
  }

  /** @param {string} name @param {Slot} slot @param {Component} component */
  #button(name, slot, { type }) {
    const verb = VERBS[/** @type {keyof VERBS} */ (type)];
    return button(verb, () => this.#press(slot), { ariaLabel: `${verb} ${name}`, className: "verb" });
  }

  /** @param {Slot} slot @param {Component} component */
  #slider(slot, component) {
    const slide = newestOnly(async (value) => tell(await act("slide", { slot: slot.id, value })));
    const input = slider(nameOf(slot), [get(component, "Min", 0), get(component, "Max", 1), 0], slide);
    if (get(component, "Integers", false)) input.step = "1";
    this.#refreshers.push(() => input.matches(":active") || (input.valueAsNumber = get(component, "Value", 0)));
    return input;
  }
}
