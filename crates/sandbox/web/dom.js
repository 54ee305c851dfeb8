// Everything that the page shows is built here, from text nodes, so a name is never read as markup.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextBox */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[Tag]>}
 */
export function element(tag, properties = {}, children = []) {
  const made = document.createElement(tag);
  fill(made, children);
  return Object.assign(made, properties);
}

/** There may be more children than a call takes arguments. @param {Element} parent @param {(Node | string)[]} children */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

/**
 * Fills a panel anew, and leaves its scroll, its focus and what is being typed as they were. Controls go by `name`.
 * @param {HTMLElement} panel
 * @param {(Node | string)[]} children
 */
export function refill(panel, children) {
  const [{ scrollTop }, before] = [panel, document.activeElement];
  const name = panel.contains(before) && before?.getAttribute("name");
  const restoreTyping = name && isTextBox(before) ? takeTyping(before) : undefined;
  fill(panel, children);
  panel.scrollTop = scrollTop;
  const after = name && panel.querySelector(`[name="${CSS.escape(name)}"]`);
  if (!(after instanceof HTMLElement)) return;
  after.focus({ preventScroll: true });
  if (isTextBox(after)) restoreTyping?.(after);
}

/** @param {Element | null} node @returns {node is TextBox} */
function isTextBox(node) {
  return Boolean(node?.matches("textarea, input[type=text]"));
}

/** Gives what puts the typed text, the caret and the selection into another box. @param {TextBox} box */
function takeTyping(box) {
  const { value, selectionStart, selectionEnd, selectionDirection } = box;
  const { isTyped } = box.dataset;
  // Taking the box away counts as leaving it, which would send what is half typed.
  delete box.dataset.isTyped;
  return (/** @type {TextBox} */ next) => {
    if (isTyped) [next.value, next.dataset.isTyped] = [value, isTyped];
    next.setSelectionRange(selectionStart, selectionEnd, selectionDirection ?? undefined);
  };
}

/** @param {string} label @param {() => void} onclick @param {Partial<HTMLButtonElement>} properties */
export function button(label, onclick, properties = {}) {
  return element("button", { onclick, ...properties }, [label]);
}

/** @param {string} label @param {() => void} onclick @param {string} [name] */
export function link(label, onclick, name = label) {
  return button(label, onclick, { className: "link", name });
}

/** @param {string} label @param {[least: number, most: number, value: number]} range @param {(value: number) => void} onInput */
export function slider(label, [least, most, value], onInput) {
  const [min, max, step] = [least, most, (most - least) / 100].map(String);
  const input = element("input", { type: "range", min, max, step, value: String(value), ariaLabel: label, name: label });
  input.oninput = () => onInput(input.valueAsNumber);
  return input;
}

/** Labels beside what they name. @param {[string, Node | string][]} rows */
export function table(rows) {
  return element("dl", {}, rows.flatMap(([label, content]) => [element("dt", {}, [label]), element("dd", {}, [content])]));
}

/** Side by side. @param {(Node | string)[]} children */
export function parts(children) {
  return element("div", { className: "parts" }, children);
}

/** @param {string} text */
export function hint(text) {
  return element("p", { className: "hint" }, [text]);
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
