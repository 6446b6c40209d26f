// The web SDK's Firestore under Node, with its production host and no emulator call.

import "./support/loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { deleteApp, initializeApp } from "firebase/app";
import * as full from "firebase/firestore";
import * as lite from "firebase/firestore/lite";

for (const [name, sdk] of Object.entries({ gRPC: full, Lite: lite })) {
  for (const open of ["getFirestore", "initializeFirestore"]) {
    test(`${open} reaches the sandbox over ${name}`, async (t) => {
      const projectId = `demo-${randomUUID()}`;
      const project = `http://${process.env.FIRESTORE_EMULATOR_HOST}/v1/projects/${projectId}`;
      const app = initializeApp({ projectId, apiKey: "key" }, projectId);
      t.after(() => deleteApp(app));
      const rules = "service cloud.firestore { match /databases/{d}/documents/notes/{id} { allow write; } }";
      const body = JSON.stringify({ rules: { files: [{ content: rules }] } });
      assert.ok((await fetch(`${project.replace("/v1", "/emulator/v1")}:securityRules`, { method: "PUT", body })).ok);

      const db = open === "getFirestore" ? sdk.getFirestore(app) : sdk.initializeFirestore(app, {});
      await sdk.setDoc(sdk.doc(db, "notes/a"), { text: "hello" });
      const headers = { authorization: "Bearer owner" };
      const stored = await fetch(`${project}/databases/(default)/documents/notes/a`, { headers });
      assert.deepEqual((await stored.json()).fields, { text: { stringValue: "hello" } });
    });
  }
}
