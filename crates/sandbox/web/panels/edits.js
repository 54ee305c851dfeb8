// The inspector's edits on their way to the world. They outlast the controls that they were entered in.

import { say } from "../outcome.js";
import { act, newestOnly } from "../sandbox.js";

/**
 * @typedef {object} Edit
 * @property {{owner: number | null, name?: string | null}} address
 * @property {string} label
 * @property {unknown} value
 * @typedef {Edit & {untilRevision: number}} Entered
 */

export class Edits {
  /** That of the world which the page holds. */
  revision = 0;
  /** @type {Map<string, {last: Entered, send: (entered: Entered) => void}>} */
  #fields = new Map();
  #onAnswer;

  /** @param {() => void} onAnswer */
  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  /** @param {string} field @param {Edit} edit */
  enter(field, edit) {
    const last = { ...edit, untilRevision: Infinity };
    const send = this.#fields.get(field)?.send ?? newestOnly((/** @type {Entered} */ entered) => this.#send(entered));
    this.#fields.set(field, { last, send });
    send(last);
  }

  /** What was last entered counts until the world has it. Else a vector's next part would undo it. @param {string} field */
  pending(field) {
    const last = this.#fields.get(field)?.last;
    return last && this.revision < last.untilRevision ? last : undefined;
  }

  /** @param {Entered} entered */
  async #send(entered) {
    const { refusal, revision } = await act("edit", { ...entered.address, value: entered.value });
    entered.untilRevision = revision ?? -1;
    if (refusal) say(`${entered.label} stays as it is: ${refusal}.`);
    this.#onAnswer();
  }
}
