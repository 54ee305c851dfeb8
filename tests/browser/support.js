// The binary, a browser that reaches only this machine, and screenshots.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";
import { PNG } from "pngjs";

/** @import { Browser, Page, Route } from "playwright-core" */

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const THREE = join(ROOT, "node_modules/three");
export const CDN = "https://cdn.jsdelivr.net/**";
export const BINARY = process.env.RESOBRIDGE ?? join(ROOT, "target/debug/resobridge");
/** Only a failing test waits this long. */
const PATIENCE_MS = 120_000;

export const scratch = mkdtempSync(join(tmpdir(), "resobridge-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const ENVIRONMENT = { ...process.env, RESOBRIDGE_HOME: join(scratch, "home"), RESOBRIDGE_DISCOVERY: "127.0.0.1:0" };

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Put chromium on the PATH, or set CHROMIUM to a Chromium or Chrome program.");
  const loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";
  const args = [loopbackOnly, "--no-proxy-server", "--disable-quic"];
  return chromium.launch({ executablePath, args, timeout: PATIENCE_MS });
}

/**
 * Runs `sync --sandbox --watch` until its first sync is done.
 * @param {string} scene
 * @param {{three?: string, flags?: string[], program?: string}} options An empty `three` has the page ask the CDN.
 */
export async function watch(scene, { three = THREE, flags = [], program = BINARY } = {}) {
  const env = { ...ENVIRONMENT, RESOBRIDGE_THREE: three };
  const child = spawn(program, ["sync", scene, "--sandbox", "--watch", "--json", ...flags], { env });
  const [said, reports] = [/** @type {string[]} */ ([]), /** @type {string[]} */ ([])];
  createInterface(child.stderr).on("line", (line) => said.push(line));
  createInterface(child.stdout).on("line", (line) => reports.push(line));
  const exit = once(child, "exit");
  const stop = (/** @type {NodeJS.Signals} */ signal = "SIGTERM") => (child.kill(signal), exit);
  const address = () => said.join("\n").match(/preview at (\S+)/)?.[1];
  await until(() => child.exitCode !== null || (address() && reports.length)).catch(() => stop());
  const url = address();
  if (!url || !reports.length) throw new Error(`The first sync failed:\n${said.join("\n")}`);
  return { url, stop, said };
}

/** What the CDN would send for a request, taken from npm's copy. @param {Route} route */
export function fromPackage(route) {
  const body = readFileSync(join(THREE, route.request().url().replace(/^.*\/three@[^/]+/, "")), "utf8");
  return { body, contentType: "text/javascript", headers: { "access-control-allow-origin": "*" } };
}

/** @param {() => unknown} condition */
export async function until(condition) {
  for (const end = Date.now() + PATIENCE_MS; !(await condition()); await setTimeout(100)) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${condition}`);
  }
}

/** A page, and the errors that it logs. @param {Browser} browser */
export async function newPage(browser, viewport = { width: 900, height: 400 }) {
  const page = await browser.newPage({ viewport });
  /** @type {string[]} */
  const errors = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  return { page, errors };
}

/** Waits until the page has drawn a world. @param {Page} page */
export async function drawn(page) {
  await page.waitForSelector("#canvas[data-revision], [role=alert]:not([hidden])");
  const failures = await page.locator("[role=alert]:not([hidden])").allTextContents();
  if (failures.length) throw new Error(failures.join("\n"));
}

/** What the canvas shows. @param {Page} page */
export async function picture(page) {
  const clip = (await page.locator("canvas").boundingBox()) ?? undefined;
  return PNG.sync.read(await page.screenshot({ clip }));
}
