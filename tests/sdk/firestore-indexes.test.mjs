// Composite indexes. These tests start their own sandboxes, for an indexes file and --strict.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as web from "firebase/firestore";
import { startSandbox } from "../browser/support/sandbox.mjs";
import { DENY_ALL, ids, newProject, range } from "./support/firestore.mjs";

const FAILED_PRECONDITION = 9;
const FILE = "firestore.indexes.json";

async function start(t, { args = ["--strict"], ...indexes } = {}) {
  const files = { "firebase.json": JSON.stringify({ firestore: { indexes: FILE } }), [FILE]: JSON.stringify(indexes) };
  const sandbox = await startSandbox(t, { files, installed: false, args: ["--only", "firestore", ...args] });
  const project = await newProject(t, { host: sandbox.hosts.firestore });
  return { sandbox, project, db: project.admin() };
}

/** Such as `index("a", "-b")`, where a minus means descending. */
function index(...fields) {
  const field = (name) => ({ fieldPath: name.replace("-", ""), order: name[0] === "-" ? "DESCENDING" : "ASCENDING" });
  return { collectionGroup: "c", queryScope: "COLLECTION", fields: fields.map(field) };
}

const refused = (query) => assert.rejects(query.get(), { code: FAILED_PRECONDITION });

test("a missing index warns once with its JSON, and the query runs", async (t) => {
  const { sandbox, project, db } = await start(t, { args: [] });
  await db.doc("c/a").set({ a: 1, b: 1 });
  const query = (a) => db.collection("c").where("a", "==", a).orderBy("b", "desc").get();
  assert.deepEqual([ids(await query(1)), ids(await query(2)), ids(await query(1))], ["a", "", "a"]);
  // The terminal keeps its order, so this denial comes after every warning.
  await project.setRules(DENY_ALL);
  await project.rest("GET", "/last/line", undefined, null);
  await sandbox.terminal.waitFor(/last\/line/);
  assert.equal(sandbox.terminal.matching(/The query requires an index/).length, 1);
  assert.deepEqual(
    sandbox.terminal.matching(/collectionGroup/).map((line) => JSON.parse(line)),
    [index("a", "-b")],
  );
});

test("under --strict a query fails until the JSON of its error is in the file", async (t) => {
  const { sandbox, db } = await start(t);
  const [c, group] = [db.collection("c"), db.collectionGroup("g")];
  const nearest = { vectorField: "v", queryVector: [1, 2], limit: 1, distanceMeasure: "COSINE" };
  const queries = [
    c.where("a", "==", 1).orderBy("b", "desc"),
    c.where("a", ">", 1).where("b", "<", 1),
    c.where("tags", "array-contains", 1).orderBy("b"),
    c.where("d", "in", [1, 2]).where("e", "!=", 1).count(),
    c.orderBy("a").orderBy("__name__", "desc"),
    c.orderBy("__name__", "desc"),
    c.findNearest(nearest),
    c.where("a", "==", 1).findNearest(nearest),
    group.where("a", "==", 1),
    group.orderBy("b", "desc"),
    group.where("tags", "array-contains", 1),
    group.where("a", "==", 1).orderBy("b"),
  ];
  const file = { indexes: [], fieldOverrides: [] };
  for (const query of queries) {
    const { code, details } = await query.get().catch((error) => error);
    assert.equal(code, FAILED_PRECONDITION);
    const [, list, entry] = /Add this to "(\w+)".*\n(.*)/.exec(details);
    file[list].push(JSON.parse(entry));
  }
  await sandbox.write(FILE, JSON.stringify(file));
  await sandbox.terminal.waitFor(/Reloaded/);
  await Promise.all(queries.map((query) => query.get()));
});

test("single-field indexes and merged indexes serve what they do in production", async (t) => {
  const { db } = await start(t, { indexes: [index("a", "-z"), index("b", "-z")] });
  const c = db.collection("c");
  const both = c.where("a", "==", 1).where("b", "==", 2);
  await c.doc("a").set({ a: 1, b: 2, z: 3, tags: [1] });
  const served = [
    both,
    both.where("tags", "array-contains", 1),
    both.orderBy("z", "desc"),
    c.where("z", ">", 0).where("z", "<", 9).orderBy("z", "desc"),
    db.collectionGroup("c"),
  ];
  for (const query of served) assert.equal(ids(await query.get()), "a");
  await refused(both.orderBy("z"));
  await refused(both.where("other", "==", 1).orderBy("z", "desc"));
  await refused(db.collectionGroup("c").where("a", "==", 1).orderBy("z", "desc"));
});

test("a field override replaces the indexes of a field and of all beneath it", async (t) => {
  const override = (fieldPath, indexes) => ({ collectionGroup: "c", fieldPath, indexes });
  const ascending = [{ order: "ASCENDING", queryScope: "COLLECTION" }];
  const { db } = await start(t, { fieldOverrides: [override("blob", []), override("blob.kept", ascending)] });
  const c = db.collection("c");
  await c.doc("a").set({ blob: { kept: 1, entries: range(40_001) } });
  await refused(c.where("blob.other", "==", 1));
  await refused(c.orderBy("blob.kept", "desc"));
  assert.equal(ids(await c.orderBy("blob.kept").select().get()), "a");
});

test("under --strict a web listener fails with failed-precondition", async (t) => {
  const c = web.collection((await start(t)).project.client(web), "c");
  const query = web.query(c, web.where("a", "==", 1), web.orderBy("b"));
  await assert.rejects(web.getDocs(query), { code: "failed-precondition", message: /requires an index/ });
});
