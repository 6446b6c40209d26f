import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addAccount, throughPopup } from "./support/auth.mjs";
import { newProfile, openPage } from "./support/browser.mjs";
import { EXAMPLE, SDK_PACKAGE, startSandbox } from "./support/sandbox.mjs";

const source = (path) => readFileSync(join(EXAMPLE, path), "utf8");
const startChat = (t, files) => startSandbox(t, { from: EXAMPLE, files });
const ruleLine = (text) => source("firestore.rules").split("\n").findIndex((line) => line.includes(text)) + 1;

async function enter(page, button, email, password = "marshmallow") {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: button }).click();
}

async function signUp(page, name) {
  await enter(page, "Create account", `${name}@example.com`);
  await page.locator("#me", { hasText: name }).waitFor();
}

async function send(page, text) {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.getByLabel("Message", { exact: true }).press("Enter");
}

/** Messages that the server has confirmed. */
const saved = (page, text = "") => page.locator("#messages li:not(.pending) p", { hasText: text });

test("the example knows nothing of the sandbox, and asks for the SDK that is installed", () => {
  const files = globSync(["*.*", ".firebaserc", "public/*"], { cwd: EXAMPLE });
  assert.ok(files.includes("firestore.rules"));
  for (const file of files) assert.doesNotMatch(source(file), /firebowl|emulator|localhost/i, file);

  const versions = new Set(source("public/index.html").match(/(?<=firebasejs\/)[^/]+/g));
  versions.add(JSON.parse(source("package.json")).dependencies.firebase);
  assert.deepEqual([...versions], [SDK_PACKAGE.version]);
});

test("two people sign up and talk, and a reload keeps the user", async (t) => {
  const { app } = await startChat(t);
  const [ada, ben] = [await openPage(t, app), await openPage(t, app)];
  await signUp(ada, "ada");
  await signUp(ben, "ben");

  await send(ada, "<b>Hello</b> 🔥");
  await saved(ben, "<b>Hello</b> 🔥").waitFor();
  await ben.reload();
  await ben.locator("#me", { hasText: "ben" }).waitFor();
  await send(ben, "Back again");
  await saved(ada, "Back again").waitFor();
  assert.deepEqual(await saved(ada).allTextContents(), ["<b>Hello</b> 🔥", "Back again"]);

  await ada.getByRole("button", { name: "Delete" }).click();
  await saved(ben, "Hello").waitFor({ state: "detached" });
  for (const page of [ada, ben]) assert.deepEqual(page.log.matching(/^(uncaught|error|warning)/), []);
});

test("a user is listed as online until they sign out or their last tab closes", async (t) => {
  const { app } = await startChat(t);
  const [ada, profile] = [await openPage(t, app), await newProfile(t)];
  const isListed = (names) => [...document.querySelectorAll("#online li")].map((it) => it.textContent).join() === names;
  const both = (page = ada) => page.waitForFunction(isListed, "ada,ben");
  const onlyAda = () => ada.waitForFunction(isListed, "ada");
  await signUp(ada, "ada");
  const first = await profile.open(app);
  await signUp(first, "ben");
  const others = await Promise.all([profile.open(app), profile.open(app)]);
  await Promise.all([ada, first, ...others].map(both));

  await first.close();
  await others[0].getByRole("button", { name: "Sign out" }).click();
  await onlyAda();

  await enter(others[0], "Sign in", "ben@example.com");
  await both();
  await Promise.all(others.map((tab) => tab.close()));
  await onlyAda();
  assert.deepEqual(ada.log.matching(/^(uncaught|error|warning)/), []);
});

test("a user signs out, is refused a wrong password, and signs in", async (t) => {
  const page = await openPage(t, (await startChat(t)).app);
  await signUp(page, "ada");
  await page.getByRole("button", { name: "Sign out" }).click();
  await enter(page, "Sign in", "ada@example.com", "not-the-password");
  assert.equal(await page.getByRole("alert").textContent(), "Wrong email or password.");
  await enter(page, "Sign in", "ada@example.com");
  await page.locator("#me", { hasText: "ada" }).waitFor();
});

test("a user signs in with Google, and posts under the account's name", async (t) => {
  const page = await openPage(t, (await startChat(t)).app);
  const start = () => page.getByRole("button", { name: "Continue with Google" }).click();
  await throughPopup(page, start, (picker) => addAccount(picker, "ada@example.com", "Ada Alder"));
  await send(page, "Hello");
  await saved(page, "Hello").waitFor();
  assert.equal(await page.locator("#messages strong").textContent(), "Ada Alder");
});

test("a picture is uploaded and shown to others, and the rules refuse another kind of file", async (t) => {
  const { app } = await startChat(t);
  const [ada, ben] = [await openPage(t, app), await openPage(t, app)];
  await signUp(ada, "ada");
  await signUp(ben, "ben");
  const attach = async (file) => {
    const [chooser] = await Promise.all([ada.waitForEvent("filechooser"), ada.getByRole("button", { name: "Picture" }).click()]);
    await chooser.setFiles(file);
  };

  const buffer = await ada.screenshot({ clip: { x: 0, y: 0, width: 120, height: 60 } });
  await attach({ name: "view.png", mimeType: "image/png", buffer });
  await saved(ben, "view.png").waitFor();
  await ben.waitForFunction(() => document.querySelector("#messages img").naturalWidth === 120);

  await attach({ name: "notes.txt", mimeType: "text/plain", buffer });
  assert.match(await ada.getByRole("alert").textContent(), /storage\/unauthorized/);
});

const WITH_EMULATOR_CALLS = `${source("public/firebase.js")}
  import { connectAuthEmulator } from "firebase/auth";
  import { connectFirestoreEmulator } from "firebase/firestore";
  connectAuthEmulator(auth, "http://127.0.0.1:9099", { disableWarnings: true });
  connectFirestoreEmulator(db, "localhost", 8080);`;
const WITH_XHR = source("public/firebase.js")
  .replace("{ getFirestore }", "{ initializeFirestore }")
  .replace("getFirestore(app)", "initializeFirestore(app, { useFetchStreams: false })");

for (const [variant, files] of Object.entries({
  "unchanged": {},
  "with connectFirestoreEmulator": { "public/firebase.js": WITH_EMULATOR_CALLS },
  "with useFetchStreams: false": { "public/firebase.js": WITH_XHR },
})) {
  test(`12 tabs all write, and each sees every message live: ${variant}`, async (t) => {
    const { app } = await startChat(t, files);
    const profile = await newProfile(t);
    const tabs = [await profile.open(app)];
    await signUp(tabs[0], "ada");
    while (tabs.length < 12) tabs.push(await profile.open(app));

    const texts = tabs.map((_, index) => `From tab ${index}`);
    await Promise.all(tabs.map((tab, index) => send(tab, texts[index])));
    for (const tab of tabs) {
      await saved(tab).nth(11).waitFor();
      assert.deepEqual((await saved(tab).allTextContents()).sort(), texts.toSorted());
    }
  });
}

test("a denial is explained in the page and the terminal, and a rules edit lifts it", async (t) => {
  const sandbox = await startChat(t);
  const page = await openPage(t, `${sandbox.app}/announcements`);
  await signUp(page, "ada");

  await send(page, "Free cake");
  const explanation = await page.getByRole("alert").textContent();
  const location = new RegExp(`firestore\\.rules:(${ruleLine("allow create")}|${ruleLine("'moderator'")})\\b`);
  for (const fact of [/\bcreate\b/, /rooms\/announcements\/messages\/\w+/, location, /moderator/]) {
    assert.match(explanation, fact);
  }
  await sandbox.terminal.waitFor(location);
  await page.locator("#messages li").waitFor({ state: "detached" });

  await sandbox.edit("firestore.rules", (rules) => rules.replace(" && mayPostIn(room)", ""));
  await page.log.waitFor(/Reloaded firestore\.rules/);
  await send(page, "Free cake, really");
  await saved(page, "Free cake, really").waitFor();
  assert.equal(sandbox.terminal.matching(/\bcreate\b.*rooms\/announcements\/messages/).length, 1);
});

test("a rules edit ends a live listener that it no longer allows", async (t) => {
  const sandbox = await startChat(t);
  const page = await openPage(t, sandbox.app);
  await page.getByRole("button", { name: "Continue as a guest" }).click();
  await send(page, "Anyone here?");
  await saved(page, "Anyone here?").waitFor();

  await sandbox.edit("firestore.rules", (rules) => rules.replace("allow read: if signedIn()", "allow read: if false"));
  assert.match(await page.getByRole("alert").textContent(), new RegExp(`firestore\\.rules:${ruleLine("allow read")}\\b`));
});

test("a broken save shows in the console and the terminal, and the last good rules stay", async (t) => {
  const sandbox = await startChat(t);
  const page = await openPage(t, sandbox.app);
  await signUp(page, "ada");

  await sandbox.edit("firestore.rules", (rules) => rules.replace("allow read: if signedIn()", "allow read: if ("));
  const report = await page.log.waitFor(/^error: .*firestore\.rules has an error.*last good rules/);
  assert.match(report, new RegExp(`firestore\\.rules:${ruleLine("allow read")}\\b`));
  await sandbox.terminal.waitFor(/firestore\.rules.*last good rules/);

  await send(page, "Still allowed");
  await saved(page, "Still allowed").waitFor();
  await page.getByRole("link", { name: "announcements" }).click();
  await send(page, "Still denied");
  assert.match(await page.getByRole("alert").textContent(), /moderator/);
});
