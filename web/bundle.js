// Bundles one entry point into a classic script: node bundle.js ENTRY OUTPUT
import { buildSync } from "esbuild";

const [entry, outfile] = process.argv.slice(2);
buildSync({
  entryPoints: [entry],
  outfile,
  bundle: true,
  format: "iife",
  target: "es2022",
  // One line, so that a worker's line numbers survive having it prepended.
  minify: true,
  supported: { "template-literal": false },
});
