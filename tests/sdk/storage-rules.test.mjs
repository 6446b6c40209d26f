// Live Storage rules, through @firebase/rules-unit-testing. It sets the rules of every bucket at once, so this file
// has a sandbox of its own.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { assertFails, assertSucceeds, initializeTestEnvironment } from "@firebase/rules-unit-testing";
import { startSandbox } from "../browser/support/sandbox.mjs";
import { bytesOf, download } from "./support/storage.mjs";

const { hosts, terminal } = await startSandbox({ after }, { installed: false });
process.env.FIREBASE_EMULATOR_HUB = hosts.hub;
process.env.FIRESTORE_EMULATOR_HOST = hosts.firestore;
process.env.FIREBASE_STORAGE_EMULATOR_HOST = hosts.storage;
process.env.FIREBASE_DATABASE_EMULATOR_HOST = hosts.database;

/** `body` goes inside the bucket's `match`, from line 4. `file` gives a file as a user, or signed out. */
async function start(t, body) {
  const rules = `rules_version = '2';\nservice firebase.storage {\nmatch /b/{bucket}/o {\n${body}\n}}`;
  const environment = await initializeTestEnvironment({ projectId: `demo-${randomUUID()}`, storage: { rules } });
  t.after(() => environment.cleanup());
  const context = (uid, claims) => (uid ? environment.authenticatedContext(uid, claims) : environment.unauthenticatedContext());
  return {
    environment,
    file: (path, uid, claims) => context(uid, claims).storage().ref(path),
    seed: (path) => environment.withSecurityRulesDisabled((admin) => admin.storage().ref(path).putString("seed")),
  };
}

test("each context meets the rules as its own user, and the terminal explains a denial", async (t) => {
  const { file } = await start(t, "match /homes/{uid} { allow write: if request.auth.uid == uid && request.auth.token.paid; }");
  await assertSucceeds(file("homes/ann", "ann", { paid: true }).putString("text"));
  await assertFails(file("homes/ann", "ann", { paid: false }).putString("text"));
  await assertFails(file("homes/ann").putString("text"));
  await assert.rejects(file("homes/ann", "bob", { paid: true }).putString("text"), { code: "storage/unauthorized" });
  await terminal.waitFor(/^denied:.*bob/);
  await terminal.waitFor(/storage\.rules:4/);
});

test("each call is checked as its own method", async (t) => {
  const calls = [
    ["get", (file) => file.getMetadata()],
    ["get", (file) => file.getDownloadURL()],
    ["list", (file) => file.parent.listAll()],
    ["create", (file) => file.putString("text")],
    ["update", (file) => file.updateMetadata({ contentLanguage: "fr" })],
    ["delete", (file) => file.delete()],
  ];
  const methods = [...new Set(calls.map(([method]) => method))];
  const rules = methods.map((method) => `match /${method}/{rest=**} { allow ${method}; }`);
  const { file, seed } = await start(t, rules.join("\n"));
  for (const allowed of methods) {
    await seed(`${allowed}/a`);
    for (const [method, call] of calls) await (method === allowed ? assertSucceeds : assertFails)(call(file(`${allowed}/a`)));
  }
});

test("an overwrite is a create, whose resource is the old object", async (t) => {
  const { file } = await start(t, "match /a { allow create: if resource == null || request.resource.size > resource.size; }");
  await assertSucceeds(file("a").putString("12"));
  await assertSucceeds(file("a").putString("123"));
  await assertFails(file("a").putString("1"));
});

test("rules see the size, type and metadata of multipart and resumable uploads", async (t) => {
  const { file } = await start(t, `match /{name} {
    allow create: if request.resource.size <= 300000 && request.resource.contentType.matches('image/.*')
      && request.resource.metadata.by == 'ada' && request.resource.name == name && request.resource.bucket == bucket;
  }`);
  const picture = { contentType: "image/png", customMetadata: { by: "ada" } };
  for (const size of [10, 300_000]) {
    await assertSucceeds(file("a").put(bytesOf(size), picture));
    await assertFails(file("a").put(bytesOf(size), { ...picture, contentType: "text/html" }));
    await assertFails(file("a").put(bytesOf(size), { contentType: "image/png" }));
  }
  await assertFails(file("a").put(bytesOf(300_001), picture));
});

test("a download token passes the rules, and nothing else in a URL does", async (t) => {
  const { file, seed } = await start(t, "match /{name} { allow get: if request.auth != null; }");
  await seed("a");
  const url = await file("a", "ann").getDownloadURL();
  const statuses = [url, url.replace("token=", "token=x"), url.replace(/&token=.*/, "")].map(
    async (tried) => (await download(tried)).status,
  );
  assert.deepEqual(await Promise.all(statuses), [200, 403, 403]);
  await assertFails(file("missing").getMetadata());
  await assert.rejects(file("missing", "ann").getMetadata(), { code: "storage/object-not-found" });
});

test("rules read the project's Firestore as it is now, up to two documents", async (t) => {
  const club = (id) => `/databases/(default)/documents/clubs/${id}`;
  const [a, b, c] = ["a", "b", "c"].map((id) => `firestore.exists(${club(id)})`);
  const { file, environment } = await start(t, `
    match /clubs/{id} { allow create: if request.auth.uid in firestore.get(${club("$(id)")}).data.members; }
    match /two { allow create: if ${a} && ${b} && ${a}; }
    match /three { allow create: if ${a} && ${b} && ${c}; }`);
  const setMembers = (id, members) =>
    environment.withSecurityRulesDisabled((admin) => admin.firestore().doc(`clubs/${id}`).set({ members }));

  await assertFails(file("clubs/a", "ann").putString("text"));
  await assertFails(file("two").putString("text"));
  for (const id of ["a", "b", "c"]) await setMembers(id, ["ann"]);
  await assertSucceeds(file("clubs/a", "ann").putString("text"));
  await assertSucceeds(file("two").putString("text"));
  await assertFails(file("three").putString("text"));
  await setMembers("a", []);
  await assertFails(file("clubs/a", "ann").putString("text"));
});

test("clearStorage empties the bucket, and broken rules are refused with their line", async (t) => {
  const { file, seed, environment } = await start(t, "match /{name} { allow get; }");
  await seed("a");
  await assert.rejects(start(t, "match /{name} { allow get: if 1 +; }"), /storage\.rules:4/);
  await assertSucceeds(file("a").getMetadata());
  await environment.clearStorage();
  await assert.rejects(file("a").getMetadata(), { code: "storage/object-not-found" });
});
