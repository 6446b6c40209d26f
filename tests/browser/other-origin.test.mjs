// A page that its own dev server serves: no runtime, and connectXEmulator calls straight to the services' ports.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { newProfile } from "./support/browser.mjs";
import { REPOSITORY, startSandbox } from "./support/sandbox.mjs";
import { until } from "./support/wait.mjs";

const SCRIPTS = ["app", "auth", "firestore", "database", "storage"].map((name) => `firebase-${name}-compat.js`);

async function openApp(t) {
  const sandbox = await startSandbox(t, { files: { "firebase.json": "{}" } });
  const server = createServer(async (request, response) => {
    const script = SCRIPTS.find((name) => request.url === `/${name}`);
    response.setHeader("content-type", script ? "text/javascript" : "text/html");
    const page = `<!doctype html><body>${SCRIPTS.map((name) => `<script src="/${name}"></script>`).join("")}`;
    response.end(script ? await readFile(join(REPOSITORY, "node_modules/firebase", script)) : page);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  const page = await (await newProfile(t)).open(`http://localhost:${server.address().port}/`);
  const { project, hosts } = sandbox;
  await page.evaluate(
    ({ project, hosts }) => {
      const app = globalThis.firebase.initializeApp({
        apiKey: "key",
        projectId: project,
        storageBucket: `${project}.appspot.com`,
      });
      globalThis.connect = (name) => {
        const [service, [host, port]] = [app[name](), hosts[name].split(":")];
        service.useEmulator(...(name === "auth" ? [`http://${hosts.auth}`] : [host, Number(port)]));
        return service;
      };
    },
    { project, hosts },
  );
  const read = async (path) => (await fetch(`http://${hosts.database}${path}.json?ns=${project}-default-rtdb`)).json();
  return { sandbox, page, read };
}

test("Auth, Firestore and Storage answer a page on another origin", async (t) => {
  const { page } = await openApp(t);
  const seen = await page.evaluate(async () => {
    const [auth, firestore, storage] = ["auth", "firestore", "storage"].map(globalThis.connect);
    const { user } = await auth.createUserWithEmailAndPassword("ann@example.com", "password");
    const note = firestore.doc(`notes/${user.uid}`);
    await note.set({ text: "héllo 😀" });
    const upload = await storage.ref("big.bin").put(new Uint8Array(600_000));
    const download = await fetch(await upload.ref.getDownloadURL());
    return [(await note.get({ source: "server" })).data().text, (await download.blob()).size];
  });
  assert.deepEqual(seen, ["héllo 😀", 600_000]);
});

/** Resolves with the length of a large value as the server has it. */
const writeAndReadBack = async () => {
  const note = (globalThis.database ??= globalThis.connect("database")).ref("note");
  await note.onDisconnect().set("gone");
  await note.set("é😀".repeat(3000));
  return (await note.get()).val().length;
};

test("the Database long-polls, and hears when the page goes", async (t) => {
  const { page, read } = await openApp(t);
  await page.evaluate(() => (globalThis.database = globalThis.connect("database")).INTERNAL.forceLongPolling());
  page.on("websocket", (socket) => assert.fail(`${socket.url()} was opened`));
  assert.equal(await page.evaluate(writeAndReadBack), 9000);
  await page.goto("about:blank");
  await until(
    async () => (await read("/note")) === "gone",
    () => "the onDisconnect write",
  );
});

test("a polling session moves to a WebSocket and stays the same session", async (t) => {
  const { page, read } = await openApp(t);
  const replies = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => replies.push(payload)));
  await page.evaluate(() => localStorage.setItem("firebase:previous_websocket_failure", "true"));
  await until(
    async () => (await page.evaluate(writeAndReadBack)) === 9000 && replies.some((reply) => reply.includes('"s":"ok"')),
    () => "a reply on the socket",
  );
  assert.deepEqual(replies.filter((reply) => reply.includes('"t":"h"')), [], "there was a second handshake");
  assert.equal((await read("/note")).length, 9000);
});

test("another site cannot poll the Database with a script tag", async (t) => {
  const { sandbox } = await openApp(t);
  const poll = (referer) => {
    const headers = { "sec-fetch-site": "cross-site", ...(referer && { referer }) };
    return fetch(`http://${sandbox.hosts.database}/.lp?start=t&cb=1&v=5`, { headers }).then(({ status }) => status);
  };
  const statuses = await Promise.all(["https://example.com/", undefined, "http://localhost:5173/"].map(poll));
  assert.deepEqual(statuses, [403, 403, 200]);
});
