// Tells over the picture what an action did, or why it did nothing.

import { byId, element, fill } from "./dom.js";

/** @import { Outcome } from "./sandbox.js" */

const SHOWN_MS = 8000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {(Node | string)[]} words */
export function say(...words) {
  fill(byId("outcome"), words);
  clearTimeout(timer);
  timer = setTimeout(() => byId("outcome").contains(document.activeElement) || fill(byId("outcome"), []), SHOWN_MS);
}

/** @param {Outcome} outcome */
export function tell({ refusal, link, body }) {
  if (refusal) return say(`Nothing happens: ${refusal}.`);
  if (link) {
    // A world may name any scheme, such as javascript:.
    const isWeb = /^https?:\/\//i.test(link);
    return say("This asks to open ", isWeb ? element("a", { href: link, target: "_blank", rel: "noreferrer" }, [link]) : link);
  }
  if (typeof body?.seat === "string") return say(`You sit in ${body.seat.split("/").slice(1).join("/")}. Space gets you up.`);
  return body ? say(`You are now at (${body.position.map((part) => +part.toFixed(2)).join(", ")}).`) : say();
}
