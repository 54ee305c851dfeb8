// The controls that show a value and change it.

import { element, parts, slider } from "../dom.js";
import { eulerOf, fromEuler, hexOf, withHex } from "../values.js";

/** @import { ColorX, NO_TURN, ZERO } from "../values.js" */
/**
 * @typedef {object} Field
 * @property {string} label
 * @property {string} key Tells its controls from all others in the inspector.
 * @property {string} kind Its type on the wire.
 * @property {string[] | null} [choices]
 * @property {boolean} isFixed
 * @property {boolean} isShare Whether it usually lies between 0 and 1.
 * @property {() => unknown} read
 * @property {(value: unknown) => void} write
 * @typedef {{node: HTMLElement, refresh(): void}} Editor
 */

const SHOWN_DIGITS = 5;
/** The sandbox sends keys in alphabetical order. */
const PART_ORDER = ["x", "y", "z", "w", "r", "g", "b", "a", "profile", "min", "max"];
const NUMBER = /^(float|double|s?byte|u?short|u?int|u?long)\??$/;
const VECTOR = /^(float|double|u?int|u?long)[234]$/;

/** @param {object} value */
const inOrder = (value) => Object.entries(value).sort(([a], [b]) => PART_ORDER.indexOf(a) - PART_ORDER.indexOf(b));

/** @param {unknown} value @returns {string} */
function format(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toPrecision(SHOWN_DIGITS));
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return `(${inOrder(value).map(([, part]) => format(part)).join(", ")})`;
}

/**
 * A box to type in. `parse` gives nothing for a text that is no value, which is then marked and not sent.
 * @param {Field} field
 * @param {(text: string) => unknown} parse
 * @returns {Editor}
 */
function typed({ label, key, isFixed, read, write }, parse, className = "") {
  const properties = { ariaLabel: label, name: key, readOnly: isFixed, className, spellcheck: false };
  const hasLines = format(read()).includes("\n");
  const node = hasLines ? element("textarea", { ...properties, rows: 3 }) : element("input", { ...properties, type: "text" });
  node.oninput = () => {
    node.dataset.isTyped = "yes";
    node.setCustomValidity("");
  };
  const enter = () => {
    if (!node.dataset.isTyped) return;
    const value = parse(node.value);
    if (value === undefined) node.setCustomValidity(`This is no value for ${label}.`);
    if (!node.reportValidity()) return;
    delete node.dataset.isTyped;
    write(value);
  };
  // A browser sends no `change` for typed text that a rebuilt panel has put back.
  node.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && !hasLines) enter();
  };
  node.onblur = () => {
    const hasLeftWindow = document.activeElement === node;
    if (!hasLeftWindow && node.validity.valid) enter();
  };
  const refresh = () => {
    if (node.dataset.isTyped || node.value === format(read())) return;
    const isAllSelected = document.activeElement === node && node.selectionStart === 0 && node.selectionEnd === node.value.length;
    node.value = format(read());
    if (isAllSelected) node.select();
  };
  return { node, refresh };
}

/** A comma may stand for the point. @param {Field} field */
function number(field, className = "") {
  const parse = (/** @type {string} */ text) => {
    const value = Number(text.normalize("NFKC").replace(",", "."));
    if (!text.trim()) return field.kind.endsWith("?") ? null : undefined;
    return (/^(float|double|color)/.test(field.kind) ? Number.isFinite : Number.isInteger)(value) ? value : undefined;
  };
  return typed(field, parse, className);
}

/** One part of a field as a field of its own. @param {Field} field @param {string} part @returns {Field} */
function partOf(field, part) {
  const whole = () => /** @type {Record<string, unknown>} */ (field.read());
  const write = (/** @type {unknown} */ value) => field.write({ ...whole(), [part]: value });
  return { ...field, label: `${field.label} ${part}`, key: `${field.key} ${part}`, read: () => whole()[part], write };
}

/** @param {Field} field */
function vector(field) {
  return inOrder(/** @type {object} */ (field.read())).map(([part]) => number(partOf(field, part)));
}

/** @param {Field} field @returns {Editor[]} */
function colour(field) {
  const color = () => /** @type {ColorX} */ (field.read());
  const swatch = element("input", { type: "color", ariaLabel: field.label, name: field.key, disabled: field.isFixed });
  swatch.onchange = () => field.write(withHex(color(), swatch.value));
  const hex = { ...field, label: `${field.label} hex`, key: `${field.key} hex`, read: () => hexOf(color()) };
  const parse = (/** @type {string} */ text) => {
    const digits = text.trim().match(/^#?([\da-f]{6}|[\da-f]{3})$/i)?.[1];
    return digits && withHex(color(), `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`);
  };
  const glow = element("output", { title: "Brighter than white" });
  const refreshGlow = () => {
    const most = Math.max(color().r, color().g, color().b);
    glow.textContent = most > 1.001 ? `×${most.toFixed(1)}` : "";
  };
  const alpha = number(partOf(field, "a"), "short");
  alpha.node.title = "Opacity";
  const refresh = () => document.activeElement === swatch || (swatch.value = hexOf(color()));
  return [{ node: swatch, refresh }, typed(hex, parse), alpha, { node: glow, refresh: refreshGlow }];
}

/** @param {Field} field @returns {Editor[]} */
function controlsFor(field) {
  const { label, key, kind, choices, isFixed, read, write } = field;
  const common = { ariaLabel: label, name: key, disabled: isFixed };
  if (choices) {
    const names = [...new Set([...choices, format(read())])];
    const node = element("select", common, names.map((name) => element("option", { value: name }, [name || "(none)"])));
    node.onchange = () => write(node.value || null);
    return [{ node, refresh: () => (node.value = format(read())) }];
  }
  if (kind === "bool") {
    const node = element("input", { ...common, type: "checkbox" });
    node.onchange = () => write(node.checked);
    return [{ node, refresh: () => (node.checked = Boolean(read())) }];
  }
  if (field.isShare) {
    const node = Object.assign(slider(label, [0, 1, 0], write), { ...common, name: `${key} slider` });
    return [{ node, refresh: () => node.matches(":active") || (node.value = format(read())) }, number(field, "short")];
  }
  if (kind === "floatQ") {
    const degrees = () => eulerOf(/** @type {typeof NO_TURN} */ (read()));
    return vector({ ...field, read: degrees, write: (value) => write(fromEuler(/** @type {typeof ZERO} */ (value))) });
  }
  if (kind === "colorX") return colour(field);
  if (kind === "string") return [typed(field, (text) => text)];
  if (NUMBER.test(kind)) return [number(field)];
  if (VECTOR.test(kind)) return vector(field);
  const node = element("span");
  return [{ node, refresh: () => (node.textContent = format(read()) || "none") }];
}

/** @param {Field} field @returns {Editor} */
export function editorFor(field) {
  const controls = controlsFor(field);
  const refresh = () => controls.forEach((control) => control.refresh());
  refresh();
  return { node: parts(controls.map(({ node }) => node)), refresh };
}
