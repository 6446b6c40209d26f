// A child's call to a service that firebowl lacks fails locally, with the service's name.

import "./support/loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import * as adminApp from "firebase-admin/app";
import { getDatabase } from "firebase-admin/database";
import { getMessaging } from "firebase-admin/messaging";
import { getRemoteConfig } from "firebase-admin/remote-config";

const projectId = "demo-unbuilt";
const credential = { getAccessToken: async () => ({ access_token: "owner", expires_in: 3600 }) };
const databaseURL = `https://${projectId}.firebaseio.com`;

const calls = [
  ["a Database write", /serve Realtime Database/, { databaseURL }, (app) => getDatabase(app).ref("a").set(1)],
  // For a listener the SDK keeps only the status. The terminal names the service.
  ["a Database read", /^Error: unimplemented at/, { databaseURL }, (app) => getDatabase(app).ref("a").once("value")],
  ["a template", /serve Remote Config/, { credential }, (app) => getRemoteConfig(app).getTemplate()],
  ["a message", /serve Cloud Messaging/, { credential }, (app) => getMessaging(app).send({ topic: "news" })],
];

for (const [name, reason, options, call] of calls) {
  test(`${name} is refused`, async (t) => {
    const app = adminApp.initializeApp({ projectId, ...options }, randomUUID());
    t.after(() => adminApp.deleteApp(app));
    await assert.rejects(call(app), reason);
  });
}

test("a Database client that connects again is refused again", async (t) => {
  const app = adminApp.initializeApp({ projectId, databaseURL }, randomUUID());
  t.after(() => adminApp.deleteApp(app));
  const database = getDatabase(app);
  await assert.rejects(database.ref("a").set(1), /serve Realtime Database/);
  database.goOffline();
  database.goOnline();
  await assert.rejects(database.ref("a").set(2), /serve Realtime Database/);
});
