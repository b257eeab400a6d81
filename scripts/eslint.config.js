import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/testdata/", "**/node_modules/", ".*/"] },
  js.configs.recommended,
  { files: ["**/*.mjs", "scripts/**/*.js", "emit/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    // These files run in a page. Each declares functions that Go code calls by embedding it.
    files: ["runtime/**/*.js", "compiler/**/*.js", "internal/**/*.js", "templates/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
  // The parts of the judge share one scope, so only tsc can tell which names are declared.
  { files: ["runtime/script/judge/*.js"], rules: { "no-undef": "off" } },
  {
    // goja takes 20 to 40 ms to compile each \W, \S, \D or dot that ignores case, which a runner would pay at every start.
    files: ["runtime/script/judge/*.js", "runtime/script/{verdict,summary,lookups,wrapper}.js"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: String.raw`Literal[regex.flags=/i/]:not([regex.pattern=/^(\\[^WSD]|\[(\\[^WSD]|[^\]\\])*\]|[^\\.[])*$/])`,
          message: String.raw`With the i flag, write [^\w], [^\s], [^\d] or [^\n].`,
        },
      ],
    },
  },
  { files: ["runtime/driver/*.js", "scripts/dist/*.cjs"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["internal/learn/recorder/extension/**/*.js"], languageOptions: { globals: globals.webextensions } },
  {
    files: ["internal/learn/recorder/extension/*.js", "internal/front/dashboard/**/*.js"],
    languageOptions: { sourceType: "module" },
    rules: { "no-unused-vars": ["error", { vars: "all" }] },
  },
];
