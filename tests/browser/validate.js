// node tests/browser/validate.js FILE.glb...

import { errorsIn } from "./validator.js";

const files = process.argv.slice(2);
let failed = 0;
for (const file of files) {
  const errors = await errorsIn(file);
  if (errors.length) console.log([`FAIL ${file}`, ...errors.slice(0, 3)].join("\n  "));
  if (errors.length) failed++;
}
console.log(`${files.length - failed} valid, ${failed} not`);
process.exitCode = failed || !files.length ? 1 : 0;
