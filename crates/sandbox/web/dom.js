// Everything that the page shows is built here, from text nodes, so a name is never read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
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

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
