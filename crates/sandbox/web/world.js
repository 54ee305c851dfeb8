// The sandbox's world as the page holds it. A member that nobody set is absent, and readers supply the default.

/**
 * @typedef {{value?: unknown, target?: number | null, elements?: Member[], members?: Members}} Content
 * @typedef {{id: number, isDriven?: true} & Content} Member
 * @typedef {Record<string, Member | undefined>} Members
 * @typedef {{id: number, type: string, members: Members}} Component
 * @typedef {{id: number, parent: number | null, members: Members, components: Component[]}} Slot
 * @typedef {{members?: Members}} Holder A slot, a component or a sync object.
 * @typedef {{severity: string, object?: string | null, message: string, remedy?: string | null}} Diagnostic
 * @typedef {object} Snapshot
 * @property {number} revision
 * @property {Slot[]} slots Parents come before their children.
 * @property {{summary: string, diagnostics: Diagnostic[]}} status
 * @property {string[]} violations
 * @typedef {{slot: Slot, component?: Component, member?: Member, name?: string}} Place
 */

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

/** @param {Holder} holder @param {string} name */
export function list(holder, name) {
  return holder.members?.[name]?.elements ?? [];
}

/** @param {Slot} slot */
export function nameOf(slot) {
  return get(slot, "name", "") || (slot.parent === null ? "Root" : "(no name)");
}

export class World {
  /** @type {Map<number, Place>} */
  #places = new Map();
  /** @type {Map<number | null, Slot[]>} */
  #children = new Map();

  /** @param {Slot[]} slots */
  constructor(slots) {
    this.slots = slots;
    this.components = slots.flatMap((slot) => slot.components);
    for (const slot of slots) {
      this.#children.set(slot.id, []).get(slot.parent)?.push(slot);
      this.#index(slot, { slot });
      for (const component of slot.components) this.#index(component, { slot, component });
    }
  }

  /** @param {Member} item @param {Place} place */
  #index(item, place) {
    this.#places.set(item.id, place);
    for (const [key, member] of Object.entries(item.members ?? item.elements ?? {})) {
      if (member) this.#index(member, { ...place, member, name: place.name ? `${place.name}.${key}` : key });
    }
  }

  /** Where the slot, component or member with this ID is. @param {number | null | undefined} id */
  place(id) {
    return this.#places.get(id ?? -1);
  }

  /** The component that a reference points at. @param {Member | undefined} reference */
  component(reference) {
    return this.place(reference?.target)?.component;
  }

  /** @param {Slot} slot */
  children(slot) {
    return this.#children.get(slot.id) ?? [];
  }
}
