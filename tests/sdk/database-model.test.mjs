// The Database's data model and limits. REST shows what the server holds, with no SDK to tidy it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { newNamespace } from "./support/database.mjs";

const MIB = 1 << 20;

test("a value reads back in its normal form", async (t) => {
  const db = await newNamespace(t);
  for (const [written, read] of [
    ['{"b":1,"10":1,"A":1,"9":1,"-1":1,"2147483648":1}', '{"-1":1,"9":1,"10":1,"2147483648":1,"A":1,"b":1}'],
    ['{"\uFFFD":1,"😀":1}', '{"😀":1,"\uFFFD":1}'],
    ['{"0":"a","1":"b"}', '["a","b"]'],
    ['["a",null,"c"]', '["a",null,"c"]'],
    ['[null,null,null,null,"e"]', '{"4":"e"}'],
    ['{"0":"a","01":"b"}', '{"0":"a","01":"b"}'],
    ['{"a":{},"b":[],"c":{"d":null},"e":0,"f":"","g":false}', '{"e":0,"f":"","g":false}'],
    ['{"a":{".priority":1}}', "null"],
    ["[1.0,1e3,-0,0.1,9007199254740993]", "[1,1000,0,0.1,9007199254740992]"],
  ]) {
    await db.rest("PUT", "value", { text: written });
    assert.equal((await db.rest("GET", "value")).text, read);
  }
  const extremes = [Number.MAX_VALUE, Number.MIN_VALUE, 1e21, 1e20, 0.1 + 0.2, 2.2250738585072014e-308, 123456.78901234567];
  await db.put("value", extremes);
  assert.deepEqual(await db.get("value"), extremes);
});

test("a child replaces a leaf, and a parent goes with its last child", async (t) => {
  const db = await newNamespace(t, { data: { a: 1 } });
  await db.put("a/b", null);
  assert.equal(await db.get("a"), 1);
  await db.put("a/b/c", 2);
  assert.deepEqual(await db.get("a"), { b: { c: 2 } });
  await db.put("a/b/c", null);
  assert.equal(await db.get(""), null);
});

test("a priority survives an update, goes with a set, and needs a node", async (t) => {
  const db = await newNamespace(t, { data: { a: { b: 1, ".priority": 7 } } });
  const exported = () => db.get("", { format: "export" });
  await db.rest("PATCH", "a", { body: { b: null, c: 2 } });
  await db.put("a/c/.priority", "high");
  await db.put("none/.priority", 1);
  assert.deepEqual(await exported(), { a: { ".priority": 7, c: { ".value": 2, ".priority": "high" } } });
  assert.deepEqual([await db.get("a"), await db.get("a/.priority")], [{ c: 2 }, 7]);
  await db.put("a", { c: 2 });
  assert.deepEqual(await exported(), { a: { c: 2 } });
});

test("server values resolve against the data before the write", async (t) => {
  const db = await newNamespace(t, { data: { n: 5, text: "x" } });
  const [now, add] = [{ ".sv": "timestamp" }, { ".sv": { increment: 1.5 } }];
  const before = Date.now();
  await db.put("", { n: add, text: add, missing: add, at: now, again: now });
  const { at, again, ...sums } = await db.get("");
  assert.deepEqual(sums, { n: 6.5, text: 1.5, missing: 1.5 });
  assert.ok(at === again && at >= before && at <= Date.now());
});

test("depth, keys and strings are accepted at their limit and refused past it", async (t) => {
  const db = await newNamespace(t);
  const nested = (depth) => (depth ? { a: nested(depth - 1) } : 1);
  for (const [limit, write, cause] of [
    [32, (depth) => ["a/".repeat(depth), 1], /maximum depth/],
    [32, (depth) => ["a/a", nested(depth - 2)], /maximum depth/],
    [768, (size) => ["k".repeat(size), 1], /768 bytes/],
    [384, (size) => ["", { ["é".repeat(size)]: 1 }], /768 bytes/],
    [10 * MIB, (size) => ["", "s".repeat(size)], /string is longer/],
  ]) {
    const put = ([path, body]) => db.rest("PUT", path, { body, query: { print: "silent" } });
    assert.equal((await put(write(limit))).status, 204);
    assert.match((await put(write(limit + 1))).body.error, cause);
  }
  await db.put("", null);
});

test("a write over 16 MiB is refused from an SDK, which carries on, and accepted over REST", async (t) => {
  const db = await newNamespace(t);
  const [root, half] = [db.admin().ref(), "s".repeat(8 * MIB)];
  await assert.rejects(root.set([half, half]), { code: "WRITE_TOO_BIG" });
  await root.set("small");
  assert.equal((await db.rest("PUT", "", { body: [half, half], query: { print: "silent" } })).status, 204);
  await db.put("", null);
});

test("a REST write over 256 MiB is refused", async (t) => {
  const db = await newNamespace(t);
  const { body } = await db.rest("PUT", "", { text: Buffer.alloc(256 * MIB + 1, " ") });
  assert.match(body.error, /exceeds the maximum size/);
});
