// A project's own Database rules, and @firebase/rules-unit-testing. This file has a sandbox of its own.

import "./support/loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { assertFails, assertSucceeds, initializeTestEnvironment } from "@firebase/rules-unit-testing";
import { startSandbox } from "../browser/support/sandbox.mjs";
import { keys } from "./support/database.mjs";

const files = {
  "firebase.json": JSON.stringify({ database: { rules: "config/tree.json" } }),
  "config/tree.json": JSON.stringify({ rules: { pets: { ".read": true, ".write": true, ".indexOn": "age" } } }),
};
const { hosts, project, terminal } = await startSandbox({ after }, { files, installed: false });
process.env.FIREBASE_EMULATOR_HUB = hosts.hub;
for (const name of Object.keys(process.env)) if (name.endsWith("_EMULATOR_HOST")) delete process.env[name];

async function start(t, projectId, rules) {
  const environment = await initializeTestEnvironment({ projectId, database: { rules: rules && JSON.stringify({ rules }) } });
  t.after(() => environment.cleanup());
  return environment;
}

for (const suffix of ["", "-default-rtdb"]) {
  test(`the folder's rules and indexes hold in the namespace PROJECT${suffix}`, async (t) => {
    const db = (await start(t, project + suffix)).unauthenticatedContext().database();
    await db.ref("pets").set({ ace: { age: 3 }, bo: { age: 1 } });
    assert.equal(keys(await db.ref("pets").orderByChild("age").get()), "bo ace");
    await assertFails(db.ref("other").set(1));
  });
}

test("the terminal warns of a listener that has no index", async (t) => {
  const db = (await start(t, project)).unauthenticatedContext().database();
  await db.ref("pets").orderByChild("name").limitToFirst(1).once("value");
  await terminal.waitFor(/"\.indexOn": "name", for path "\/pets"/);
});

test("each context meets the rules as its own user, and the terminal explains a denial", async (t) => {
  const rules = { homes: { $uid: { ".read": "auth.uid === $uid", ".write": "auth.uid === $uid && auth.token.paid === true" } } };
  const environment = await start(t, `demo-${randomUUID()}`, rules);
  const home = (...user) => environment.authenticatedContext(...user).database().ref("homes/ann");
  await assertSucceeds(home("ann", { paid: true }).set(1));
  await assertFails(home("ann").set(2));
  await assertFails(home("bob", { paid: true }).set(3));
  await assertFails(home("bob").get());
  await assertFails(environment.unauthenticatedContext().database().ref("homes/ann").once("value"));
  await terminal.waitFor(/^denied:.*\/homes\/ann.*bob/);
  await terminal.waitFor(/database\.rules\.json:1/);

  await environment.withSecurityRulesDisabled((admin) => admin.database().ref("homes/ann").set(4));
  assert.equal((await home("ann").get()).val(), 4);
  await environment.clearDatabase();
  assert.equal((await home("ann").get()).val(), null);
});
