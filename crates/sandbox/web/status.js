// What the sync reported, and what the page cannot show.

import { byId, element, fill } from "./dom.js";

/** @import { Diagnostic, Snapshot } from "./world.js" */

const SEVERITIES = ["error", "warning", "note"];
/** How many objects one line names. */
const NAMED_OBJECTS = 3;

/** @param {string} text */
export function showSummary(text) {
  byId("summary").textContent = text;
}

/** Findings that differ only in their object make one line. @param {Snapshot} snapshot */
export function showStatus({ status, violations }) {
  showSummary(status.summary || "Showing the sandbox's world.");
  const refused = violations.map((text) => ({ severity: "error", message: `Resonite might refuse this: ${text}` }));
  /** @type {Map<string, {diagnostic: Diagnostic, objects: string[]}>} */
  const groups = new Map();
  for (const diagnostic of /** @type {Diagnostic[]} */ ([...refused, ...status.diagnostics])) {
    const group = groups.get(diagnostic.message) ?? { diagnostic, objects: [] };
    groups.set(diagnostic.message, group);
    if (diagnostic.object) group.objects.push(diagnostic.object);
  }
  const lines = SEVERITIES.flatMap((severity) =>
    [...groups.values()]
      .filter(({ diagnostic }) => diagnostic.severity === severity)
      .map(({ diagnostic: { message, remedy }, objects }) => {
        const more = objects.length > NAMED_OBJECTS ? ` and ${objects.length - NAMED_OBJECTS} more` : "";
        const parts = [severity, objects.slice(0, NAMED_OBJECTS).join(", ") + more, message].filter(Boolean);
        return element("li", { className: severity }, [parts.join(": "), remedy ? ` (${remedy})` : ""]);
      }),
  );
  fill(byId("diagnostics"), lines);
}

/** @param {Set<string>} gaps */
export function showGaps(gaps) {
  const text = `The preview does not draw: ${[...gaps].join(", ")}.`;
  fill(byId("gaps"), gaps.size ? [element("li", { className: "note" }, [text])] : []);
}
