/** The Realtime Database from an unchanged page, by each of its transports. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { LAN_HOST, newProfile, openPage } from "./support/browser.mjs";
import { cdn, html } from "./support/journey.mjs";
import { startSandbox } from "./support/sandbox.mjs";
import { until } from "./support/wait.mjs";

const INSTANCE = "orchard-7c1d9-default-rtdb";
const PRODUCTION = `https://${INSTANCE}.firebaseio.com`;
const REGIONAL = `https://${INSTANCE}.europe-west1.firebasedatabase.app`;
const HOSTILE = "</script><script>globalThis.ran = true</script>\u2028\");globalThis.ran = true;//\n\n🔥";

const RULES = `{
  "rules": {
    "notes": { ".read": true, ".write": true },
    "vault": { ".read": "auth !== null", ".write": "auth !== null" }
  }
}`;
const WITH_RULES = {
  "firebase.json": JSON.stringify({ database: { rules: "database.rules.json" }, hosting: { public: "public" } }),
  "database.rules.json": RULES,
};

const module = (source) => `<script type="module">${source}</script>`;
const modular = (setUp = "", url = PRODUCTION) => `
  import { initializeApp } from "firebase/app";
  import * as sdk from "firebase/database";
  import { config } from "./config.js";
  const db = sdk.getDatabase(initializeApp({ ...config, databaseURL: "${url}" }));
  ${setUp};
  globalThis.data = {
    set: (path, value) => sdk.set(sdk.ref(db, path), value),
    listen: (path, ...callbacks) => sdk.onValue(sdk.ref(db, path), ...callbacks),
    removeOnDisconnect: (path) => sdk.onDisconnect(sdk.ref(db, path)).remove(),
  };`;
const namespaced = (setUp = "") => `
  import { config } from "./config.js";
  const db = firebase.initializeApp(config).database();
  ${setUp};
  globalThis.data = {
    set: (path, value) => db.ref(path).set(value),
    listen: (path, ...callbacks) => db.ref(path).on("value", ...callbacks),
    removeOnDisconnect: (path) => db.ref(path).onDisconnect().remove(),
  };`;
const COMPAT = ["app", "database"].map((name) => `<script src="${cdn(`firebase-${name}-compat.js`)}"></script>`).join("");
const EMULATOR = 'sdk.connectDatabaseEmulator(db, "localhost", 9000)';
const POLLING = "sdk.forceLongPolling()";
const POLICY = `default-src 'none'; script-src 'self' 'unsafe-inline' https://*.firebaseio.com;
  frame-src https://*.firebaseio.com; img-src data:`;

const PAGES = {
  "firebaseio.com": module(modular()),
  "firebasedatabase.app": module(modular("", REGIONAL)),
  "connectDatabaseEmulator": module(modular(EMULATOR)),
  "an emulator's URL": module(modular("", `http://127.0.0.1:9000?ns=${INSTANCE}`)),
  "compat": COMPAT + module(namespaced()),
  "compat with useEmulator": COMPAT + module(namespaced('db.useEmulator("127.0.0.1", 9000)')),
  "long polling": module(modular(POLLING)),
  "long polling on firebasedatabase.app": module(modular(POLLING, REGIONAL)),
  "long polling with connectDatabaseEmulator": module(modular(`${EMULATOR}; ${POLLING}`)),
  "long polling in compat": COMPAT + module(namespaced("db.INTERNAL.forceLongPolling()")),
  "long polling under a content security policy":
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${module(modular(POLLING))}`,
};

const start = (t, page, files) => startSandbox(t, { files: { "public/index.html": html(page), ...files } });

/** On the Database's own port, as an admin. */
async function rest({ hosts }, path, method = "GET", value = undefined) {
  const request = { method, headers: { Authorization: "Bearer owner" }, body: JSON.stringify(value) };
  return (await fetch(`http://${hosts.database}/${path}.json?ns=${INSTANCE}`, request)).json();
}

const listen = (page, path) =>
  page.evaluate((path) => {
    const report = (error) => console.log(`Cancelled: ${error.message}`);
    globalThis.data.listen(path, (snapshot) => void (globalThis.seen = snapshot.val()), report);
  }, path);
const set = (page, path, value) => page.evaluate((args) => globalThis.data.set(...args), [path, value]);
const sees = (page, value) => page.waitForFunction((json) => JSON.stringify(globalThis.seen) === json, JSON.stringify(value));

for (const [name, source] of Object.entries(PAGES)) {
  test(`a page writes and listens: ${name}`, async (t) => {
    const sandbox = await start(t, source);
    const page = await openPage(t, sandbox.app);
    // Longer than one frame or one poll.
    const long = HOSTILE.repeat(300);
    await set(page, "notes/out", long);
    assert.equal(await rest(sandbox, "notes/out"), long);

    await listen(page, "notes/in");
    await sees(page, null);
    await rest(sandbox, "notes/in", "PUT", long);
    await sees(page, long);
    for (const frame of page.frames()) assert.equal(await frame.evaluate(() => globalThis.ran), undefined);
    assert.equal(page.frames().length > 1, name.startsWith("long polling"));
    assert.deepEqual(page.log.matching(/^(uncaught|error|warning)/), []);
  });
}

for (const name of ["firebaseio.com", "long polling"]) {
  test(`8 tabs open together, one closes, and its presence goes: ${name}`, async (t) => {
    const { app } = await start(t, PAGES[name]);
    const profile = await newProfile(t);
    const names = [..."abcdefgh"];
    const tabs = await Promise.all(names.map(() => profile.open(app)));
    const join = async (tab, index) => {
      await tab.evaluate((path) => globalThis.data.removeOnDisconnect(path), `online/${names[index]}`);
      await set(tab, `online/${names[index]}`, true);
      await listen(tab, "online");
    };
    await Promise.all(tabs.map(join));
    const allSee = () => Promise.all(tabs.map((tab) => sees(tab, Object.fromEntries(names.map((it) => [it, true])))));
    await allSee();

    await tabs.pop().close();
    names.pop();
    await allSee();
  });
}

test("a module worker and a classic one write", async (t) => {
  const classic = `
    importScripts("${cdn("firebase-app-compat.js")}", "${cdn("firebase-database-compat.js")}");
    firebase.initializeApp({ databaseURL: "${REGIONAL}" }).database().ref("notes/classic").set(2).then(() => postMessage(0));`;
  const files = {
    "public/module.js": `${modular()} data.set("notes/module", 1).then(() => postMessage(0));`,
    "public/classic.js": classic,
  };
  const sandbox = await start(t, "", files);
  const page = await openPage(t, sandbox.app);
  await page.evaluate(async () => {
    for (const type of ["module", "classic"]) {
      await new Promise((onmessage, onerror) => Object.assign(new Worker(`${type}.js`, { type }), { onmessage, onerror }));
    }
  });
  assert.deepEqual(await rest(sandbox, "notes"), { classic: 2, module: 1 });
});

for (const [base, query] of [[PRODUCTION, ""], [REGIONAL, ""], ["http://localhost:9000", `?ns=${INSTANCE}`]]) {
  test(`REST works while 8 event sources are open: ${base}`, async (t) => {
    const sandbox = await start(t, "");
    const page = await openPage(t, sandbox.app);
    const heard = await page.evaluate(
      async ([url, text]) => {
        const sources = Array.from({ length: 8 }, () => new EventSource(url));
        const next = (type) =>
          Promise.all(sources.map((source) => new Promise((resolve) => source.addEventListener(type, resolve))));
        const first = await next("put");
        const second = next("patch");
        await fetch(url, { method: "PATCH", body: JSON.stringify({ text }) });
        const events = [...first, ...(await second)].map((event) => JSON.parse(event.data).data);
        const whileOpen = sources[0].readyState;
        sources[0].close();
        return { events, states: [whileOpen, sources[0].readyState] };
      },
      [`${base}/notes.json${query}`, HOSTILE],
    );
    assert.deepEqual(heard, { events: [...Array(8).fill(null), ...Array(8).fill({ text: HOSTILE })], states: [1, 2] });
    assert.deepEqual(await rest(sandbox, "notes"), { text: HOSTILE });
  });
}

test("an event source that the rules deny fails and stays closed", async (t) => {
  const page = await openPage(t, (await start(t, "", WITH_RULES)).app);
  const failure = (url) => new Promise((resolve) => (new EventSource(url).onerror = ({ target }) => resolve(target.readyState)));
  assert.equal(await page.evaluate(failure, `${PRODUCTION}/vault.json`), 2);
});

test("stored data is no script, worker or page on the app's origin", async (t) => {
  const sandbox = await start(t, "");
  await rest(sandbox, "notes", "PUT", HOSTILE);
  const page = await openPage(t, sandbox.app);
  const local = `${sandbox.app}/__firebowl/${INSTANCE}.firebaseio.com`;
  const outcomes = await page.evaluate(async (local) => {
    const script = Object.assign(document.createElement("script"), { src: `${local}/notes.json` });
    const loaded = new Promise((resolve) => (script.onload = script.onerror = ({ type }) => resolve(type)));
    document.body.append(script);
    const registered = navigator.serviceWorker.register(`${local}/.lp?start=t&ser=1&cb=1&v=5`);
    return [await loaded, await registered.then(String, (error) => error.message.includes("403"))];
  }, local);
  assert.deepEqual(outcomes, ["error", true]);

  await page.goto(`${local}/notes.json`);
  assert.deepEqual(await page.evaluate(() => [origin, typeof __firebowl, typeof ran]), ["null", "undefined", "undefined"]);
});

test("long polling's frame gets no runtime", async (t) => {
  const page = await openPage(t, (await start(t, PAGES["long polling"])).app);
  await set(page, "notes", 1);
  const frame = await until(() => page.frames().find((it) => it.url().includes("dframe=t")), () => "the frame");
  await frame.waitForLoadState();
  assert.equal(await frame.evaluate(() => typeof __firebowl), "undefined");
});

test("a page on another machine is no admin, by fetch or by an event source", async (t) => {
  const { app } = await start(t, "", WITH_RULES);
  const asOwner = async (url) => {
    const source = new EventSource(url);
    const event = new Promise((resolve) => (source.onopen = source.onerror = ({ type }) => resolve(type)));
    return [(await fetch(url)).status, await event];
  };
  const url = `${PRODUCTION}/vault.json?access_token=owner`;
  assert.deepEqual(await (await openPage(t, app)).evaluate(asOwner, url), [200, "open"]);
  assert.deepEqual(await (await openPage(t, app.replace("127.0.0.1", LAN_HOST))).evaluate(asOwner, url), [401, "error"]);
});

test("a denial is explained in the page's console and the terminal, and signing in lifts it", async (t) => {
  const sandbox = await start(t, PAGES["firebaseio.com"], WITH_RULES);
  const page = await openPage(t, sandbox.app);
  await assert.rejects(set(page, "vault/gold", 1), /PERMISSION_DENIED[^]*vault\/gold[^]*database\.rules\.json:4\b/);
  await sandbox.terminal.waitFor(/database\.rules\.json:4\b/);

  await listen(page, "vault/silver");
  await page.log.waitFor(/vault\/silver[^]*database\.rules\.json:4\b/);

  await page.evaluate(async () => {
    const { getAuth, signInAnonymously } = await import("firebase/auth");
    await signInAnonymously(getAuth());
  });
  await set(page, "vault/gold", 1);
});

for (const name of ["firebaseio.com", "long polling"]) {
  test(`a rules edit cancels a listener that it no longer allows: ${name}`, async (t) => {
    const sandbox = await start(t, PAGES[name], WITH_RULES);
    const page = await openPage(t, sandbox.app);
    await listen(page, "notes");
    await sees(page, null);
    await sandbox.edit("database.rules.json", (rules) => rules.replace('".read": true', '".read": false'));
    await page.log.waitFor(/Reloaded database\.rules\.json/);
    await page.log.waitFor(/Cancelled: permission_denied at \/notes/);
  });
}

test("a Database that --only left out is refused, and its long polling stops", async (t) => {
  const files = { "public/index.html": html(PAGES["firebaseio.com"]), "public/poll.html": html(PAGES["long polling"]) };
  const { app } = await startSandbox(t, { files, args: ["--only", "hosting"] });
  await assert.rejects(set(await openPage(t, app), "notes", 1), /Realtime Database was left out by --only/);

  const polling = await openPage(t, `${app}/poll.html`);
  await listen(polling, "notes");
  await polling.log.waitFor(/FIREBASE WARNING: Realtime Database was left out by --only/);
});
