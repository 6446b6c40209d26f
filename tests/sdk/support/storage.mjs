// Test files run side by side against one sandbox, so each Storage test takes a project and a bucket of its own.

import "./loopback-only.mjs";

import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import * as adminApp from "firebase-admin/app";
import * as adminStorage from "firebase-admin/storage";
import { deleteApp, initializeApp } from "firebase/app";
import { connectStorageEmulator, getStorage } from "firebase/storage";

export const ORIGIN = process.env.STORAGE_EMULATOR_HOST;

/** Bytes that differ from one 256 KiB chunk to the next, so that a misplaced chunk shows. */
export const bytesOf = (length) => Buffer.from(Uint8Array.from({ length }, (_, index) => index % 251));

let privateKey;

/** A made-up service account. The Admin SDK needs a key to sign URLs. */
function signer(projectId) {
  privateKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  return adminApp.cert({ projectId, privateKey, clientEmail: `signer@${projectId}.iam.gserviceaccount.com` });
}

/** An empty bucket, as `admin` for the Admin SDK and `web` for a signed-out web client. */
export function newBucket(t, { signs = false } = {}) {
  const projectId = `demo-${randomUUID()}`;
  const options = { projectId, storageBucket: `${projectId}.appspot.com` };
  const server = adminApp.initializeApp({ ...options, ...(signs && { credential: signer(projectId) }) }, projectId);
  const app = initializeApp({ ...options, apiKey: projectId }, projectId);
  t.after(() => Promise.all([adminApp.deleteApp(server), deleteApp(app)]));
  const web = getStorage(app);
  const { hostname, port } = new URL(ORIGIN);
  connectStorageEmulator(web, hostname, Number(port));
  return { admin: adminStorage.getStorage(server).bucket(), web, name: options.storageBucket };
}

export async function download(url, headers) {
  const response = await fetch(url, { headers });
  return { status: response.status, headers: response.headers, body: Buffer.from(await response.arrayBuffer()) };
}

/** Compares without printing megabytes when they differ. */
export function assertBytes(actual, expected) {
  assert.ok(Buffer.from(actual).equals(expected), `${actual.byteLength} bytes differ from the ${expected.length} expected`);
}
