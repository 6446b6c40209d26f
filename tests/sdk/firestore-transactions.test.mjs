// Server transactions, which lock.

import assert from "node:assert/strict";
import { test } from "node:test";
import { newProject, range, seed } from "./support/firestore.mjs";

/** Each caller waits until `count` have arrived. Later ones pass at once. */
function barrier(count) {
  const { promise, resolve } = Promise.withResolvers();
  return () => {
    if (--count === 0) resolve();
    return promise;
  };
}

/** Resolves with the result of `body` and the number of times that it ran. */
async function counted(db, body) {
  let attempts = 0;
  const result = await db.runTransaction((transaction) => (attempts++, body(transaction)));
  return { result, attempts };
}

test("25 transactions that increment one document need at most one retry each", async (t) => {
  const db = (await newProject(t)).admin();
  const [ref, allHaveRead] = [db.doc("counters/a"), barrier(25)];
  await ref.set({ n: 0 });
  async function increment(transaction) {
    const n = (await transaction.get(ref)).get("n");
    await allHaveRead();
    transaction.update(ref, { n: n + 1 });
  }
  const runs = await Promise.all(range(25, () => counted(db, increment)));
  assert.equal((await ref.get()).get("n"), 25);
  assert.deepEqual(runs.map((run) => run.attempts).sort(), [1, ...range(24, () => 2)]);
});

for (const [kind, isTaken] of Object.entries({
  "an absent document": async (transaction, seat) => (await transaction.get(seat)).exists,
  "an empty query": async (transaction, seat) => !(await transaction.get(seat.parent)).empty,
})) {
  test(`of two transactions that read ${kind} and then create, one wins and one finds it taken`, async (t) => {
    const db = (await newProject(t)).admin();
    const [seat, bothHaveRead] = [db.doc("seats/14C"), barrier(2)];
    async function book(transaction) {
      if (await isTaken(transaction, seat)) return "taken";
      await bothHaveRead();
      transaction.create(seat, {});
      return "booked";
    }
    const runs = await Promise.all([counted(db, book), counted(db, book)]);
    assert.deepEqual(runs.map((run) => `${run.result} ${run.attempts}`).sort(), ["booked 1", "taken 2"]);
  });
}

test("a deadlock is broken in favour of the older transaction", async (t) => {
  const db = (await newProject(t)).admin();
  await seed(db, { "accounts/a": { n: 1 }, "accounts/b": { n: 10 } });
  const [olderHasRead, bothHaveRead] = [barrier(2), barrier(2)];
  const copy = (from, to, afterRead) => async (transaction) => {
    const n = (await transaction.get(db.doc(from))).get("n");
    afterRead?.();
    await bothHaveRead();
    transaction.set(db.doc(to), { n: n + 1 });
    return n;
  };
  const older = counted(db, copy("accounts/a", "accounts/b", olderHasRead));
  await olderHasRead();
  const younger = counted(db, copy("accounts/b", "accounts/a"));
  assert.deepEqual(await Promise.all([older, younger]), [
    { result: 1, attempts: 1 },
    { result: 2, attempts: 2 },
  ]);
});

test("a plain write waits for a transaction's lock, and a plain read does not", async (t) => {
  const db = (await newProject(t)).admin();
  const ref = db.doc("notes/a");
  await ref.set({ by: "first" });
  let write;
  const { attempts } = await counted(db, async (transaction) => {
    await transaction.get(ref);
    write = ref.set({ by: "plain write" });
    assert.equal((await ref.get()).get("by"), "first");
    transaction.set(ref, { by: "transaction" });
  });
  await write;
  assert.deepEqual([attempts, (await ref.get()).get("by")], [1, "plain write"]);
});

test("a read-only transaction keeps its snapshot and locks nothing", async (t) => {
  const db = (await newProject(t)).admin();
  const ref = db.doc("notes/a");
  await ref.set({ n: 1 });
  async function readAroundWrite(transaction) {
    await transaction.get(ref);
    await ref.set({ n: 2 });
    return (await transaction.get(ref)).get("n");
  }
  assert.equal(await db.runTransaction(readAroundWrite, { readOnly: true }), 1);
});
