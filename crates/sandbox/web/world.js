// The sandbox's world as the page holds it. A member that nobody set is absent, and readers supply the default.

/**
 * @typedef {{value?: unknown, target?: number | null, elements?: Member[], members?: Members}} Content
 * @typedef {{id: number, isDriven?: true} & Content} Member
 * @typedef {Record<string, Member | undefined>} Members
 * @typedef {{id: number, type: string, members: Members}} Component
 * @typedef {{id: number, parent: number | null, arrival: number, members: Members, components: Component[]}} Slot
 * @typedef {{members?: Members}} Holder A slot, a component or a sync object.
 * @typedef {{slot: Slot, component?: Component, member?: Member, name?: string}} Place
 * @typedef {object} Changes
 * @property {boolean} any
 * @property {boolean} outline Whether the tree looks different.
 * @property {boolean} structure Whether something changed that a stage does not follow.
 */

/** Components that only hold or pass on values, so that nothing is drawn from them. */
const LOGIC = /^(Value|Boolean|Button|TouchButton|PhysicalButton|Slider|Panner|Dynamic|AudioClipPlayer)/;
const OUTLINED = ["name", "isActive", "orderOffset"];

/**
 * @template T
 * @param {Holder | undefined} holder
 * @param {string} name
 * @param {T} fallback
 * @returns {T extends string ? string : T}
 */
export function get(holder, name, fallback) {
  return /** @type {T extends string ? string : T} */ (holder?.members?.[name]?.value ?? fallback);
}

/** @param {Holder | undefined} holder @param {string} name */
export function list(holder, name) {
  return holder?.members?.[name]?.elements ?? [];
}

/** @param {Slot} slot */
export function nameOf(slot) {
  return get(slot, "name", "") || (slot.parent === null ? "Root" : "(no name)");
}

/** The first component of a type on a slot. @param {Slot} slot @param {string} type */
export function on(slot, type) {
  return slot.components.find((component) => component.type === type);
}

/** Every member at any depth, with its name. @param {Content} holder @returns {Generator<[string, Member]>} */
export function* membersOf(holder) {
  for (const [name, member] of Object.entries(holder.members ?? holder.elements ?? {})) {
    if (!member) continue;
    yield [name, member];
    if (member.members ?? member.elements) for (const [inner, part] of membersOf(member)) yield [`${name}.${inner}`, part];
  }
}

/** The slot's members, its components and theirs. @param {Slot} slot @returns {Member[]} */
function partsOf(slot) {
  return [slot, ...slot.components].flatMap((holder) => [holder, ...Array.from(membersOf(holder), ([, member]) => member)]);
}

export class World {
  /** Parents come before their children. @type {Slot[]} */
  slots = [];
  /** @type {Component[]} */
  components = [];
  /** Grows whenever what was worked out from the slots, their names or their references may be out of date. */
  version = 0;
  /** @type {Map<number, Slot>} */
  #held = new Map();
  /** @type {Map<number, Place>} */
  #places = new Map();
  /** @type {Map<number | null, Slot[]>} */
  #children = new Map();
  /** @type {Map<string, unknown>} */
  #known = new Map();

  /** Takes in what has changed in the sandbox. @param {{slots: Slot[], gone: number[]}} news */
  apply({ slots, gone }) {
    const changes = { any: false, outline: false, structure: false };
    const replaced = slots.filter((slot) => !this.#merge(slot, changes));
    const removed = gone.filter((id) => this.#held.has(id));
    for (const id of [...removed, ...replaced.map((slot) => slot.id)]) this.#forget(id);
    for (const slot of replaced) this.#hold(slot);
    if (replaced.length || removed.length) Object.assign(changes, { any: true, outline: true, structure: true });
    if (changes.outline || changes.structure) this.#arrange();
    return changes;
  }

  /** Gives a member its next value or target. @param {Member} next @param {Changes} changes */
  assign(next, changes) {
    const { member, component, name } = this.place(next.id) ?? {};
    if (!member || (member.target === next.target && JSON.stringify(member.value) === JSON.stringify(next.value))) return false;
    changes.any = true;
    changes.outline ||= !component && OUTLINED.includes(name ?? "");
    changes.structure ||= member.target !== next.target;
    Object.assign(member, "value" in next ? { value: next.value } : { target: next.target });
    return true;
  }

  /** Where the slot, component or member with this ID is. @param {number | null | undefined} id */
  place(id) {
    return this.#places.get(id ?? -1);
  }

  /** The component that a reference points at. @param {Content | undefined} reference */
  component(reference) {
    return this.place(reference?.target)?.component;
  }

  /** @param {Component} component */
  slotOf(component) {
    return /** @type {Slot} */ (this.place(component.id)?.slot);
  }

  /** @param {Slot} slot */
  children(slot) {
    return this.#children.get(slot.id) ?? [];
  }

  /** The slot and those above it. @param {Slot} slot */
  ancestors(slot) {
    const chain = [];
    for (let own = this.#held.get(slot.id); own; own = this.#held.get(own.parent ?? -1)) chain.push(own);
    return chain;
  }

  /** The slots and all below them. @param {Slot[]} tops */
  subtrees(tops) {
    const found = new Set(tops);
    for (const slot of found) for (const child of this.children(slot)) found.add(child);
    return [...found];
  }

  /** Whether it is enabled, and on an active slot. @param {Component} component */
  runs(component) {
    const slot = this.place(component.id)?.slot;
    return Boolean(slot && get(component, "Enabled", true) && this.ancestors(slot).every((own) => get(own, "isActive", true)));
  }

  /** @param {string} type */
  ofType(type) {
    return this.remember(`type ${type}`, () => this.components.filter((component) => component.type === type));
  }

  /** Works something out once for each version. @template T @param {string} key @param {() => T} workOut @returns {T} */
  remember(key, workOut) {
    if (!this.#known.has(key)) this.#known.set(key, workOut());
    return /** @type {T} */ (this.#known.get(key));
  }

  /** Updates a slot in place, if it differs only in what its members hold. @param {Slot} next @param {Changes} changes */
  #merge(next, changes) {
    const held = this.#held.get(next.id);
    if (held?.arrival !== next.arrival) return false;
    const [before, after] = [partsOf(held), partsOf(next)];
    const isAlike = (/** @type {Member} */ own, /** @type {number} */ at) =>
      own.id === after[at].id && own.isDriven === after[at].isDriven;
    if (before.length !== after.length || !before.every(isAlike)) return false;
    // What was written to a driven member is not what it shows.
    for (const member of after.filter((own) => !own.isDriven && ("value" in own || "target" in own))) {
      const { component, name } = this.place(member.id) ?? {};
      if (!this.assign(member, changes)) continue;
      // A stage leaves out the lights that are off.
      const switchesLight = () => name === "isActive" && this.subtrees([held]).some((slot) => on(slot, "Light"));
      changes.structure ||= component ? !LOGIC.test(component.type) : switchesLight();
    }
    return true;
  }

  /** @param {Slot} slot */
  #hold(slot) {
    this.#held.set(slot.id, slot);
    for (const component of [undefined, ...slot.components]) {
      this.#places.set((component ?? slot).id, { slot, component });
      for (const [name, member] of membersOf(component ?? slot)) this.#places.set(member.id, { slot, component, member, name });
    }
  }

  /** @param {number} id */
  #forget(id) {
    const slot = this.#held.get(id);
    for (const part of slot ? partsOf(slot) : []) this.#places.delete(part.id);
    this.#held.delete(id);
  }

  /** Puts the slots in the order of the tree, and forgets those below one that has gone. */
  #arrange() {
    this.#children = new Map();
    for (const slot of this.#held.values()) {
      if (!this.#children.get(slot.parent)?.push(slot)) this.#children.set(slot.parent, [slot]);
    }
    this.slots = [];
    for (let pending = [...(this.#children.get(null) ?? [])], slot; (slot = pending.pop()); ) {
      this.slots.push(slot);
      const below = this.children(slot);
      below.sort((a, b) => get(a, "orderOffset", 0) - get(b, "orderOffset", 0) || a.arrival - b.arrival);
      for (let at = below.length - 1; at >= 0; at--) pending.push(below[at]);
    }
    if (this.slots.length < this.#held.size) {
      const reached = new Set(this.slots);
      for (const slot of this.#held.values()) if (!reached.has(slot)) this.#forget(slot.id);
    }
    this.components = this.slots.flatMap((slot) => slot.components);
    this.#known.clear();
    this.version++;
  }
}
