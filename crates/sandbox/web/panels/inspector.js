// The selected slot: where it came from, what it lost, and its members. To change one is an edit in the world.

import { byId, count, element, hint, link, refill, table } from "../dom.js";
import { isAsset, pathsOf, usedBy, usersOf } from "../relations.js";
import { act, ask, newestOnly } from "../sandbox.js";
import { get, nameOf } from "../world.js";
import { editorFor } from "./editors.js";
import { Edits } from "./edits.js";

/** @import { Origin } from "../sandbox.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Component, Slot, World } from "../world.js" */
/** @import { Editor } from "./editors.js" */
/** @import { Report } from "./report.js" */
/**
 * @typedef {object} Detail A member, set or not.
 * @property {number | null} id
 * @property {string | null} name
 * @property {boolean} isSet
 * @property {string} [kind] If it holds a value.
 * @property {unknown} [value]
 * @property {string[] | null} [choices]
 * @property {boolean} [isDriven]
 * @property {boolean} [isOutput]
 * @property {number | null} [target]
 * @property {string} [asset] What its target provides.
 * @property {Detail[]} [members]
 * @property {Detail[]} [elements] The first of them.
 * @property {number} [length]
 * @typedef {{id: number, type: string, members: Detail[], shapes: string[] | null, asset: string | null}} Part
 * @typedef {{members: Detail[], components: Part[]}} Details
 * @typedef {{id: number | null, key: string, shapes?: string[] | null}} Owner
 */

/** A longer list starts folded. */
const SHORT_LIST = 4;
const NAMED_USERS = 12;
/** The members of a slot that come first, with what people call them. @type {Record<string, string | undefined>} */
const SLOT_LABELS = { name: "Name", isActive: "Active", position: "Position", rotation: "Rotation", scale: "Scale" };

export class Inspector {
  edits = new Edits(() => this.refresh());
  /** @type {Editor[]} */
  #editors = [];
  /** What the user folded or unfolded. @type {Map<string, boolean>} */
  #isOpen = new Map();
  /** @type {number | undefined} */
  #shownId;
  #shownText = "";
  #origin = element("div");
  #originKey = "";
  #world;
  #selection;
  #report;

  /** @param {World} world @param {Selection} selection @param {Report} report */
  constructor(world, selection, report) {
    this.#world = world;
    this.#selection = selection;
    this.#report = report;
  }

  #load = newestOnly(async () => {
    const [slot] = this.#selection.slots;
    /** @type {Details | undefined} */
    const details = slot && (await ask(`/details?id=${slot.id}`));
    if (slot === this.#selection.slots[0] && (details || !slot || slot.id !== this.#shownId)) this.#paint(slot, details);
  });

  /** Fetches the selected slot's details again. */
  show() {
    this.#load(undefined);
  }

  /** Follows the running world's values. */
  refresh() {
    for (const editor of this.#editors) editor.refresh();
  }

  /** @param {Slot | undefined} slot @param {Details | undefined} details */
  #paint(slot, details) {
    const panel = byId("inspector");
    const losses = slot ? this.#losses(slot) : [];
    if (slot) this.#askOrigin(slot);
    // Editors follow values by themselves, and one that is built again would slip from under the pointer.
    const shape = JSON.stringify([slot && nameOf(slot), details, losses], (key, own) => (key === "value" ? 0 : own));
    const text = `${slot?.id} ${slot && isAsset(slot) && this.#world.version} ${shape}`;
    if (text === this.#shownText) return this.refresh();
    [this.#shownText, this.#editors] = [text, []];
    if (slot?.id !== this.#shownId) panel.scrollTop = 0;
    this.#shownId = slot?.id;
    if (!slot) return refill(panel, [hint("Click an object in the picture or the list to see what it became.")]);
    const lost = losses.map(({ severity, text }) => element("li", { className: severity }, [text]));
    refill(panel, [
      element("h2", {}, [nameOf(slot)]),
      this.#origin,
      ...(lost.length ? [element("h3", {}, ["Lost or changed on the way"]), element("ul", {}, lost)] : []),
      ...(isAsset(slot) ? this.#users(slot) : []),
      ...(details ? this.#sections(slot, details) : [hint("The sandbox does not answer.")]),
    ]);
  }

  /** Its own, and those of its assets and theirs. @param {Slot} slot */
  #losses(slot) {
    const concerned = new Set([slot]);
    for (const own of concerned) for (const asset of usedBy(this.#world, own).filter(isAsset)) concerned.add(asset);
    return [...concerned].flatMap((own) =>
      this.#report.about(own).map(({ severity, problem, details }) => {
        const words = [own !== slot && nameOf(own), problem, details.slice(0, SHORT_LIST).join(", ")];
        return { severity, text: words.filter(Boolean).join(": ") };
      }),
    );
  }

  /** The first answer after a save takes as long as a conversion. @param {Slot} slot */
  async #askOrigin(slot) {
    const path = this.#report.root === null ? undefined : pathsOf(this.#world, this.#report.root).get(slot.id);
    const key = `${slot.id} ${path} ${this.#report.revision}`;
    if (key === this.#originKey) return;
    if (slot.id !== this.#shownId) this.#origin.replaceChildren();
    this.#originKey = key;
    const { origin } = path === undefined ? {} : await act("origin", { path });
    if (key === this.#originKey) this.#origin.replaceChildren(origin ? originTable(origin) : "");
  }

  /** @param {Slot} asset */
  #users(asset) {
    const users = usersOf(this.#world, asset);
    const rows = users.slice(0, NAMED_USERS).map((user) => link(nameOf(user), () => this.#selection.set([user])));
    if (users.length > NAMED_USERS) rows.push(link(`Select all ${users.length}`, () => this.#selection.set(users)));
    const items = rows.map((row) => element("li", {}, [row]));
    return users.length ? [element("h3", {}, ["Used by"]), element("ul", {}, items)] : [];
  }

  /** @param {Slot} slot @param {Details} details */
  #sections(slot, { members, components }) {
    const first = Object.keys(SLOT_LABELS).flatMap((name) => members.find((member) => member.name === name) ?? []);
    const own = { id: slot.id, key: "slot" };
    const rest = members.filter((member) => !first.includes(member));
    const place = this.#fold("slot", "Object", !isAsset(slot), () => this.#members(own, first, rest));
    const sections = components.map(({ id, type, members, shapes, asset }, at) => {
      const key = `${type} ${components.slice(0, at).filter((other) => other.type === type).length}`;
      const isMain = (/** @type {Detail} */ member) => member.isSet && (Boolean(member.kind) || member.target !== null);
      return this.#fold(key, type, true, () => [
        ...preview(this.#world.place(id)?.component, asset),
        ...this.#members({ id, key, shapes }, members.filter(isMain), members.filter((member) => !isMain(member))),
      ]);
    });
    return [place, ...sections, element("h3"), hint("A change here is an edit in the world: status lists it, revert undoes it.")];
  }

  /** @param {Owner} owner @param {Detail[]} main @param {Detail[]} others */
  #members(owner, main, others) {
    const more = this.#fold(`${owner.key} others`, "Other settings", false, () => [this.#table(owner, others)]);
    return [this.#table(owner, main), ...(others.length ? [more] : [])];
  }

  /**
   * Its content is built when it is first open.
   * @param {string} key
   * @param {string} title
   * @param {boolean} startsOpen
   * @param {() => Node[]} content
   */
  #fold(key, title, startsOpen, content) {
    const remembered = `${this.#shownId} ${key}`;
    const summary = element("summary", {}, [title]);
    const fold = element("details", { open: this.#isOpen.get(remembered) ?? startsOpen }, [summary]);
    const complete = () => fold.open && fold.childElementCount === 1 && fold.append(...content());
    summary.setAttribute("name", `fold ${key}`);
    fold.ontoggle = () => {
      if (fold.isConnected) this.#isOpen.set(remembered, fold.open);
      complete();
    };
    complete();
    return fold;
  }

  /** @param {Owner} owner @param {Detail[]} members @param {string[] | null} [names] @returns {HTMLElement} */
  #table(owner, members, names) {
    const rows = members.flatMap((member, index) => {
      const name = member.name ?? names?.[index] ?? String(index);
      const [label, key] = [(owner.key === "slot" && SLOT_LABELS[name]) || name, `${owner.key} ${member.name ?? index}`];
      const inner = member.elements ?? member.members;
      const content = inner ? this.#inner(member, inner, { ...owner, key }) : this.#leaf(owner, member, { label, key, names });
      return [element("dt", {}, breakable(label)), element("dd", { className: inner ? "wide" : "" }, [content])];
    });
    return element("dl", {}, rows);
  }

  /** @param {Detail} member @param {Detail[]} inner @param {Owner} owner */
  #inner({ id, name, length }, inner, { key, shapes }) {
    const names = name === "BlendShapeWeights" ? shapes : null;
    const content = () => this.#table({ id, key }, inner, names);
    if (inner.length <= SHORT_LIST) return content();
    const title = count(length ?? inner.length, names ? "blendshape" : length ? "element" : "member");
    return this.#fold(key, length && length > inner.length ? `${title}, the first ${inner.length} shown` : title, false, () => [
      content(),
    ]);
  }

  /** @param {Owner} owner @param {Detail} member @param {{label: string, key: string, names?: string[] | null}} naming */
  #leaf(owner, member, { label, key, names }) {
    const { id, name, kind, choices, isDriven, isOutput } = member;
    if (!kind) return this.#reference(member, key);
    const [field, address] = [`${owner.id} ${key}`, id === null ? { owner: owner.id, name } : { owner: id }];
    const write = (/** @type {unknown} */ value) => this.edits.enter(field, { address, label, value });
    const read = () => (this.edits.pending(field) ?? this.#world.place(id)?.member ?? member).value;
    const isFixed = Boolean(isDriven || isOutput || (id ?? owner.id) === null);
    const editor = editorFor({ label, key, kind, choices, isFixed, isShare: Boolean(names), read, write });
    if (isDriven) Object.assign(editor.node, { className: "parts driven", title: "Something in the world drives this" });
    this.#editors.push(editor);
    return editor.node;
  }

  /** @param {Detail} reference @param {string} key */
  #reference({ id, target, asset }, key) {
    const node = element("div");
    /** @type {number | null | undefined} */
    let shown;
    const refresh = () => {
      const now = (this.#world.place(id)?.member ?? { target }).target ?? null;
      if (now === shown) return;
      const place = this.#world.place((shown = now));
      if (!place) return node.replaceChildren(now === null ? "none" : "something not shown here");
      const label = [nameOf(place.slot), !isAsset(place.slot) && place.component?.type, place.name].filter(Boolean).join(" › ");
      const picture = place.member || now !== target ? [] : preview(place.component, asset);
      node.replaceChildren(link(label, () => this.#selection.set([place.slot]), key), ...picture);
    };
    refresh();
    this.#editors.push({ node, refresh });
    return node;
  }
}

/** A long name breaks between its words. @param {string} name */
function breakable(name) {
  return name.split(/(?<=[a-z_])(?=[A-Z])/).flatMap((word) => [word, element("wbr")]);
}

/** @param {Origin} origin */
function originTable({ file, shader, converters }) {
  const rows = Object.entries({ "From file": file, Shader: shader, "Converted by": converters.join(", ") });
  return table(rows.flatMap(([label, text]) => (text ? [[label, text]] : [])));
}

/** A texture's picture, and any asset's size. @param {Component | undefined} provider @param {string | null} [summary] */
function preview(provider, summary) {
  const url = get(provider, "URL", "");
  if (!summary) return provider?.type.startsWith("Static") ? [element("p", { className: "warning" }, ["It has no data."])] : [];
  const size = hint(summary.replace(/^(texture|cubemap|mesh:) /, "").replace(/^(\d+)x(\d+)/, "$1 × $2 px"));
  return /^(texture|cubemap) [1-9]/.test(summary) ? [element("img", { src: `/picture?${url}`, alt: "" }), size] : [size];
}
