// The web SDK under Node. Writes come from another client, so that what a listener hears is the server's word.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deleteApp, initializeApp } from "firebase/app";
import * as sdk from "firebase/database";
import { HOST, keys, newNamespace, OPEN, snapshots } from "./support/database.mjs";
import { Inbox, range } from "./support/firestore.mjs";
import { startProxy } from "./support/proxy.mjs";

const { get, goOffline, goOnline, limitToFirst, limitToLast, onDisconnect, orderByChild, query, ref, set, update } = sdk;
// The reason follows production's words.
const DENIED = { code: "PERMISSION_DENIED", message: /^PERMISSION_DENIED: Permission denied\. .*\ndatabase\.rules\.json/ };
const CANCELLED = { code: "PERMISSION_DENIED", message: /^permission_denied at \/.*: Client doesn't have permission/ };
const BY_RANK = { ...OPEN, list: { ".indexOn": ["rank", ".value"] } };

const ranked = (ranks) => Object.fromEntries(Object.entries(ranks).map(([key, rank]) => [key, { rank, other: 0 }]));

test("a production config reaches the namespace that its URL names, as a signed-out user", async (t) => {
  const namespace = await newNamespace(t, { rules: { open: OPEN } });
  for (const domain of ["firebaseio.com", "europe-west1.firebasedatabase.app"]) {
    const app = initializeApp({ databaseURL: `https://${namespace.name}.${domain}` }, domain);
    t.after(() => deleteApp(app));
    await set(ref(sdk.getDatabase(app), "open"), domain);
    assert.equal(await namespace.get("open"), domain);
    await assert.rejects(set(ref(sdk.getDatabase(app), "shut"), 1), DENIED);
  }
});

test("get() orders by type and then by key, within every bound", async (t) => {
  const list = ranked({ h: { x: 1 }, g: "a", f: 2, e: 2, d: -1, c: true, b: false, a: null });
  const db = (await newNamespace(t, { rules: BY_RANK, data: { list } })).client();
  const rank = orderByChild("rank");
  for (const [expected, ...constraints] of [
    ["a b c d e f g h", rank],
    ["a b c", rank, limitToFirst(3)],
    ["g h", rank, limitToLast(2)],
    ["d e f", rank, sdk.startAt(-1), sdk.endAt(2)],
    ["e f", rank, sdk.startAfter(-1), sdk.endBefore("a")],
    ["f", rank, sdk.startAfter(2, "e"), limitToFirst(1)],
    ["e", rank, sdk.endBefore(2, "f"), limitToLast(1)],
    ["b", rank, sdk.equalTo(false)],
    ["a", rank, sdk.equalTo(null)],
    ["c d", sdk.orderByKey(), sdk.startAfter("b"), sdk.endAt("d")],
    ["h", sdk.orderByValue(), limitToLast(1)],
  ]) {
    assert.equal(keys(await get(query(ref(db, "list"), ...constraints))), expected);
  }
});

test("a limit with no order goes by priority", async (t) => {
  const namespace = await newNamespace(t);
  const [writer, reader] = [namespace.client(), namespace.client()];
  for (const [key, priority] of Object.entries({ a: 10, b: 5, c: 5 })) await sdk.setWithPriority(ref(writer, key), 1, priority);
  const lowest = snapshots(query(ref(reader), limitToFirst(2)));
  assert.equal(keys(await lowest.next()), "b c");
  await sdk.setPriority(ref(writer, "a"), 0);
  const moved = await lowest.next();
  assert.deepEqual([keys(moved), moved.child("a").priority], ["a b", 0]);
});

test("with no index get() fails, and a listener works", async (t) => {
  const db = (await newNamespace(t, { data: { scores: { a: 2, b: 1 } } })).client();
  const lowest = query(ref(db, "scores"), sdk.orderByValue(), limitToFirst(1));
  await assert.rejects(get(lowest), { message: 'Index not defined, add ".indexOn": ".value", for path "/scores", to the rules' });
  assert.equal(keys(await snapshots(lowest).next()), "b");
});

test("a live window takes in, moves, changes and refills", async (t) => {
  const namespace = await newNamespace(t, { rules: BY_RANK, data: { list: ranked({ a: 1, b: 2, c: 3 }) } });
  const [window, events] = [query(ref(namespace.client(), "list"), orderByChild("rank"), limitToFirst(2)), new Inbox()];
  for (const kind of ["Added", "Removed", "Moved", "Changed"]) sdk[`onChild${kind}`](window, ({ key }) => events.push(`${kind} ${key}`));
  async function hear(...expected) {
    for (const event of expected) assert.equal(await events.next(), event);
  }
  await hear("Added a", "Added b");
  await namespace.put("list/c/other", 1);
  await namespace.put("list/z/rank", 0);
  await hear("Removed b", "Added z");
  await namespace.put("list/a/rank", -1);
  await hear("Moved a", "Changed a");
  await namespace.put("list/a/other", 1);
  await hear("Changed a");
  await namespace.put("list/z", null);
  await hear("Removed z", "Added b");
});

test("racing transactions and increments lose nothing", async (t) => {
  const namespace = await newNamespace(t, { data: { count: { n: 0, tags: ["é", 1.5, { ".value": true, ".priority": 2 }] } } });
  const race = async (db) => {
    await sdk.runTransaction(ref(db, "count"), (count) => count && { ...count, n: count.n + 1 });
    await set(ref(db, "sum"), sdk.increment(2));
  };
  await Promise.all(range(5, () => race(namespace.client())));
  assert.deepEqual([await namespace.get("count/n"), await namespace.get("sum")], [5, 10]);
});

test("a denied write, update or transaction fails with production's error, and changes nothing", async (t) => {
  const namespace = await newNamespace(t, { rules: { ".read": true, open: OPEN } });
  const db = namespace.client();
  await assert.rejects(set(ref(db, "shut"), 1), DENIED);
  await assert.rejects(update(ref(db), { open: 1, shut: 1 }), DENIED);
  await assert.rejects(sdk.runTransaction(ref(db, "shut"), () => 1), { message: "permission_denied" });
  assert.equal(await namespace.get(""), null);
});

test("each rule sees the tree after the whole update", async (t) => {
  const orders = { $o: { ".write": "newData.parent().parent().child('stock/held').exists()" } };
  const namespace = await newNamespace(t, { rules: { orders, stock: OPEN } });
  const db = namespace.client();
  await assert.rejects(update(ref(db), { "orders/o1": 1 }), DENIED);
  await update(ref(db), { "orders/o1": 1, "stock/held": 1 });
  assert.deepEqual(await namespace.get(""), { orders: { o1: 1 }, stock: { held: 1 } });
});

test("listeners are cancelled when the rules change, or the data that they read", async (t) => {
  const rules = { room: { ".read": "root.child('members').child(auth.uid).exists()" } };
  const namespace = await newNamespace(t, { rules, data: { members: { ann: true, bob: true }, room: { a: 1 } } });
  const room = (uid) => ref(namespace.client({ uid }), "room");
  await assert.rejects(snapshots(room("eve")).next(), CANCELLED);
  await assert.rejects(get(room("eve")), /Permission denied/);
  const [ann, bob] = [snapshots(room("ann")), snapshots(query(room("bob"), limitToLast(1)))];
  await Promise.all([ann.next(), bob.next()]);

  await namespace.rest("PATCH", "", { body: { "members/bob": null, "room/secret": 2 } });
  await assert.rejects(bob.next(), CANCELLED);
  assert.deepEqual((await ann.next()).val(), { a: 1, secret: 2 });
  await namespace.setRules({});
  await assert.rejects(ann.next(), CANCELLED);
});

test("a dropped connection makes its onDisconnect writes, and its listeners catch up", async (t) => {
  const namespace = await newNamespace(t, { data: { ann: "online", news: 1 } });
  const proxy = await startProxy(t, HOST);
  const db = namespace.client({ host: proxy.host });
  const [connected, news] = [snapshots(ref(db, ".info/connected")), snapshots(ref(db, "news"))];
  const presence = snapshots(ref(namespace.client(), "ann"));
  await onDisconnect(ref(db, "ann")).set(sdk.serverTimestamp());
  await Promise.all([connected.next((it) => it.val()), news.next()]);
  assert.equal((await presence.next()).val(), "online");

  const before = Date.now();
  proxy.drop();
  assert.ok((await presence.next()).val() >= before);
  assert.equal((await connected.next()).val(), false);
  await namespace.put("news", 2);
  proxy.restore();
  assert.equal((await news.next()).val(), 2);
});

/** Resolves once the server has made the client's onDisconnect writes. */
async function disconnect(namespace, db) {
  await namespace.put("gone", false);
  await onDisconnect(ref(db, "gone")).set(true);
  goOffline(db);
  await snapshots(ref(namespace.client(), "gone")).next((it) => it.val());
}

test("onDisconnect sets, updates, removes and cancels, once", async (t) => {
  const old = { child: "old", kept: true };
  const namespace = await newNamespace(t, { data: { t: { set: old, update: old, remove: old, part: old, whole: old } } });
  const db = namespace.client();
  const at = (path) => onDisconnect(ref(db, `t/${path}`));
  await at("set").setWithPriority({ child: "new" }, 7);
  await at("update").update({ child: "new" });
  await at("remove").remove();
  await at("part").set({ child: "new", added: true });
  await at("part/child").cancel();
  await at("whole/child").set("new");
  await at("whole").cancel();
  await disconnect(namespace, db);
  assert.deepEqual(await namespace.get("t", { format: "export" }), {
    set: { child: "new", ".priority": 7 },
    update: { ...old, child: "new" },
    part: { ...old, added: true },
    whole: old,
  });

  goOnline(db);
  await set(ref(db, "t"), "back");
  await disconnect(namespace, db);
  assert.equal(await namespace.get("t"), "back");
});

test("the rules judge an onDisconnect write when it is registered and when it is made", async (t) => {
  const namespace = await newNamespace(t, { rules: { gone: OPEN, a: OPEN }, data: { a: "seed" } });
  const db = namespace.client();
  await assert.rejects(onDisconnect(ref(db, "b")).set(1), { code: "PERMISSION_DENIED" });
  await onDisconnect(ref(db, "a")).set(1);
  await namespace.setRules({ gone: OPEN, b: OPEN });
  await disconnect(namespace, db);
  assert.deepEqual(await namespace.get(""), { a: "seed", gone: true });
});
