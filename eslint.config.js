import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "max-len": ["error", 130],
      "no-restricted-properties": ["error", ...MARKUP.map((property) => ({ property, message: "Names must stay text." }))],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
