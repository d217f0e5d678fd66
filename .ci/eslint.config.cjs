// The packages are in HOOKHAIL_TOOLS, where `.ci/check-javascript` has NODE_PATH point.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  // Whatever a plugin prints is drawn over its agent's screen.
  { rules: { "no-console": "error" } },
];
