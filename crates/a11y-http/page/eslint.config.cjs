module.exports = [
  { ignores: ["*.cjs"] },
  require("@eslint/js").configs.recommended,
  // The type checker knows the browser's names.
  { rules: { "no-undef": "off" } },
];
