/** Real Chromium, in which a request for any host outside loopback fails the test. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { PATIENCE_MS, Transcript } from "./wait.mjs";

if (!process.env.CHROMIUM) throw new Error("Set CHROMIUM to the browser's path, or run scripts/test.");

/** A name for loopback that the browser takes for another machine's, so its pages are not secure contexts. */
export const LAN_HOST = "devbox";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    `--host-resolver-rules=MAP ${LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`,
    // Chromium itself asks Google about each form that it sees.
    "--disable-features=AutofillServerCommunication",
  ],
});
after(() => browser.close());

/**
 * A fresh browser profile, which closes with the test `t`. Its tabs share storage and connections.
 *
 * All of its traffic but loopback's goes to a proxy that only takes notes. Unlike a page's request events, that
 * covers workers, sockets, beacons and preconnects.
 */
export async function newProfile(t, options = {}) {
  const escapes = new Transcript();
  const note = (request) => {
    escapes.lines.push(request.url);
    request.socket.destroy();
  };
  const proxy = createServer(note).on("connect", note).listen(0, "127.0.0.1").unref();
  await once(proxy, "listening");

  const server = `http://127.0.0.1:${proxy.address().port}`;
  const bypass = `127.0.0.1,localhost,${LAN_HOST}`;
  const context = await browser.newContext({ proxy: { server, bypass }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  t.after(async () => {
    await context.close();
    proxy.close();
    assert.deepEqual(escapes.lines, [], "requests were addressed to hosts outside loopback");
  });

  return {
    context,
    escapes,
    /** A new tab. Its `log` has its console, as `LEVEL: TEXT`, and its exceptions, as `uncaught: TEXT`. */
    async open(url) {
      const page = await context.newPage();
      page.log = new Transcript();
      page.on("console", (message) => page.log.lines.push(`${message.type()}: ${message.text()}`));
      page.on("pageerror", (error) => page.log.lines.push(`uncaught: ${error.message}`));
      await page.goto(url);
      return page;
    },
  };
}

/** A tab in a profile of its own. */
export async function openPage(t, url, options) {
  return (await newProfile(t, options)).open(url);
}
