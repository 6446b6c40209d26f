// Rules as clients meet them: on listeners, batches and queries.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as sdk from "firebase/firestore";
import { changes, ids, newProject, range, seed, watch } from "./support/firestore.mjs";

const { collection, doc, getDoc, getDocs, query, setDoc, where, writeBatch } = sdk;
const DENIED = { code: "permission-denied" };
const ROOT = "/databases/$(database)/documents";
const BY_READER = "match /notes/{id} { allow read: if resource.data.reader == request.auth.uid; }";

const listen = (target) => watch((...callbacks) => sdk.onSnapshot(target, ...callbacks));

async function open(t, rules, documents = {}) {
  const project = await newProject(t, { rules });
  const admin = project.admin();
  await seed(admin, documents);
  return { project, admin, db: project.client(sdk, { uid: "ann" }) };
}

test("a denial says who, what, which line, the condition and its values", async (t) => {
  const { db } = await open(t, BY_READER, { "notes/a": { reader: "bob" } });
  const { message } = await getDoc(doc(db, "notes/a")).catch((error) => error);
  for (const part of ["get notes/a by user ann", "firestore.rules:4", "reader == request.auth.uid", "'bob'"]) {
    assert.ok(message.includes(part), `${part} in ${message}`);
  }
});

test("a query is proved from its filters and never from the data", async (t) => {
  const { db } = await open(t, BY_READER, { "notes/a": { reader: "ann" } });
  const notes = collection(db, "notes");
  assert.equal(ids(await getDocs(query(notes, where("reader", "==", "ann")))), "a");
  await assert.rejects(getDocs(notes), DENIED);
  await assert.rejects(sdk.getCountFromServer(notes), DENIED);
  await assert.rejects(getDocs(query(notes, where("reader", "in", ["ann", "bob"]))), DENIED);
  await assert.rejects(getDocs(query(sdk.collectionGroup(db, "notes"), where("reader", "==", "ann"))), DENIED);
});

test("a result that is deleted or given away is removed, and the listener lives", async (t) => {
  const { db, admin } = await open(t, BY_READER, { "notes/a": { reader: "ann" }, "notes/b": { reader: "ann" } });
  const seen = listen(query(collection(db, "notes"), where("reader", "==", "ann")));
  assert.equal(ids(await seen.next()), "a b");
  await admin.doc("notes/a").delete();
  assert.deepEqual(changes(await seen.next()), ["removed a"]);
  await admin.doc("notes/b").set({ reader: "bob" });
  assert.deepEqual(changes(await seen.next()), ["removed b"]);
  await admin.doc("notes/c").set({ reader: "ann" });
  assert.deepEqual(changes(await seen.next()), ["added c"]);
});

test("a document's listener ends when a change takes it from its reader", async (t) => {
  const { db, admin } = await open(t, BY_READER, { "notes/a": { reader: "ann" } });
  const seen = listen(doc(db, "notes/a"));
  await seen.next();
  await admin.doc("notes/a").set({ reader: "bob" });
  await assert.rejects(seen.next(), DENIED);
});

test("new rules end the listeners that they deny, and only those", async (t) => {
  const { db, project } = await open(t, "match /{all=**} { allow read; }");
  const [kept, ended] = [listen(collection(db, "kept")), listen(collection(db, "ended"))];
  await Promise.all([kept.next(), ended.next()]);
  await project.setRules("match /kept/{id} { allow read; }");
  await assert.rejects(ended.next(), DENIED);
  await project.put({ "kept/a": 1 });
  assert.equal(ids(await kept.next()), "a");
});

test("a listener whose lookup no longer allows it gets no further change", async (t) => {
  const rules = `match /posts/{id} { allow read: if exists(${ROOT}/members/$(request.auth.uid)); }`;
  const { db, project } = await open(t, rules, { "members/ann": {} });
  const seen = listen(collection(db, "posts"));
  await seen.next();
  await project.put({ "members/ann": null });
  await project.put({ "posts/a": 1 });
  await assert.rejects(seen.next(), DENIED);
});

test("resource is null on a create, and request.time is the server timestamp", async (t) => {
  const { db } = await open(
    t,
    `match /messages/{m} { allow create: if resource.id == m; }
     match /stamps/{id} { allow create: if resource == null && request.resource.data.at == request.time; }`,
  );
  await assert.rejects(setDoc(doc(db, "messages/a"), {}), DENIED);
  await assert.rejects(setDoc(doc(db, "stamps/a"), { at: new Date(0) }), DENIED);
  await setDoc(doc(db, "stamps/a"), { at: sdk.serverTimestamp() });
});

test("getAfter and existsAfter see the whole batch, and get sees none of it", async (t) => {
  const { db } = await open(
    t,
    `match /totals/{id} { allow write; }
     match /orders/{id} {
       allow create: if getAfter(${ROOT}/totals/all).data.n == get(${ROOT}/totals/all).data.n + 1
         && getAfter(${ROOT}/orders/$(id)).data == request.resource.data;
       allow delete: if !existsAfter(${ROOT}/orders/$(id)) && !existsAfter(${ROOT}/totals/all);
     }`,
    { "totals/all": { n: 0 } },
  );
  const [order, total] = [doc(db, "orders/a"), doc(db, "totals/all")];
  await assert.rejects(setDoc(order, { item: 1 }), DENIED);
  await writeBatch(db)
    .set(order, { item: 1 })
    .update(total, { n: sdk.increment(1) })
    .commit();
  await assert.rejects(sdk.deleteDoc(order), DENIED);
  await writeBatch(db).delete(order).delete(total).commit();
});

test("a request may look up 10 documents and a batch 20, with repeats free", async (t) => {
  const lookups = (count) => range(count, (n) => `!exists(${ROOT}/$(id)/${n}x)`).join(" && ");
  const rules = [1, 10, 11].map((count) => `match /c${count}/{id} { allow write: if ${lookups(count)}; }`);
  const { db } = await open(t, rules.join("\n"));
  const write = (...paths) => paths.reduce((batch, path) => batch.set(doc(db, path), {}), writeBatch(db)).commit();
  await write("c10/a");
  await assert.rejects(write("c11/a"), DENIED);
  await write("c10/a", "c10/b", "c1/a");
  await assert.rejects(write("c10/a", "c10/b", "c1/c"), DENIED);
});
