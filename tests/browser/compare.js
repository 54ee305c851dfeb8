// npm run compare -- SHEET.png FILE.gltf...
// Makes a sheet of pairs: three.js's own rendering of each file on the left, the preview's on the right.

import { writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";

import { PNG } from "pngjs";

import { SIZE, drawBothWays } from "./comparison.js";
import { launch } from "./support.js";

const [output, ...files] = process.argv.slice(2);
const { width, height } = SIZE;
const sheet = new PNG({ width: 4 * width, height: Math.ceil(files.length / 2) * height });
const browser = await launch();
try {
  for (const [index, file] of files.entries()) {
    const { expected, actual, errors, difference } = await drawBothWays(browser, resolve(file));
    for (const [side, image] of [expected, actual].entries()) {
      PNG.bitblt(image, sheet, 0, 0, width, height, ((index % 2) * 2 + side) * width, Math.floor(index / 2) * height);
    }
    console.log(`${basename(file)}: ${(100 * difference).toFixed(1)}% of its pixels differ`, ...errors);
    writeFileSync(output, PNG.sync.write(sheet));
  }
} finally {
  await browser.close();
}
