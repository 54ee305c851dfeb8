// Paints a text in the browser's font. Rich text loses its tags.

const LINE_PIXELS = 64;
const MOST_PIXELS = 2048;
const FONT_SHARE = 0.85;
const WIDER = 1.25;
/** How far along a text its anchor lies, from the left or the top. @type {Record<string, number | undefined>} */
export const ANCHORS = { Left: 0, Top: 0, Right: 1, Bottom: 1 };

const STYLE = { font: `${LINE_PIXELS * FONT_SHARE}px sans-serif`, fillStyle: "white", textBaseline: "middle" };
const penOf = (/** @type {HTMLCanvasElement} */ canvas) =>
  Object.assign(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false })), STYLE);
const ruler = penOf(document.createElement("canvas"));
const widthOf = (/** @type {string} */ line) => ruler.measureText(line).width / LINE_PIXELS;

/** The lines of a text that is `room` lines' heights wide. @param {string} text @param {boolean} isRich @param {number} room */
export function linesOf(text, isRich, room) {
  const plain = isRich ? text.replace(/<br>/gi, "\n").replace(/<[^<>]*>/g, "") : text;
  return plain.split("\n").flatMap((paragraph) => {
    const lines = [""];
    const words = paragraph.split(/(?<=[ \u3000-\uffef])/);
    // A word that no line holds breaks anywhere. The browser's font may be a little wider than the engine's.
    for (const word of words.flatMap((own) => (widthOf(own.trimEnd()) > WIDER * room && room > 1 ? [...own] : [own]))) {
      const last = lines.length - 1;
      if (lines[last] && widthOf((lines[last] + word).trimEnd()) > room) lines.push(word);
      else lines[last] += word;
    }
    return lines.map((line) => line.trimEnd());
  });
}

/** In lines' heights. @param {string[]} lines @param {number} spacing */
export function sizeOf(lines, spacing) {
  const width = lines.reduce((widest, line) => Math.max(widest, widthOf(line)), 0.01);
  return { width, height: 1 + (lines.length - 1) * Math.abs(spacing) };
}

/** White on black. @param {string[]} lines @param {number} anchor @param {number} spacing */
export function paint(lines, anchor, spacing) {
  const [canvas, { width, height }] = [document.createElement("canvas"), sizeOf(lines, spacing)];
  const scale = Math.min(1, MOST_PIXELS / LINE_PIXELS / Math.max(width, height));
  Object.assign(canvas, { width: Math.ceil(width * LINE_PIXELS * scale), height: Math.ceil(height * LINE_PIXELS * scale) });
  const pen = penOf(canvas);
  pen.scale(scale, scale);
  for (const [row, line] of lines.entries()) {
    pen.fillText(line, (width - widthOf(line)) * anchor * LINE_PIXELS, LINE_PIXELS * (0.5 + row * spacing));
  }
  return canvas;
}
