import js from "../../../tests/e2e/node/node_modules/@eslint/js/src/index.js";

export default [
  js.configs.recommended,
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }, // tsc knows Node's globals
];
