// Test files run side by side against one sandbox, so each Database test takes a namespace of its own.

import "./loopback-only.mjs";

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import * as adminApp from "firebase-admin/app";
import * as adminDatabase from "firebase-admin/database";
import { deleteApp, initializeApp, setLogLevel } from "firebase/app";
import { connectDatabaseEmulator, getDatabase, onValue } from "firebase/database";
import { Inbox, watch } from "./firestore.mjs";

export const HOST = process.env.FIREBASE_DATABASE_EMULATOR_HOST;
export const OPEN = { ".read": true, ".write": true };

/** An unsigned ID token. */
export function tokenOf(uid, claims) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  return `${encode({ alg: "none" })}.${encode({ sub: uid, ...claims })}.`;
}

/** A snapshot's keys in its query's order. */
export function keys(snapshot) {
  const found = [];
  snapshot.forEach((child) => void found.push(child.key));
  return found.join(" ");
}

/** The snapshots of a query of the web SDK. */
export const snapshots = (query) => watch((next, fail) => onValue(query, next, fail));

/** A namespace with `rules`, which are open by default, and `data`. Its clients close when the test ends. */
export async function newNamespace(t, { rules = OPEN, data } = {}) {
  const namespace = new Namespace(t);
  await namespace.setRules(rules);
  if (data) await namespace.put("", data);
  return namespace;
}

class Namespace {
  name = `demo-${randomUUID()}`;
  #options = { projectId: this.name, databaseURL: `https://${this.name}.firebaseio.com` };
  #test;

  constructor(t) {
    this.#test = t;
  }

  setRules(rules) {
    return this.put(".settings/rules", { rules });
  }

  admin(options) {
    const app = adminApp.initializeApp({ ...this.#options, ...options }, randomUUID());
    this.#test.after(() => adminApp.deleteApp(app));
    return adminDatabase.getDatabase(app);
  }

  /** The web SDK. With no `uid` it is signed out. */
  client({ uid, host = HOST } = {}) {
    const app = initializeApp({ ...this.#options, apiKey: "key" }, randomUUID());
    this.#test.after(() => deleteApp(app));
    setLogLevel("silent");
    const db = getDatabase(app);
    const { hostname, port } = new URL(`http://${host}`);
    connectDatabaseEmulator(db, hostname, Number(port), { mockUserToken: uid && { sub: uid } });
    return db;
  }

  /** As an admin, unless `token` is another one or null. `text` is a body that is sent as it is. */
  fetch(method, path, { body, text = JSON.stringify(body), query, headers, token = "owner", signal } = {}) {
    const url = `http://${HOST}/${path}.json?${new URLSearchParams({ ns: this.name, ...query })}`;
    const authorization = token && { authorization: `Bearer ${token}` };
    return fetch(url, { method, body: text, headers: { ...authorization, ...headers }, signal });
  }

  /** As `fetch`, with the reply read. */
  async rest(...request) {
    const response = await this.fetch(...request);
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  async get(path, query) {
    const { status, body, text } = await this.rest("GET", path, { query });
    assert.equal(status, 200, text);
    return body;
  }

  async put(path, body) {
    const { status, text } = await this.rest("PUT", path, { body });
    assert.equal(status, 200, text);
  }

  /** A WebSocket with no SDK in between, past its handshake. */
  async socket() {
    const socket = new Socket(`ws://${HOST}/.ws?v=5&ns=${this.name}`);
    this.#test.after(() => socket.close());
    socket.hello = await socket.message();
    return socket;
  }
}

class Socket extends WebSocket {
  frames = new Inbox();
  #lastNumber = 0;

  constructor(url) {
    super(url);
    this.onmessage = ({ data }) => this.frames.push(data);
    this.onclose = () => this.frames.push(new Error("closed"));
  }

  async message() {
    return JSON.parse(await this.frames.next());
  }

  /** Resolves to the reply's `status` and `data`, and the `pushes` that came before it. */
  async ask(action, body) {
    const number = ++this.#lastNumber;
    this.send(JSON.stringify({ t: "d", d: { r: number, a: action, b: body } }));
    for (const pushes = []; ; ) {
      const { d } = await this.message();
      if (d.r === number) return { status: d.b.s, data: d.b.d, pushes };
      pushes.push(d);
    }
  }

  /** What the server has pushed so far. A reply comes after all that is due. */
  async pushes() {
    return (await this.ask("n", { p: "/unused" })).pushes;
  }
}
