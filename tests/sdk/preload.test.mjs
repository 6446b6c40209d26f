// The SDK calls that no emulator variable covers, which firebowl catches with a script that Node preloads.

import "./support/loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { deleteApp, initializeApp } from "firebase/app";
import { getAuth, initializeAuth, signInAnonymously } from "firebase/auth";
import { newProject } from "./support/auth.mjs";

function webApp(t, projectId) {
  const app = initializeApp({ projectId, apiKey: projectId }, randomUUID());
  t.after(() => deleteApp(app));
  return app;
}

for (const open of [getAuth, initializeAuth]) {
  test(`${open.name} reaches the sandbox with no emulator call`, async (t) => {
    const { projectId, admin } = await newProject(t);
    const { user } = await signInAnonymously(open(webApp(t, projectId)));
    assert.equal((await admin.verifyIdToken(await user.getIdToken(true))).uid, user.uid);
    assert.equal((await admin.getUser(user.uid)).uid, user.uid);
  });
}
