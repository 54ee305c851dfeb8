// The Khronos glTF validator.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/**
 * @typedef {{code: string, message: string, severity: number, pointer?: string}} Message
 * @type {{validateBytes(bytes: Uint8Array, options: object): Promise<{issues: {messages: Message[]}}>}}
 */
const validator = createRequire(import.meta.url)("gltf-validator");
const ERROR = 0;

/** @param {string} file */
export async function errorsIn(file) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
  const errors = issues.messages.filter(({ severity }) => severity === ERROR);
  return errors.map(({ code, pointer, message }) => `${code} at ${pointer}: ${message}`);
}
