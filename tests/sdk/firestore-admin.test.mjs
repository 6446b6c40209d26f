// The Admin SDK's documents and queries, over gRPC and over REST.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { describe, test } from "node:test";
import { cert } from "firebase-admin/app";
import { AggregateField, FieldPath, FieldValue, Filter, GeoPoint, Timestamp } from "firebase-admin/firestore";
import { DENY_ALL, changes, ids, newProject, range, seed, watch } from "./support/firestore.mjs";

const CITIES = {
  "cities/a": { size: 1, rank: 5, tags: ["x"], land: "se" },
  "cities/b": { size: 2, rank: 4, tags: ["x", "y"], land: "no" },
  "cities/c": { size: 3, rank: 3, tags: ["z"], land: "se" },
  "cities/d": { size: 3, rank: 1, tags: [], land: null },
  "cities/e": { size: 4.5 },
};

// Over REST the SDK does not start without a key, and sends a token signed with it in place of `owner`.
const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});
const keyOf = ({ id }) => cert({ projectId: id, clientEmail: `tests@${id}.iam.gserviceaccount.com`, privateKey });

for (const preferRest of [false, true]) {
  async function open(t, documents = {}) {
    const project = await newProject(t, { rules: DENY_ALL });
    const db = project.admin({ preferRest, credential: keyOf(project) });
    await seed(db, documents);
    return db;
  }

  describe(preferRest ? "REST" : "gRPC", () => {
    test("every type of value comes back, and timestamps keep microseconds", async (t) => {
      const db = await open(t);
      const plain = { none: null, yes: true, int: -7, real: 0.1, nan: NaN, low: -Infinity, text: "é😀\0" };
      const data = { ...plain, bytes: Buffer.of(0, 255), place: new GeoPoint(1.5, -2), list: [1, { a: [] }], map: {} };
      const [ref, vector] = [db.doc("values/a"), FieldValue.vector([1, 2.5])];
      await ref.set({ ...data, ref, vector, time: new Timestamp(-1, 123_456_789) });
      const { ref: stored, ...rest } = (await ref.get()).data();
      assert.deepEqual(rest, { ...data, vector, time: new Timestamp(-1, 123_456_000) });
      assert.equal(stored.path, "values/a");
    });

    test("masks and transforms change only what they name", async (t) => {
      const db = await open(t, { "notes/a": { a: { b: 1, c: 3 }, n: 1, tags: ["x"], old: 1 } });
      const ref = db.doc("notes/a");
      await ref.update({ "a.b": 2, n: FieldValue.increment(0.5), old: FieldValue.delete() });
      await ref.set({ "a.b": "dot", tags: FieldValue.arrayUnion("x", "y") }, { merge: true });
      assert.deepEqual((await ref.get()).data(), { a: { b: 2, c: 3 }, "a.b": "dot", n: 1.5, tags: ["x", "y"] });
      const [masked, missing] = await db.getAll(ref, db.doc("notes/b"), { fieldMask: [new FieldPath("a.b"), "a.c"] });
      assert.deepEqual([masked.data(), missing.exists], [{ "a.b": "dot", a: { c: 3 } }, false]);
    });

    test("a failed precondition undoes its whole batch", async (t) => {
      const db = await open(t, { "notes/a": { n: 1 } });
      const [a, b] = [db.doc("notes/a"), db.doc("notes/b")];
      const { updateTime } = await a.get();
      assert.deepEqual((await a.set({ n: 1 })).writeTime, updateTime, "a write that changes nothing keeps the time");
      await a.update({ n: 2 }, { lastUpdateTime: updateTime });
      await assert.rejects(a.delete({ lastUpdateTime: updateTime }), /does not match the required base version/);
      const future = Timestamp.fromMillis(Date.now() + 3_600_000);
      await assert.rejects(a.delete({ lastUpdateTime: future }), { code: 3, message: /future/ });
      await assert.rejects(b.update({ n: 1 }), /No document to update: projects\/.*\/notes\/b/);
      await assert.rejects(db.batch().set(b, {}).create(a, {}).commit(), /Document already exists/);
      assert.equal((await b.get()).exists, false);
    });

    test("filters, orders, cursors, offsets and projections", async (t) => {
      const cities = (await open(t, CITIES)).collection("cities");
      const [bySize, c] = [cities.orderBy("size"), await cities.doc("c").get()];
      const cases = [
        [cities.where("size", "==", 3), "c d"],
        [cities.where("size", "<", 3), "a b"],
        [cities.where("size", ">", 3), "e"],
        [cities.where("rank", "<=", 4), "d c b"],
        [cities.where("land", "!=", "se"), "b"],
        [cities.where("land", "==", null), "d"],
        [cities.where("size", "in", [4.5, 1]), "a e"],
        [cities.where("rank", "not-in", [3, 4]), "d a"],
        [cities.where("tags", "array-contains", "x"), "a b"],
        [cities.where("tags", "array-contains-any", ["y", "z"]), "b c"],
        [cities.where(FieldPath.documentId(), ">=", "d"), "d e"],
        [cities.where(Filter.or(Filter.where("land", "==", "se"), Filter.where("size", "==", 3))), "a c d"],
        [cities.where("size", ">", 1).where("rank", ">", 1), "c b"],
        [cities.orderBy("size", "desc"), "e d c b a"],
        [bySize.startAt(2).endBefore(4.5), "b c d"],
        [bySize.startAfter(c), "d e"],
        [bySize.endAt(c), "a b c"],
        [bySize.offset(1).limit(2), "b c"],
        [bySize.limitToLast(2), "d e"],
      ];
      const found = await Promise.all(cases.map(async ([query]) => ids(await query.get())));
      assert.deepEqual(
        found,
        range(cases.length, (index) => cases[index][1]),
      );
      assert.deepEqual((await cities.select("rank").limit(1).get()).docs[0].data(), { rank: 5 });
      assert.deepEqual((await cities.select().limit(1).get()).docs[0].data(), {});
    });

    test("mixed types sort as in production, and strings by their UTF-8", async (t) => {
      const db = await open(t);
      const scalars = [
        null,
        false,
        true,
        NaN,
        -Infinity,
        -1,
        0.5,
        1,
        new Timestamp(0, 0),
        "",
        "Z",
        "a",
        "\uFFFD",
        "😀",
      ];
      const others = [Buffer.of(0), db.doc("a/b"), new GeoPoint(0, 0), [], [9], FieldValue.vector([1]), {}, { a: 1 }];
      const sorted = [...scalars, ...others].map((v, index) => [`mixed/${99 - index}`, { v }]);
      await seed(db, Object.fromEntries(sorted));
      assert.equal(ids(await db.collection("mixed").orderBy("v").get()), range(sorted.length, (n) => 99 - n).join(" "));
    });

    test("count, sum and average", async (t) => {
      const cities = (await open(t, CITIES)).collection("cities");
      const all = { n: AggregateField.count(), sum: AggregateField.sum("size"), mean: AggregateField.average("size") };
      assert.deepEqual((await cities.aggregate(all).get()).data(), { n: 5, sum: 13.5, mean: 2.7 });
      assert.deepEqual((await cities.where("size", ">", 9).aggregate(all).get()).data(), { n: 0, sum: 0, mean: null });
      assert.equal((await cities.offset(3).limit(4).count().get()).data().count, 2);
    });

    test("findNearest by each measure, with a threshold and a distance field", async (t) => {
      const vectors = Object.entries({ a: [1, 1], b: [9, 0], c: [2, 0.5], short: [1] });
      const db = await open(t, Object.fromEntries(vectors.map(([id, v]) => [`v/${id}`, { v: FieldValue.vector(v) }])));
      const nearest = (options) =>
        db
          .collection("v")
          .findNearest({ vectorField: "v", queryVector: [1, 0], limit: 5, ...options })
          .get();
      assert.equal(ids(await nearest({ distanceMeasure: "EUCLIDEAN" })), "a c b");
      assert.equal(ids(await nearest({ distanceMeasure: "COSINE", limit: 2 })), "b c");
      const near = await nearest({ distanceMeasure: "DOT_PRODUCT", distanceThreshold: 2, distanceResultField: "d" });
      assert.deepEqual([ids(near), near.docs[0].get("d")], ["b c", 9]);
    });

    test("a collection group's partitions cover it once", async (t) => {
      const db = await open(t, Object.fromEntries(range(600, (n) => [`shops/${n % 7}/items/${n}`, {}])));
      const group = db.collectionGroup("items");
      const parts = await Array.fromAsync(group.getPartitions(3), async (part) => ids(await part.toQuery().get()));
      assert.equal(parts.length, 3);
      assert.equal(parts.join(" "), ids(await group.get()));
      assert.equal((await group.count().get()).data().count, 600);
    });

    test("explain gives the plan, and with analyze the work done", async (t) => {
      const query = (await open(t, CITIES)).collection("cities").where("size", ">=", 3);
      const planned = await query.explain();
      const index = { query_scope: "Collection", properties: "(size ASC, __name__ ASC)" };
      assert.deepEqual([planned.metrics.planSummary.indexesUsed, planned.snapshot], [[index], null]);
      const { metrics, snapshot } = await query.explain({ analyze: true });
      const { resultsReturned, readOperations, debugStats } = metrics.executionStats;
      assert.deepEqual([ids(snapshot), resultsReturned, readOperations], ["c d e", 3, 3]);
      assert.deepEqual([debugStats.documents_scanned, debugStats.index_entries_scanned], ["3", "3"]);
      assert.equal((await query.count().explain({ analyze: true })).metrics.executionStats.readOperations, 1);
      const nearest = { vectorField: "v", queryVector: [1, 2], limit: 1, distanceMeasure: "COSINE" };
      const search = await query.firestore
        .collection("cities")
        .where("land", "==", "se")
        .findNearest(nearest)
        .explain();
      assert.equal(search.metrics.planSummary.indexesUsed[0].properties, "(land ASC, __name__ ASC, v VECTOR<2>)");
    });

    test("a bulk writer's writes succeed and fail on their own", async (t) => {
      const db = await open(t, { "notes/a": {} });
      const writer = db.bulkWriter();
      const writes = Promise.allSettled(["a", "b"].map((id) => writer.create(db.doc(`notes/${id}`), {})));
      await writer.close();
      assert.deepEqual(
        (await writes).map((write) => write.reason?.code),
        [6, undefined],
      );
      assert.equal(ids(await db.collection("notes").get()), "a b");
    });

    test("listing finds missing parents, and a recursive delete spares siblings", async (t) => {
      const db = await open(t, { "a/real": {}, "a/ghost/b/1": {}, "a/ghost/c/1/d/1": {}, "ab/1": {} });
      const listed = async (refs) => (await refs).map((ref) => ref.id);
      assert.deepEqual(await listed(db.collection("a").listDocuments()), ["ghost", "real"]);
      assert.deepEqual(await listed(db.doc("a/ghost").listCollections()), ["b", "c"]);
      await db.recursiveDelete(db.collection("a"));
      assert.deepEqual(await listed(db.listCollections()), ["ab"]);
    });

    test("a read-only transaction reads a past time", async (t) => {
      const db = await open(t);
      const { writeTime: readTime } = await db.doc("notes/a").set({ n: 1 });
      await seed(db, { "notes/a": { n: 2 }, "notes/b": {} });
      const read = (past) => Promise.all([past.get(db.doc("notes/a")), past.get(db.collection("notes"))]);
      const [a, all] = await db.runTransaction(read, { readOnly: true, readTime });
      assert.deepEqual([a.data(), ids(all)], [{ n: 1 }, "a"]);
    });

    test("a transaction commits, and one that throws leaves nothing", async (t) => {
      const db = await open(t, { "notes/a": { n: 1 } });
      const ref = db.doc("notes/a");
      const double = async (transaction) => transaction.update(ref, { n: (await transaction.get(ref)).get("n") * 2 });
      const failing = (transaction) => double(transaction).then(() => Promise.reject(new Error("changed my mind")));
      await assert.rejects(db.runTransaction(failing), /changed my mind/);
      await db.runTransaction(double);
      assert.equal((await ref.get()).get("n"), 2);
    });

    test("a listener with a limit refills it", async (t) => {
      const cities = (await open(t, CITIES)).collection("cities");
      const seen = watch((...callbacks) =>
        cities
          .orderBy("size")
          .limit(2)
          .onSnapshot(...callbacks),
      );
      try {
        assert.deepEqual(changes(await seen.next()), ["added a", "added b"]);
        await cities.doc("a").delete();
        assert.deepEqual(changes(await seen.next()), ["removed a", "added c"]);
      } finally {
        seen.stop();
      }
    });
  });
}

test("each project and each named database has its own data", async (t) => {
  const [one, other] = [await newProject(t), await newProject(t)];
  const databases = [one.admin({ databaseId: "ledger" }), one.admin(), other.admin({ databaseId: "ledger" })];
  await databases[0].doc("notes/a").set({});
  const found = await Promise.all(databases.map(async (db) => (await db.doc("notes/a").get()).exists));
  assert.deepEqual(found, [true, false, false]);
});
