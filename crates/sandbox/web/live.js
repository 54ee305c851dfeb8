// Keeps a world's moving members up to date. The sandbox works them out, and the page only asks.

/** @import { Member, World } from "./world.js" */
/**
 * @typedef {{seconds: number, members: Member[], isLive: boolean}} Frame
 * @typedef {object} Changes
 * @property {boolean} any
 * @property {boolean} activity Whether a slot was switched on or off.
 * @property {boolean} structure Whether a reference or a text changed, which a stage does not follow.
 */

export class Live {
  /** The world's time in the last frame. */
  seconds;
  isPaused;
  /** Whether anything can change before the world's next revision. */
  isLive = false;

  /** @param {string | null} time A second to stand still at. */
  constructor(time) {
    this.seconds = Number(time) || 0;
    this.isPaused = time !== null;
  }

  /** Asks about the moment that is on show. @param {number[] | undefined} eye */
  query(eye) {
    return [this.isPaused && `time=${this.seconds.toFixed(6)}`, eye && `eye=${eye}`].filter(Boolean).join("&");
  }

  /** @param {World} world @param {number[] | undefined} eye @returns {Promise<Changes>} */
  async update(world, eye) {
    /** @type {Frame | undefined} */
    const frame = await fetch(`/frame?${this.query(eye)}`)
      .then((response) => response.json())
      .catch(() => undefined);
    const changes = { any: false, activity: false, structure: false };
    this.isLive = frame?.isLive ?? false;
    this.seconds = frame?.seconds ?? this.seconds;
    for (const next of frame?.members ?? []) {
      const { member, name } = world.place(next.id) ?? {};
      if (!member || (member.target === next.target && JSON.stringify(member.value) === JSON.stringify(next.value))) continue;
      changes.any = true;
      changes.activity ||= name === "isActive";
      changes.structure ||= member.target !== next.target || name === "Text";
      Object.assign(member, next);
    }
    return changes;
  }
}
