// What the sync reported, in the terminal's order, with what the sandbox objected to and what the page cannot draw.

import { button, byId, count, element, hint, link, refill } from "../dom.js";
import { slotsCalled } from "../relations.js";
import { act } from "../sandbox.js";
import { nameOf } from "../world.js";

/** @import { Slot, World } from "../world.js" */
/**
 * @typedef {object} Finding
 * @property {string} heading
 * @property {string} severity
 * @property {string} code
 * @property {string} problem
 * @property {string[]} details
 * @property {string[]} objects
 * @property {string | null} [remedy]
 * @typedef {object} Notices
 * @property {{summary: string, isSending: boolean, findings: Finding[], advice: string | null}} status
 * @property {number | null} root The scene's, after its first sync.
 * @property {{cause: string, object: string | null, isRefused: boolean}[]} objections
 */

const SEVERITIES = ["error", "warning", "note"];
const OBJECTED = "Resonite might refuse or misread this";
/** How many objects or details one entry names. */
const NAMED = 3;
const MOST_ENTRIES = 300;

export class Report {
  /** @type {Notices} */
  #notices = { status: { summary: "", isSending: true, findings: [], advice: null }, root: null, objections: [] };
  /** @type {string[]} */
  #gaps = [];
  #hidden = new Set();
  #filter = /** @type {HTMLInputElement} */ (byId("filter"));
  /** Grows with each report. */
  revision = 0;
  #shownVersion = -1;
  #world;
  #select;

  /** @param {World} world @param {(slots: Slot[], title: string) => void} select */
  constructor(world, select) {
    this.#world = world;
    this.#select = select;
    this.#filter.oninput = () => this.#paint();
  }

  get root() {
    return this.#notices.root;
  }

  /** Whether there is something in the world, and its first sync is not still going on. */
  get hasScene() {
    return this.#world.slots.length > 1 && (this.root !== null || (!this.#notices.status.isSending && this.#hasMeshes()));
  }

  get findings() {
    /** @type {Map<string, Finding>} */
    const objected = new Map();
    for (const { cause, object, isRefused } of this.#notices.objections) {
      const [severity, code] = isRefused ? ["error", "request-refused"] : ["warning", "request-flawed"];
      const finding = objected.get(cause) ?? { heading: OBJECTED, severity, code, problem: cause, details: [], objects: [] };
      objected.set(cause, finding);
      if (object) finding.objects.push(object);
    }
    const gap = { heading: "Only in this preview", severity: "note", code: "not-drawn", problem: "the page does not draw" };
    const gaps = this.#gaps.length ? [{ ...gap, details: this.#gaps, objects: [] }] : [];
    return /** @type {Finding[]} */ ([...objected.values(), ...this.#notices.status.findings, ...gaps]);
  }

  /** @param {Notices | undefined} notices */
  show(notices) {
    this.#notices = notices ?? this.#notices;
    if (notices) this.revision++;
    if (notices || this.#shownVersion !== this.#world.version) this.#paint();
    const root = this.#world.place(this.root)?.slot;
    if (root) document.title = `${nameOf(root)} · resobridge preview`;
  }

  /** @param {Set<string>} gaps */
  showGaps(gaps) {
    if ([...gaps].join() === this.#gaps.join()) return;
    this.#gaps = [...gaps];
    this.#paint();
  }

  /** The findings that name a slot. @param {Slot} slot */
  about(slot) {
    return this.findings.filter(({ objects }) => objects.some((object) => this.#slots(object).includes(slot)));
  }

  #hasMeshes() {
    return this.#world.components.some(({ type }) => type.endsWith("Renderer"));
  }

  /** @param {string} object */
  #slots(object) {
    return slotsCalled(this.#world, this.root, object);
  }

  #paint() {
    const [{ summary, advice }, all] = [this.#notices.status, this.findings];
    this.#shownVersion = this.#world.version;
    byId("summary").title = byId("summary").textContent = summary || "Showing the sandbox's world.";
    const toggles = SEVERITIES.flatMap((severity) => {
      const number = all.filter((finding) => finding.severity === severity).length;
      const toggle = () => {
        if (!this.#hidden.delete(severity)) this.#hidden.add(severity);
        this.#paint();
      };
      const properties = { className: severity, name: severity, ariaPressed: String(!this.#hidden.has(severity)) };
      return number ? [button(count(number, severity), toggle, properties)] : [];
    });
    refill(byId("severities"), toggles);

    const words = this.#filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = all.filter((finding) => {
      const text = words.length ? Object.values(finding).flat().join(" ").toLowerCase() : "";
      return !this.#hidden.has(finding.severity) && words.every((word) => text.includes(word));
    });
    const listed = shown.slice(0, MOST_ENTRIES);
    const sections = [...new Set(listed.map(({ heading }) => heading))].flatMap((heading) => [
      element("h3", {}, heading === OBJECTED ? [`${heading} `, link("Clear", () => act("clearObjections"))] : [heading]),
      element("ul", {}, listed.filter((own) => own.heading === heading).map((own) => this.#entry(own))),
    ]);
    refill(byId("diagnostics"), [
      ...(advice && shown.length === all.length ? [element("p", {}, [element("strong", {}, ["Do first: "]), advice])] : []),
      ...sections,
      ...(shown.length > listed.length ? [hint(`And ${shown.length - listed.length} more, which the filter can find.`)] : []),
      ...(shown.length ? [] : [hint(all.length ? "Nothing matches the filter." : "Nothing was lost or refused.")]),
    ]);
  }

  /** @param {Finding} finding */
  #entry({ severity, code, problem, details, objects, remedy }) {
    const few = objects.slice(0, NAMED).join(", ") + (objects.length > NAMED ? ` and ${objects.length - NAMED} more` : "");
    const select = () => this.#select([...new Set(objects.flatMap((object) => this.#slots(object)))], code);
    const isThere = objects.some((object) => this.#slots(object).length);
    const rest = details.slice(2 * NAMED);
    const more = link(` and ${rest.length} more`, () => more.replaceWith(element("span", {}, [`, ${rest.join(", ")}`])));
    const entry = element("li", { className: severity, title: severity }, [
      element("code", {}, [code]),
      element("span", {}, [` ${problem}${details.length ? ": " : ""}${details.slice(0, 2 * NAMED).join(", ")}`]),
      ...(rest.length ? [more] : []),
      " ",
      isThere ? link(few, select, `${code} ${problem}`) : element("span", { className: "hint" }, [few]),
      element("span", { className: "hint" }, [remedy ? ` (${remedy})` : ""]),
    ]);
    // The link does the same for the keyboard.
    entry.onclick = ({ target }) => isThere && !(target instanceof HTMLButtonElement) && getSelection()?.isCollapsed && select();
    return entry;
  }
}
