// The web SDK under Node, full and Lite. The expected values are production's.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as full from "firebase/firestore";
import * as lite from "firebase/firestore/lite";
import { changes, ids, newProject, watch } from "./support/firestore.mjs";
import { startProxy } from "./support/proxy.mjs";

for (const [name, sdk] of Object.entries({ full, Lite: lite })) {
  const { collection, doc, getDoc, getDocs, orderBy, query, setDoc, updateDoc, where } = sdk;
  const read = async (ref) => (await getDoc(ref)).data();

  describe(name, () => {
    test("values come back as their own types", async (t) => {
      const db = (await newProject(t)).client(sdk);
      const data = {
        bytes: sdk.Bytes.fromBase64String("AQIDBA=="),
        place: new sdk.GeoPoint(37.7749, -122.4194),
        time: new sdk.Timestamp(5, 6000),
        vector: sdk.vector([1, 2]),
        numbers: [-0, NaN, Infinity, 2 ** 53, 0.1],
      };
      const ref = await sdk.addDoc(collection(db, "values"), data);
      const stored = await read(ref);
      assert.deepEqual(stored, data);
      for (const [field, value] of Object.entries(data)) {
        assert.equal(ids(await getDocs(query(ref.parent, where(field, "==", value)))), ref.id, field);
      }
    });

    test("transforms and dotted paths", async (t) => {
      const ref = doc((await newProject(t)).client(sdk), "notes/a");
      await setDoc(ref, {
        at: sdk.serverTimestamp(),
        n: sdk.increment(5),
        tags: sdk.arrayUnion("a", "b", "a"),
        old: 1,
      });
      await updateDoc(ref, { n: sdk.increment(-2), tags: sdk.arrayUnion("b", "c"), "a.b": 1, "a.c": 3 });
      await updateDoc(ref, { tags: sdk.arrayRemove("b", "z"), old: sdk.deleteField(), "a.b": 2 });
      const { at, ...rest } = await read(ref);
      assert.deepEqual(rest, { n: 3, tags: ["a", "c"], a: { b: 2, c: 3 } });
      assert.equal(at.nanoseconds % 1e6, 0, "a server timestamp has whole milliseconds");
    });

    test("a missing document can be deleted but not updated", async (t) => {
      const project = await newProject(t);
      const ref = doc(project.client(sdk), "notes/never");
      await sdk.deleteDoc(ref);
      const error = await updateDoc(ref, { n: 1 }).catch((error) => error);
      assert.equal(error.code, "not-found");
      assert.ok(error.message.endsWith(`No document to update: ${project.root}/notes/never`), error.message);
    });

    test("composite filters, cursors and counts", async (t) => {
      const project = await newProject(t);
      await project.put({ "c/a": 1, "c/b": 2, "c/c": 2, "c/d": 3, "c/e": 4 });
      const all = collection(project.client(sdk), "c");
      const sorted = async (...more) => ids(await getDocs(query(all, orderBy("n"), ...more)));
      assert.equal(await sorted(sdk.startAt(2), sdk.endAt(3)), "b c d");
      assert.equal(await sorted(sdk.startAfter(2), sdk.endBefore(4)), "d");
      assert.equal(await sorted(sdk.startAt(await getDoc(doc(all, "c")))), "c d e");
      assert.equal(await sorted(sdk.limitToLast(1)), "e");
      const either = sdk.or(where("n", "==", 4), sdk.and(where("n", ">", 1), where("n", "<", 3)));
      assert.equal(ids(await getDocs(query(all, either))), "b c e");
      assert.equal(ids(await getDocs(query(all, where("n", "in", [[1], [[2]]])))), "");
      assert.equal((await getDocs(query(all, where("n", "not-in", [[1]])))).size, 5);
      const count = async (n) =>
        (await (sdk.getCount ?? sdk.getCountFromServer)(query(all, where("n", "==", n)))).data();
      assert.deepEqual([await count(2), await count(9)], [{ count: 2 }, { count: 0 }]);
    });

    test("a transaction locks nothing, and runs again if what it read has changed", async (t) => {
      const project = await newProject(t);
      const [db, seen] = [project.client(sdk), []];
      const ref = doc(db, "c/a");
      const addTwo = (interfere) => async (transaction) => {
        const n = (await transaction.get(ref)).get("n");
        if (interfere(seen.push(n))) await project.put({ "c/a": n + 40 });
        transaction.update(ref, { n: n + 2 });
      };
      await project.put({ "c/a": 0 });
      await sdk.runTransaction(
        db,
        addTwo((attempt) => attempt === 1),
      );
      assert.deepEqual([seen, await read(ref)], [[0, 40], { n: 42 }]);
      await assert.rejects(
        sdk.runTransaction(
          db,
          addTwo(() => true),
          { maxAttempts: 2 },
        ),
        {
          code: "failed-precondition",
          message: /the stored version \(\d+\) does not match the required base version \(\d+\)/,
        },
      );
      assert.deepEqual(seen, [0, 40, 42, 82]);
    });

    test("each kind of denial is permission-denied, and applies nothing", async (t) => {
      const db = (await newProject(t, { rules: "match /open/{id} { allow read, write; }" })).client(sdk);
      const [open, shut] = [doc(db, "open/a"), doc(db, "shut/a")];
      let runs = 0;
      for (const attempt of [
        () => getDoc(shut),
        () => getDocs(shut.parent),
        () => setDoc(shut, {}),
        () => sdk.deleteDoc(shut),
        () => sdk.writeBatch(db).set(open, {}).set(shut, {}).commit(),
        () => sdk.runTransaction(db, async (transaction) => (runs++, transaction.set(open, {}).set(shut, {}))),
      ]) {
        await assert.rejects(attempt, { code: "permission-denied", message: /Missing or insufficient permissions\./ });
      }
      assert.deepEqual([runs, await read(open)], [1, undefined]);
    });
  });
}

const listen = (target, options = {}) => watch((...callbacks) => full.onSnapshot(target, options, ...callbacks));

test("a document's listener hears that it is missing, then each change", async (t) => {
  const project = await newProject(t);
  const seen = listen(full.doc(project.client(full), "c/a"));
  const first = await seen.next();
  assert.deepEqual([first.exists(), first.metadata.fromCache], [false, false]);
  for (const n of [1, 2, null]) {
    await project.put({ "c/a": n });
    assert.equal((await seen.next()).get("n") ?? null, n);
  }
});

test("a client's own write is seen as pending, then as stored", async (t) => {
  const all = full.collection((await newProject(t)).client(full), "c");
  const seen = listen(all, { includeMetadataChanges: true });
  const next = () => seen.next().then(({ size, metadata }) => [size, metadata.hasPendingWrites, metadata.fromCache]);
  assert.deepEqual(await next(), [0, false, false]);
  await full.addDoc(all, {});
  assert.deepEqual(await next(), [1, true, false]);
  assert.deepEqual(await next(), [1, false, false]);
});

test("a listener catches up, and a waiting write is sent, after the connection drops", async (t) => {
  const project = await newProject(t);
  const proxy = await startProxy(t, project.host);
  await project.put({ "c/kept": 1, "c/changed": 1, "c/deleted": 1, "c/left": 1 });
  const db = project.client(full, { host: proxy.host });
  const seen = listen(full.query(full.collection(db, "c"), full.where("n", ">", 0)));
  assert.equal((await seen.next()).size, 4);

  proxy.drop();
  await project.put({ "c/changed": 2, "c/deleted": null, "c/left": 0, "c/new": 1 });
  const waiting = full.setDoc(full.doc(db, "other/a"), {});
  proxy.restore();
  assert.deepEqual(changes(await seen.next()).sort(), [
    "added new",
    "modified changed",
    "removed deleted",
    "removed left",
  ]);
  await waiting;
  assert.equal((await project.rest("GET", "/other/a")).status, 200);
});
