// Keeps a world's moving members up to date. The sandbox works them out, and the page only asks.

import { ask } from "./sandbox.js";

/** @import { Member, World } from "./world.js" */
/** @typedef {{clock: number, seconds: number, members: Member[], isLive: boolean}} Frame */

export class Live {
  /** The time that is on show. */
  seconds;
  isPaused;
  /** Whether anything can change before the world's next revision. */
  isLive = false;
  /** How far that time is ahead of the world's clock, so that a pause ends where it began. */
  #shift = 0;
  #asked = 0;

  /** @param {string | null} time A second to stand still at. */
  constructor(time) {
    this.seconds = Number(time) || 0;
    this.isPaused = time !== null;
  }

  /** @param {World} world @param {number[] | undefined} eye */
  async update(world, eye) {
    const [wasPaused, asked] = [this.isPaused, ++this.#asked];
    const moment = wasPaused ? `time=${this.seconds.toFixed(6)}` : `shift=${this.#shift.toFixed(6)}`;
    /** @type {Frame | undefined} */
    const frame = await ask(`/frame?${moment}&eye=${eye?.map((part) => part.toFixed(4))}`);
    const changes = { any: false, outline: false, structure: false };
    // A later question has the newer answer.
    if (!frame || asked !== this.#asked) return changes;
    this.isLive = frame.isLive;
    if (wasPaused) this.#shift = frame.seconds - frame.clock;
    else if (!this.isPaused) this.seconds = frame.seconds;
    for (const member of frame.members) world.assign(member, changes);
    return changes;
  }
}
