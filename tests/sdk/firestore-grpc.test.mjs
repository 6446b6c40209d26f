// The gRPC methods that no Node SDK calls, and the messages of the two streams.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "./support/firestore-grpc.mjs";
import { Inbox, newProject } from "./support/firestore.mjs";
import { startProxy } from "./support/proxy.mjs";

const structuredQuery = { from: [{ collectionId: "c" }] };
const idOf = (name) => name.split("/").at(-1);

function receive(stream) {
  const inbox = new Inbox();
  stream.on("data", inbox.push).on("error", inbox.push);
  return inbox;
}

function summary({ targetChange, documentChange, documentDelete, filter }) {
  if (documentChange) return `change ${idOf(documentChange.document.name)}`;
  if (documentDelete) return `delete ${idOf(documentDelete.document)}`;
  return filter ? `count ${filter.count ?? 0}` : (targetChange.targetChangeType ?? "NO_CHANGE");
}

/** Listens to the collection `c`, unless `target` says otherwise. */
function listen(t, project, { host = project.host, ...target } = {}) {
  const stream = connect(t, host).open("Listen");
  const inbox = receive(stream);
  const send = (request) => stream.write({ database: project.database, ...request });
  const query = target.documents ? undefined : { parent: project.root, structuredQuery };
  send({ addTarget: { targetId: 1, query, ...target } });

  /** The messages up to the next consistent point, with its token and time. */
  async function snapshot() {
    for (const heard = []; ;) {
      const reply = await inbox.next();
      if (summary(reply) === "NO_CHANGE") return { heard, ...reply.targetChange };
      heard.push(summary(reply));
    }
  }
  return { inbox, send, snapshot };
}

test("one document is created, updated, read and deleted", async (t) => {
  const { root: parent, host } = await newProject(t);
  const { call } = connect(t, host);
  const { name } = await call("CreateDocument", { parent, collectionId: "c", document: {} });
  await call("UpdateDocument", { document: { name, fields: { a: { stringValue: "é" } } } });
  assert.equal((await call("GetDocument", { name })).fields.a.stringValue, "é");
  await call("DeleteDocument", { name });
  await assert.rejects(call("GetDocument", { name }), { code: 5 });
});

test("a transaction is begun, read in and rolled back", async (t) => {
  const { root: parent, database, host } = await newProject(t);
  const { call, open } = connect(t, host);
  const { transaction } = await call("BeginTransaction", { database });
  const [reply, ...more] = await open("RunQuery", { parent, structuredQuery, transaction }).toArray();
  assert.deepEqual([reply.document, Boolean(reply.readTime), more], [undefined, true, []]);
  await call("Rollback", { database, transaction });
  await assert.rejects(call("Commit", { database, transaction }), /expired or is no longer valid/);
  await assert.rejects(open("ExecutePipeline", { database }).toArray(), { code: 12, message: /Enterprise/ });
});

test("a refused query sends headers first, or Node's server SDK would retry it for seconds", async (t) => {
  const { root: parent, host } = await newProject(t);
  const stream = connect(t, host).open("RunQuery", { parent, structuredQuery: { ...structuredQuery, offset: -1 } });
  const inbox = receive(stream);
  stream.on("metadata", () => inbox.push("headers"));
  assert.equal(await inbox.next(), "headers");
  await assert.rejects(inbox.next(), { code: 3 });
});

test("the write stream answers in order, and ends at a write that fails", async (t) => {
  const { root, database, host } = await newProject(t);
  const stream = connect(t, host).open("Write");
  const inbox = receive(stream);
  stream.write({ database });
  const { streamToken } = await inbox.next();
  const fieldTransforms = [{ fieldPath: "n", increment: { integerValue: 1 } }];
  const increment = { transform: { document: `${root}/c/a`, fieldTransforms } };
  const impossible = { delete: `${root}/c/b`, currentDocument: { exists: true } };
  for (const write of [increment, increment, impossible]) stream.write({ streamToken, writes: [write] });
  for (const n of ["1", "2"]) assert.equal((await inbox.next()).writeResults[0].transformResults[0].integerValue, n);
  await assert.rejects(inbox.next(), { code: 5 });
});

test("a target gets its results, then each commit whole, until it is removed", async (t) => {
  const project = await newProject(t);
  await project.put({ "c/a": 1 });
  const { snapshot, send, inbox } = listen(t, project);
  assert.deepEqual((await snapshot()).heard, ["ADD", "change a", "CURRENT"]);
  await project.put({ "c/a": null, "c/b": 1, "other/a": 1 });
  assert.deepEqual((await snapshot()).heard.sort(), ["change b", "delete a"]);
  send({ removeTarget: 1 });
  assert.equal(summary(await inbox.next()), "REMOVE");
});

for (const point of ["resumeToken", "readTime"]) {
  test(`after a dropped connection, a ${point} brings only what was missed and an existence filter`, async (t) => {
    const project = await newProject(t);
    const proxy = await startProxy(t, project.host);
    await project.put({ "c/kept": 1, "c/changed": 1, "c/deleted": 1 });
    const first = listen(t, project, { host: proxy.host });
    const seen = await first.snapshot();
    proxy.drop();
    await assert.rejects(first.inbox.next(), { code: 14 });
    await project.put({ "c/changed": 2, "c/deleted": null, "c/new": 1 });
    proxy.restore();

    const { heard } = await listen(t, project, { host: proxy.host, [point]: seen[point] }).snapshot();
    assert.deepEqual(heard.splice(1, 3).sort(), ["change changed", "change new", "delete deleted"]);
    assert.deepEqual(heard, ["ADD", "count 3", "CURRENT"]);
  });
}

test("a token that this run never gave resets the target", async (t) => {
  const project = await newProject(t);
  await project.put({ "c/a": 1 });
  for (const resumeToken of [Buffer.from("from production"), Buffer.alloc(8, 0x7f), Buffer.alloc(8, 0)]) {
    const { heard } = await listen(t, project, { resumeToken }).snapshot();
    assert.deepEqual(heard, ["ADD", "RESET", "change a", "CURRENT"]);
  }
});

test("a bad target is removed with its cause, and the stream lives", async (t) => {
  const project = await newProject(t);
  const { inbox, send, snapshot } = listen(t, project, { documents: { documents: [`${project.root}/c`] } });
  const { targetChangeType, targetIds, cause } = (await inbox.next()).targetChange;
  assert.deepEqual([targetChangeType, targetIds, cause.code], ["REMOVE", [1], 3]);
  send({ addTarget: { targetId: 2, once: true, documents: { documents: [`${project.root}/c/a`] } } });
  assert.deepEqual((await snapshot()).heard, ["ADD", "delete a", "CURRENT"]);
  assert.equal(summary(await inbox.next()), "REMOVE");
});
