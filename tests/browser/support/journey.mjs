import assert from "node:assert/strict";
import { TEXT } from "../site/public/journey.js";
import { SDK_PACKAGE } from "./sandbox.mjs";

export const cdn = (file, version = SDK_PACKAGE.version) => `https://www.gstatic.com/firebasejs/${version}/${file}`;

export const html = (head) => `<!doctype html><html><head><link rel="icon" href="data:,">${head}</head></html>`;

/** Checks the journey whose promise the page has put in `globalThis.result`. */
export async function assertJourney(page, version = SDK_PACKAGE.version) {
  const result = await page.evaluate(() => globalThis.result);
  const expected = { sdk: version, heard: TEXT, denial: "permission-denied" };
  assert.deepEqual(result, expected, `${JSON.stringify(result)}, with this console:\n${page.log.lines.join("\n")}`);
  assert.deepEqual(page.log.matching(/^uncaught/), []);
}
