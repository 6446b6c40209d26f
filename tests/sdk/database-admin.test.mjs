// The Database through firebase-admin.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ServerValue } from "firebase-admin/database";
import { keys, newNamespace } from "./support/database.mjs";

test("an admin reads, writes and queries past the rules", async (t) => {
  const db = (await newNamespace(t, { rules: { ".validate": false, list: { ".indexOn": "n" } } })).admin();
  const list = db.ref("list");
  const [one, two] = [await list.push({ n: 1 }), await list.push({ n: 2 })];
  await list.update({ [`${one.key}/n`]: ServerValue.increment(5) });
  assert.equal(keys(await list.orderByChild("n").get()), `${two.key} ${one.key}`);
  assert.equal((await two.child("n").transaction((n) => n * 10)).snapshot.val(), 20);
  await one.remove();
  assert.deepEqual((await list.once("value")).val(), { [two.key]: { n: 20 } });
  await assert.rejects(db.ref("other").orderByChild("n").get(), /Index not defined/);
});

test("databaseAuthVariableOverride puts an admin under the rules", async (t) => {
  const namespace = await newNamespace(t, {
    rules: { jobs: { ".write": "auth.uid === 'worker' && auth.level > 1" }, guests: { ".write": "auth === null" } },
  });
  const worker = namespace.admin({ databaseAuthVariableOverride: { uid: "worker", level: 2 } });
  const guest = namespace.admin({ databaseAuthVariableOverride: null });
  await Promise.all([worker.ref("jobs").set(1), guest.ref("guests").set(2)]);
  await assert.rejects(worker.ref("guests").set(3), { code: "PERMISSION_DENIED" });
  await assert.rejects(guest.ref("jobs").set(4), { code: "PERMISSION_DENIED" });
  assert.deepEqual(await namespace.get(""), { jobs: 1, guests: 2 });
});

test("rules come back as they were set, or as plain JSON", async (t) => {
  const namespace = await newNamespace(t);
  // For these calls the SDK asks its credential for a token, even with an emulator.
  const db = namespace.admin({ credential: { getAccessToken: async () => ({ access_token: "owner", expires_in: 3600 }) } });
  const source = '// Members only\n{ "rules": { /* all */ ".read": "auth !==\n null", "$a": { ".indexOn": ["b"] } } }';
  await db.setRules(source);
  assert.equal(await db.getRules(), source);
  assert.deepEqual(await db.getRulesJSON(), { rules: { ".read": "auth !==\n null", $a: { ".indexOn": ["b"] } } });
  assert.equal((await namespace.rest("GET", "", { token: null })).status, 401);

  await assert.rejects(db.setRules({ rules: { ".read": "nobody" } }), /nobody/);
  await db.setRules({ rules: { ".read": true } });
  assert.equal((await namespace.rest("GET", "", { token: null })).status, 200);
});
