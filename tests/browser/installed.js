// installed.js PROGRAM [--offline]
//
// Checks that an installed program, given only a scene in an empty folder, syncs it and draws its preview. With
// --offline it must bring its own three.js. Without, the CDN's part is played by npm's copy.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join, resolve } from "node:path";

import { CDN, ROOT, drawn, fromPackage, launch, newPage, picture, scratch, watch } from "./support.js";

const [program, isOffline] = [resolve(process.argv[2]), process.argv[3] === "--offline"];
cpSync(join(ROOT, "test-scenes/showcase"), join(scratch, "showcase"), { recursive: true });
process.chdir(scratch);

const { url, stop } = await watch("showcase/showcase.scene.toml", { three: "", program });
const browser = await launch();
try {
  const { page, errors } = await newPage(browser);
  if (!isOffline) await page.route(CDN, (route) => route.fulfill(fromPackage(route)));
  await page.goto(url);
  await drawn(page);
  const { data } = await picture(page);
  const colours = new Set(Array.from({ length: data.length / 4 }, (_, pixel) => data.readUInt32LE(4 * pixel)));
  assert.ok(colours.size > 1000, `the preview has only ${colours.size} colours`);
  assert.deepEqual(errors, []);
  console.log(`ok ${process.argv[2]}`);
} finally {
  await Promise.all([stop(), browser.close()]);
}
