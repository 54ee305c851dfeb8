// A click in the viewport points a laser into the world. What it does to the user is told in words.

import { byId, element, fill } from "./dom.js";

/** @typedef {{refusal?: string | null, link?: string | null, seat?: string | null, movedTo?: number[] | null}} Outcome */

/** A pointer that moves further between going down and coming up is dragging the camera. */
const STILL_PIXELS = 4;

/**
 * @param {HTMLElement} canvas
 * @param {(event: MouseEvent) => string | undefined} queryFor Describes the ray under the pointer.
 */
export function listenForClicks(canvas, queryFor) {
  let down = { x: 0, y: 0 };
  canvas.addEventListener("pointerdown", ({ x, y }) => (down = { x, y }));
  canvas.addEventListener("click", async (event) => {
    const query = Math.hypot(event.x - down.x, event.y - down.y) <= STILL_PIXELS && queryFor(event);
    if (!query) return;
    const outcome = await fetch(`/click?${query}`, { method: "POST" })
      .then((response) => response.json())
      .catch(() => ({}));
    const words = describe(outcome);
    fill(byId("outcome"), words);
    byId("outcome").hidden = words.length === 0;
  });
}

/** @param {Outcome} outcome @returns {(Node | string)[]} */
function describe({ refusal, link, seat, movedTo }) {
  if (refusal) return [`Nothing happens: ${refusal}.`];
  if (link) {
    // A world may name any scheme, such as javascript:.
    const isWeb = /^https?:\/\//i.test(link);
    return ["This asks to open ", isWeb ? element("a", { href: link, target: "_blank", rel: "noreferrer" }, [link]) : link];
  }
  if (typeof seat === "string") return [`You would sit in ${seat}.`];
  return movedTo ? [`You would move to (${movedTo.map((part) => +part.toFixed(2)).join(", ")}).`] : [];
}
