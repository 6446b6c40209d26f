import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target/", ".tools/"]),
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  { files: ["**/*.{js,mjs,cjs}"], ignores: ["examples/"], languageOptions: { globals: globals.node } },
  // Browser tests hand functions to the page.
  { files: ["examples/**/*.js", "tests/browser/**/*.{js,mjs}"], languageOptions: { globals: globals.browser } },
);
