// How slots relate to what the sync calls them, and to what uses them.

import { get, membersOf } from "./world.js";

/** @import { Slot, World } from "./world.js" */

/** What an avatar's set-up puts between the slots that were sent. */
const INSERTED = /^(CenteredRoot|(Left|Right) Eye Pivot)$/;
const PROVIDER = /^(Static|PBS_|SpriteProvider)|(Material|Mesh)$/;
const ASSET_KIND = /^(Material|Mesh|Texture|Cubemap|Audio): /;

/** @template K, V @param {Map<K, V[]>} map @param {K} key @param {V} value */
function add(map, key, value) {
  if (!map.get(key)?.push(value)) map.set(key, [value]);
}

/** Each slot's names from below the scene's root, if it is in the scene. @param {World} world @param {number | null} root */
export function pathsOf(world, root) {
  return world.remember(`paths ${root}`, () => {
    /** @type {Map<number | null, string>} */
    const paths = new Map([[root ?? world.slots[0]?.id, ""]]);
    for (const slot of world.slots) {
      const [above, name] = [slot.parent === null ? undefined : paths.get(slot.parent), get(slot, "name", "")];
      if (above !== undefined) paths.set(slot.id, INSERTED.test(name) ? above : above ? `${above}/${name}` : name);
    }
    return paths;
  });
}

/**
 * The slots that a report means by an object. That is a path or an asset's name, which may have a file before it and a
 * component after it. An importer's path starts at its own file, and the sandbox's at the top of the world.
 * @param {World} world
 * @param {number | null} root
 * @param {string} object
 * @returns {Slot[]}
 */
export function slotsCalled(world, root, object) {
  const paths = pathsOf(world, root);
  const { byPath, byName } = world.remember(`names ${root}`, () => {
    const [byPath, byName] = [0, 1].map(() => /** @type {Map<string, Slot[]>} */ (new Map()));
    const whole = pathsOf(world, null);
    for (const slot of world.slots.filter((own) => !INSERTED.test(get(own, "name", "")))) {
      for (const path of new Set([paths.get(slot.id), whole.get(slot.id)])) if (path) add(byPath, path, slot);
      const name = get(slot, "name", "");
      for (const own of new Set([name, name.replace(ASSET_KIND, "")])) add(byName, own, slot);
    }
    return { byPath, byName };
  });
  const named = (/** @type {string} */ text) => {
    const last = () => byName.get(text.slice(text.lastIndexOf("/") + 1));
    return byPath.get(text) ?? byName.get(text) ?? last()?.filter(({ id }) => paths.get(id)?.endsWith(`/${text}`)) ?? [];
  };
  return world.remember(`called ${root} ${object}`, () => {
    for (let text = object; ; text = text.slice(text.indexOf(": ") + 2)) {
      const found = [text, text.replace(/ \([^()]*\)$/, "")].map(named).find((slots) => slots.length);
      if (found || !text.includes(": ")) return found ?? [];
    }
  });
}

/** Whether it holds a mesh, a texture or a material, and shows nothing itself. @param {Slot} slot */
export function isAsset({ components }) {
  return components.some(({ type }) => PROVIDER.test(type)) && !components.some(({ type }) => /Renderer$|^Rect/.test(type));
}

/** The other slots that its components refer to. @param {World} world @param {Slot} slot */
export function usedBy(world, slot) {
  const targets = slot.components.flatMap((own) => Array.from(membersOf(own), ([, { target }]) => world.place(target)?.slot));
  return [...new Set(targets)].filter((other) => other !== undefined).filter((other) => other !== slot);
}

/** The slots that refer to an asset. @param {World} world @param {Slot} asset */
export function usersOf(world, asset) {
  const users = world.remember("users", () => {
    /** @type {Map<number, Slot[]>} */
    const found = new Map();
    for (const slot of world.slots) for (const used of usedBy(world, slot)) add(found, used.id, slot);
    return found;
  });
  return users.get(asset.id) ?? [];
}

/**
 * What stands for these slots in the picture: all below them, and whatever shows an asset.
 * @param {World} world
 * @param {Slot[]} slots
 */
export function shownFor(world, slots) {
  const found = new Set(world.subtrees(slots));
  const assets = new Set(slots.filter(isAsset));
  for (const asset of assets) for (const user of usersOf(world, asset)) (isAsset(user) ? assets : found).add(user);
  return new Set(Array.from(found, ({ id }) => id));
}
