/** A service that is not built fails at once, locally, and the console names it. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage } from "./support/browser.mjs";
import { startSandbox } from "./support/sandbox.mjs";

/** The service's name, the entry that `sdk` stands for, a call, and what its error must match. */
const CALLS = [
  ["Realtime Database", "database", (sdk) => sdk.set(sdk.ref(sdk.getDatabase(), "a"), 1), /not built/],
  ["Realtime Database", "database", (sdk) => sdk.get(sdk.ref(sdk.getDatabase(), "a")), /not built/],
  [
    "Realtime Database",
    "database",
    (sdk) => new Promise((resolve, reject) => sdk.onValue(sdk.ref(sdk.getDatabase()), resolve, reject)),
    /unimplemented/i,
  ],
  ["Cloud Functions", "functions", (sdk) => sdk.httpsCallable(sdk.getFunctions(), "add")(), /unimplemented.*not built/],
  ["Remote Config", "remote-config", (sdk) => sdk.fetchAndActivate(sdk.getRemoteConfig()), /fetch-status.*501/],
  ["AI Logic", "ai", (sdk) => sdk.getGenerativeModel(sdk.getAI(), { model: "m" }).generateContent("Hi"), /not built/],
  [
    "App Check",
    "app-check",
    (sdk) => sdk.getToken(sdk.initializeAppCheck(undefined, { provider: new sdk.ReCaptchaV3Provider("key") })),
    /recaptcha-error/,
  ],
];

function failureOf(page, entry, call) {
  return page.evaluate(`(async () => {
    await import("/sdk.js");
    const sdk = await import("firebase/${entry}");
    return (${call})(sdk).then(() => "no failure", (error) => error.code + " " + error.message);
  })()`);
}

for (const [service, entry, call, expected] of CALLS) {
  test(`${service}: ${String(call).replace(/^\(sdk\) => |sdk\./g, "")}`, async (t) => {
    const page = await openPage(t, (await startSandbox(t)).app);
    assert.match(await failureOf(page, entry, call), expected);
    await page.log.waitFor(new RegExp(`^error: \\[firebowl\\] ${service} is not built`));
  });
}

for (const [entry, call] of Object.entries({
  database: (sdk, db = sdk.getDatabase()) => (sdk.connectDatabaseEmulator(db, "localhost", 9000), sdk.get(sdk.ref(db))),
  functions: (sdk, functions = sdk.getFunctions()) => {
    sdk.connectFunctionsEmulator(functions, "localhost", 5001);
    return sdk.httpsCallable(functions, "add")();
  },
})) {
  test(`an app that connects to the ${entry} emulator is refused too`, async (t) => {
    assert.match(await failureOf(await openPage(t, (await startSandbox(t)).app), entry, call), /not built/);
  });
}

test("the Database's long polling stays local, and stops", async (t) => {
  const page = await openPage(t, (await startSandbox(t)).app);
  await page.evaluate(async () => {
    await import("/sdk.js");
    const { forceLongPolling, getDatabase, onValue, ref } = await import("firebase/database");
    forceLongPolling();
    onValue(ref(getDatabase()), () => undefined);
  });
  await page.log.waitFor(/FIREBASE WARNING: Realtime Database is not built/);
});

test("the Database stays local in a module worker, where its SDK is evaluated before the worker's code", async (t) => {
  const worker = `
    import { initializeApp } from "firebase/app";
    import { getDatabase, ref, set } from "firebase/database";
    import { config } from "./config.js";
    set(ref(getDatabase(initializeApp(config)), "a"), 1).catch((error) => console.log("Refused:", error.message));`;
  const page = await openPage(t, (await startSandbox(t, { files: { "public/worker.js": worker } })).app);
  await page.evaluate(() => void new Worker("worker.js", { type: "module" }));
  await page.log.waitFor(/Refused: .*not built/);
});

test("an installation is registered, renewed and deleted locally", async (t) => {
  const page = await openPage(t, (await startSandbox(t)).app);
  const [ids, tokens] = await page.evaluate(async () => {
    await import("/sdk.js");
    const { deleteInstallations, getId, getInstallations, getToken } = await import("firebase/installations");
    const installations = getInstallations();
    const ids = [await getId(installations)];
    const tokens = [await getToken(installations), await getToken(installations, true)];
    await deleteInstallations(installations);
    return [[...ids, await getId(installations)], tokens];
  });
  assert.equal(new Set([...ids, ...tokens].filter(Boolean)).size, 4);
  assert.deepEqual(page.log.matching(/^(uncaught|error)/), []);
});

test("a service that --only left out is refused, and the error says why", async (t) => {
  const page = await openPage(t, (await startSandbox(t, { args: ["--only", "hosting,firestore"] })).app);
  assert.match(await failureOf(page, "auth", (sdk) => sdk.signInAnonymously(sdk.getAuth())), /Auth was left out by --only/);
  const upload = (sdk) => sdk.uploadString(sdk.ref(sdk.getStorage(), "a"), "text");
  assert.match(await failureOf(page, "storage", upload), /Cloud Storage was left out by --only/);
});
