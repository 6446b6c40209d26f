// Test files run side by side against one sandbox, so each Firestore test takes a project of its own.

import "./loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import * as adminApp from "firebase-admin/app";
import * as adminFirestore from "firebase-admin/firestore";
import { deleteApp, initializeApp } from "firebase/app";

export const HOST = process.env.FIRESTORE_EMULATOR_HOST;
export const DENY_ALL = "match /{all=**} { allow read, write: if false; }";

/** A rules file with `body` inside the database's `match`. The body starts on line 4. */
export const rulesOf = (body) =>
  `rules_version = '2';\nservice cloud.firestore {\nmatch /databases/{database}/documents {\n${body}\n}}`;

export const ids = (snapshot) => snapshot.docs.map((doc) => doc.id).join(" ");

export const range = (length, make = (index) => index) => Array.from({ length }, (_, index) => make(index));

/** An empty project under `rules`, which are open by default. Its clients close when the test ends. */
export async function newProject(t, { rules = "match /{all=**} { allow read, write; }", host = HOST } = {}) {
  const project = new Project(t, host);
  await project.setRules(rules);
  return project;
}

class Project {
  id = `demo-${randomUUID()}`;
  database = `projects/${this.id}/databases/(default)`;
  root = `${this.database}/documents`;
  #test;

  constructor(t, host) {
    this.#test = t;
    this.host = host;
  }

  async setRules(body) {
    const rules = { files: [{ content: rulesOf(body) }] };
    const reply = await this.fetch("PUT", `/emulator/v1/projects/${this.id}:securityRules`, { rules });
    assert.equal(reply.status, 200, reply.body.error?.message);
  }

  /** The Admin SDK. It reads its address from the environment when it opens. */
  admin({ databaseId = "(default)", credential, ...settings } = {}) {
    const app = adminApp.initializeApp({ projectId: this.id, ...(credential && { credential }) }, randomUUID());
    process.env.FIRESTORE_EMULATOR_HOST = this.host;
    const db = adminFirestore.initializeFirestore(app, settings, databaseId);
    process.env.FIRESTORE_EMULATOR_HOST = HOST;
    this.#test.after(() => adminApp.deleteApp(app));
    return db;
  }

  /** A client of `sdk`, which is the full web SDK or Lite. With no `uid` it is signed out. */
  client(sdk, { uid, host = this.host } = {}) {
    sdk.setLogLevel("silent");
    const app = initializeApp({ projectId: this.id, apiKey: "key" }, randomUUID());
    this.#test.after(() => deleteApp(app));
    const [db, { hostname, port }] = [sdk.initializeFirestore(app, {}), new URL(`http://${host}`)];
    sdk.connectFirestoreEmulator(db, hostname, Number(port), { mockUserToken: uid && { sub: uid } });
    return db;
  }

  /** A REST call. `path` follows the documents' root, such as `/notes/a` or `:commit`. */
  rest(method, path, body, token) {
    return this.fetch(method, `/v1/${this.root}${path}`, body, token);
  }

  /** As an admin, unless `token` is another one or null. */
  async fetch(method, path, body, token = "owner") {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(`http://${this.host}${path}`, { method, headers, body: text });
    return { status: response.status, body: await response.json() };
  }

  /** Sets documents in one commit. Each has one integer field, `n`, or is deleted by null. */
  async put(numbers) {
    const writes = Object.entries(numbers).map(([path, n]) => {
      const name = `${this.root}/${path}`;
      return n === null ? { delete: name } : { update: { name, fields: { n: { integerValue: n } } } };
    });
    const { status, body } = await this.rest("POST", ":commit", { writes });
    assert.equal(status, 200, body.error?.message);
    return body.commitTime;
  }
}

/** Writes `documents`, which maps paths to data, through the Admin SDK. */
export function seed(db, documents) {
  const batch = db.batch();
  for (const [path, data] of Object.entries(documents)) batch.set(db.doc(path), data);
  return batch.commit();
}

/** Turns a listener's callbacks into promises, in order. */
export class Inbox {
  #items = [];
  #arrival = Promise.withResolvers();

  push = (item) => {
    this.#items.push(item);
    this.#arrival.resolve();
  };

  /** The next item that `wanted` accepts. Rejects if an error comes first. */
  async next(wanted = () => true) {
    for (;;) {
      while (this.#items.length === 0) await (this.#arrival = Promise.withResolvers()).promise;
      const item = this.#items.shift();
      if (item instanceof Error) throw item;
      if (wanted(item)) return item;
    }
  }
}

/** `subscribe` takes the two callbacks of `onSnapshot`. What it returns becomes the inbox's `stop`. */
export function watch(subscribe) {
  const inbox = new Inbox();
  inbox.stop = subscribe(inbox.push, inbox.push);
  return inbox;
}

export const changes = (snapshot) => snapshot.docChanges().map(({ type, doc }) => `${type} ${doc.id}`);
