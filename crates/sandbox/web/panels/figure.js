// Tries out the world's avatars: poses, speech, blinking and gaze. The sandbox runs their own drivers for it.

import { button, byId, element, fill, hint, link, parts, slider, table } from "../dom.js";
import { act, newestOnly } from "../sandbox.js";

/** @import { Slot, World } from "../world.js" */

const POSES = { rest: "Rest", armsUp: "Arms up", armsDown: "Arms down", sitting: "Sit", stride: "Stride", twist: "Twist" };
const VISEMES = ["Silence", "aa", "E", "ih", "oh", "ou", "PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR"];

const atRest = () => ({ pose: "rest", viseme: "", blink: [0, 0], gaze: [0, 0] });

export class Figure {
  #state = atRest();
  #isTouched = false;
  #shownVersion = -1;
  #send = newestOnly((state) => act("figure", /** @type {object} */ (state)));
  #world;
  #frame;

  /** @param {World} world @param {(slot: Slot) => void} frame */
  constructor(world, frame) {
    this.#world = world;
    this.#frame = frame;
    // The next page starts with its controls at rest.
    addEventListener("pagehide", () => this.#isTouched && act("figure", atRest(), true));
  }

  show() {
    const [panel, hasAvatar] = [byId("figure"), this.#world.ofType("BipedRig").length > 0];
    if (hasAvatar !== panel.hasChildNodes()) fill(panel, hasAvatar ? this.#controls() : []);
    // A save may have moved the bones.
    if (this.#isTouched && this.#shownVersion !== this.#world.version) this.#send(this.#state);
    this.#shownVersion = this.#world.version;
  }

  refresh() {}

  /** @param {() => void} change */
  #change(change) {
    change();
    this.#isTouched = true;
    this.#send(this.#state);
  }

  /** One of these can be on. @param {"pose" | "viseme"} name @param {string[][]} choices Values and their labels. */
  #choice(name, choices) {
    const mark = () => buttons.forEach((own) => (own.ariaPressed = String(own.value === this.#state[name])));
    const buttons = choices.map(([value, label]) => {
      const choose = () => {
        this.#change(() => (this.#state[name] = this.#state[name] === value ? atRest()[name] : value));
        mark();
      };
      return button(label, choose, { value });
    });
    mark();
    return element("div", { className: "chips", role: "group", ariaLabel: name }, buttons);
  }

  /** @param {string} name */
  #frameBone(name) {
    const rig = this.#world.ofType("BipedRig").find((own) => this.#world.runs(own));
    const bone = this.#world.place(rig?.members.Bones?.members?.[name]?.target)?.slot;
    if (bone) this.#frame(bone);
  }

  #controls() {
    /** @type {(label: string, name: "blink" | "gaze", at: number) => [string, HTMLElement]} */
    const row = (label, name, at) => {
      const change = (/** @type {number} */ value) => this.#change(() => (this.#state[name][at] = value));
      return [label, parts([slider(label, [name === "gaze" ? -1 : 0, 1, this.#state[name][at]], change)])];
    };
    return [
      element("h3", {}, ["Pose ", link("Show the body", () => this.#frameBone("Hips"))]),
      this.#choice("pose", Object.entries(POSES)),
      hint("Clothes and hair should follow the body."),
      element("h3", {}, ["Speech ", link("Show the face", () => this.#frameBone("Head"))]),
      this.#choice("viseme", VISEMES.map((name) => [name, name])),
      element("h3", {}, ["Eyes"]),
      table([
        row("Close left", "blink", 0),
        row("Close right", "blink", 1),
        row("Look sideways", "gaze", 0),
        row("Look up", "gaze", 1),
      ]),
    ];
  }
}
