// Asks the sandbox, and acts in its world. `src/preview/actions.rs` has the actions.

/**
 * @typedef {{position: number[], heading: number, seat: string | null}} Body Its feet, in the world's axes.
 * @typedef {{id: number, opens: boolean, isEnabled: boolean}} MenuItem
 * @typedef {{file: string | null, converters: string[], shader: string | null}} Origin
 * @typedef {object} Outcome
 * @property {string} [refusal]
 * @property {string | null} [link] An address that the user was asked to open.
 * @property {Body | null} [body] If the world has moved the user.
 * @property {number} [revision] One that has the edit.
 * @property {MenuItem[]} [items]
 * @property {Origin | null} [origin]
 */

/** Nothing if the sandbox has stopped. @template T @param {string} path @returns {Promise<T | undefined>} */
export function ask(path) {
  return fetch(path)
    .then((response) => response.json())
    .catch(() => undefined);
}

/** @param {string} action @param {object} [details] @returns {Promise<Outcome>} */
export async function act(action, details, keepalive = false) {
  const body = JSON.stringify({ action, ...details });
  const response = await fetch("/act", { method: "POST", body, keepalive }).catch(() => undefined);
  if (!response) return { refusal: "the sandbox has stopped" };
  return response.ok ? response.json() : { refusal: await response.text() };
}

/**
 * For a slider's stream of values. While one is being sent, only the newest waits.
 * @template T
 * @param {(value: T) => Promise<unknown>} send
 * @returns {(value: T) => void}
 */
export function newestOnly(send) {
  /** @type {[T] | undefined} */
  let waiting;
  let isSending = false;
  return async (value) => {
    waiting = [value];
    if (isSending) return;
    isSending = true;
    try {
      while (waiting) {
        const [next] = waiting;
        waiting = undefined;
        await send(next);
      }
    } finally {
      isSending = false;
    }
  };
}
