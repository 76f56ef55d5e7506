const globals = { __dirname: "readonly", console: "readonly", process: "readonly" };

module.exports = [
  require("@eslint/js").configs.recommended,
  { files: ["a11y.js"], languageOptions: { sourceType: "commonjs", globals } },
];
