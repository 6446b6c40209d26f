// @firebase/rules-unit-testing, which finds the sandbox through the hub and drives the emulator's routes.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { assertFails, assertSucceeds, initializeTestEnvironment } from "@firebase/rules-unit-testing";
import { setLogLevel } from "firebase/firestore";
import { HOST, rulesOf, watch } from "./support/firestore.mjs";

const RULES = rulesOf(`match /notes/{uid} {
  allow read: if request.auth.uid == uid;
  allow write: if request.auth.token.role == '<editor>';
}`);

setLogLevel("silent");

async function start(t, rules = RULES) {
  const environment = await initializeTestEnvironment({ projectId: `demo-${randomUUID()}`, firestore: { rules } });
  t.after(() => environment.cleanup());
  return environment;
}

test("each context meets the rules as its own user", async (t) => {
  const environment = await start(t);
  const note = (context) => context.firestore().doc("notes/ann");
  await environment.withSecurityRulesDisabled((context) => note(context).set({ n: 1 }));
  assert.equal((await assertSucceeds(note(environment.authenticatedContext("ann")).get())).get("n"), 1);
  await assertFails(note(environment.authenticatedContext("bob")).get());
  await assertFails(note(environment.unauthenticatedContext()).get());
  await assertFails(note(environment.authenticatedContext("ann")).set({}));
  await assertSucceeds(note(environment.authenticatedContext("bob", { role: "<editor>" })).set({}));
});

test("clearFirestore empties one project, tells its listeners and keeps its rules", async (t) => {
  const [cleared, other] = [await start(t), await start(t)];
  const note = (environment) =>
    environment.authenticatedContext("ann", { role: "<editor>" }).firestore().doc("notes/ann");
  await Promise.all([note(cleared).set({}), note(other).set({})]);
  const seen = watch((...callbacks) => note(cleared).onSnapshot(...callbacks));
  assert.equal((await seen.next()).exists, true);
  await cleared.clearFirestore();
  assert.equal((await seen.next()).exists, false);
  assert.equal((await note(other).get()).exists, true);
  await assertFails(cleared.unauthenticatedContext().firestore().doc("notes/ann").get());
});

test("rules that do not compile are refused with their line", async (t) => {
  await assert.rejects(start(t, rulesOf("match /a/{b} { allow read: if ; }")), /Error compiling rules.*:4:/s);
});

test("coverage counts what the tests reached, in JSON and HTML", async (t) => {
  const environment = await start(t);
  const read = (uid) => environment.authenticatedContext(uid).firestore().doc("notes/ann").get();
  await Promise.all([read("ann"), read("ann"), assertFails(read("bob"))]);
  const url = `http://${HOST}/emulator/v1/projects/${environment.projectId}:ruleCoverage`;

  const { rules, report } = await (await fetch(url)).json();
  assert.equal(rules.files[0].content, RULES);
  const counts = (node) => node.values?.map(({ value, count }) => `${value.boolValue} ${count}`);
  assert.deepEqual(
    report.map((node) => [node.sourcePosition.line, counts(node)]),
    [
      [5, ["true 2", "false 1"]],
      [6, undefined],
    ],
  );

  const page = await fetch(`${url}.html`);
  assert.match(page.headers.get("content-type"), /^text\/html/);
  assert.match(await page.text(), /class="unreached".*&lt;editor&gt;/s);
});
