// The panels' sizes, which the browser remembers, and the tabs.

import { byId } from "../dom.js";

const TABS = ["inspector", "play"];
const LEAST_PIXELS = 36;
const KEY_PIXELS = 24;

/** @param {string} shown */
export function showTab(shown) {
  for (const tab of TABS) {
    byId(tab).hidden = tab !== shown;
    byId(`tab-${tab}`).ariaSelected = String(tab === shown);
  }
}

/**
 * @param {string} side
 * @param {string} panel Its tag.
 * @param {[x: number, y: number]} outwards The way that the edge moves as the panel grows.
 */
function makeResizable(side, panel, [x, y]) {
  const edge = byId(`${side}-edge`);
  const size = () => document.getElementsByTagName(panel)[0].getBoundingClientRect()[x ? "width" : "height"];
  const resize = (/** @type {number} */ pixels) => {
    document.documentElement.style.setProperty(`--${side}`, `${Math.max(pixels, LEAST_PIXELS)}px`);
    localStorage.setItem(side, String(pixels));
    if (y) enlarge(false);
    edge.ariaValueNow = size().toFixed();
  };
  if (localStorage.getItem(side)) resize(Number(localStorage.getItem(side)));
  edge.ariaValueNow = size().toFixed();
  edge.onpointerdown = (down) => {
    const first = size();
    down.preventDefault();
    edge.setPointerCapture(down.pointerId);
    edge.onpointermove = (moved) => resize(first + (moved.x - down.x) * x + (moved.y - down.y) * y);
  };
  edge.onlostpointercapture = () => (edge.onpointermove = null);
  edge.onkeydown = ({ key }) => {
    const step = { ArrowRight: x, ArrowLeft: -x, ArrowDown: y, ArrowUp: -y }[key];
    if (step) resize(size() + step * KEY_PIXELS);
  };
}

/** @param {boolean} [isEnlarged] */
function enlarge(isEnlarged) {
  byId("enlarge").ariaPressed = String(document.body.classList.toggle("enlarged", isEnlarged));
}

export function arrangePanels() {
  makeResizable("left", "nav", [1, 0]);
  makeResizable("right", "aside", [-1, 0]);
  makeResizable("bottom", "footer", [0, -1]);
  byId("enlarge").onclick = () => enlarge();
  for (const tab of TABS) byId(`tab-${tab}`).onclick = () => showTab(tab);
  showTab("inspector");
}
