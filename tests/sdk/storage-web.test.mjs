// Firebase's Storage protocol, through the web SDK under Node.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { assertBytes, bytesOf, download, newBucket } from "./support/storage.mjs";
import * as sdk from "firebase/storage";

const { deleteObject, getBytes, getDownloadURL, getMetadata, ref, updateMetadata, uploadBytes, uploadString } = sdk;

const NOT_FOUND = { name: "FirebaseError", code: "storage/object-not-found" };
const LARGE = bytesOf(1_000_000);
const paths = (refs) => refs.map((item) => item.fullPath);

test("an upload comes back with its metadata, to both SDKs", async (t) => {
  const { web, admin, name } = newBucket(t);
  const [file, bytes] = [ref(web, "a/octet.bin"), bytesOf(128)];
  const { metadata } = await uploadBytes(file, bytes);
  assert.deepEqual(await getMetadata(file), metadata);
  const { contentType, size, fullPath, bucket, metageneration, md5Hash, generation } = metadata;
  assert.deepEqual(
    [contentType, size, fullPath, bucket, metageneration, md5Hash],
    ["application/octet-stream", 128, "a/octet.bin", name, "1", createHash("md5").update(bytes).digest("base64")],
  );
  assert.match(generation, /^\d{16}$/);
  assertBytes(await getBytes(file), bytes);
  assertBytes(await getBytes(file, 10), bytes.subarray(0, 10));
  assertBytes((await admin.file("a/octet.bin").download())[0], bytes);
});

test("a string is uploaded in each format", async (t) => {
  const file = ref(newBucket(t).web, "a");
  const forms = { raw: "hello", base64: "aGVsbG8=", base64url: "aGVsbG8", data_url: "data:text/plain,hello" };
  for (const [format, text] of Object.entries(forms)) {
    await uploadString(file, text, format);
    assert.equal(String((await download(await getDownloadURL(file))).body), "hello");
  }
});

test("a resumable upload reports progress, pauses and resumes", async (t) => {
  const file = ref(newBucket(t).web, "large");
  const task = sdk.uploadBytesResumable(file, LARGE, { contentType: "video/mp4" });
  const paused = Promise.withResolvers();
  const stop = task.on("state_changed", ({ state, bytesTransferred }) => {
    if (state === "paused") paused.resolve(bytesTransferred);
    else if (bytesTransferred > 0) task.pause();
  });
  const sent = await paused.promise;
  stop();
  assert.ok(sent > 0 && sent < LARGE.length, `${sent}`);
  await assert.rejects(getMetadata(file), NOT_FOUND);
  task.resume();
  assert.equal((await task).metadata.contentType, "video/mp4");
  assertBytes(await getBytes(file), LARGE);
});

test("a cancelled upload leaves the old object", async (t) => {
  const file = ref(newBucket(t).web, "a");
  await uploadString(file, "old");
  const task = sdk.uploadBytesResumable(file, LARGE);
  task.on("state_changed", ({ bytesTransferred }) => bytesTransferred > 0 && task.cancel());
  await assert.rejects(task, { code: "storage/canceled" });
  assertBytes(await getBytes(file), Buffer.from("old"));
});

test("a name with a narrow no-break space downloads, with a valid Content-Disposition", async (t) => {
  const [file, bytes] = [ref(newBucket(t).web, "pics/at 9.05\u202fAM.png"), bytesOf(300)];
  await uploadBytes(file, bytes);
  const { status, body, headers } = await download(await getDownloadURL(file));
  assert.equal(status, 200);
  assertBytes(body, bytes);
  const [, encoded] = /^inline; filename\*=utf-8''([\w.%-]+)$/i.exec(headers.get("content-disposition"));
  assert.equal(decodeURIComponent(encoded), "at 9.05\u202fAM.png");
});

test("no metadata is invented, a change is counted, and null removes a field", async (t) => {
  const file = ref(newBucket(t).web, "a");
  const { metadata } = await uploadString(file, "text");
  assert.deepEqual([metadata.cacheControl, metadata.customMetadata], [undefined, undefined]);
  const set = await updateMetadata(file, { contentLanguage: "fr", customMetadata: { by: "ada" } });
  assert.deepEqual([set.contentLanguage, set.customMetadata, set.metageneration], ["fr", { by: "ada" }, "2"]);
  await updateMetadata(file, { contentLanguage: null });
  const { contentLanguage, cacheControl, customMetadata, generation } = await getMetadata(file);
  assert.deepEqual(
    [contentLanguage, cacheControl, customMetadata, generation],
    [undefined, undefined, { by: "ada" }, metadata.generation],
  );
});

test("a listing has a folder's items and its subfolders, in pages", async (t) => {
  const { web } = newBucket(t);
  const all = ["in/a.bin", "in/b.bin", "in/c.bin", "in/sub/d.bin", "out"];
  await Promise.all(all.map((path) => uploadString(ref(web, path), path)));
  const { items, prefixes } = await sdk.listAll(ref(web, "in"));
  assert.deepEqual([paths(items), paths(prefixes)], [all.slice(0, 3), ["in/sub"]]);
  const first = await sdk.list(ref(web, "in"), { maxResults: 2 });
  const second = await sdk.list(ref(web, "in"), { maxResults: 2, pageToken: first.nextPageToken });
  assert.deepEqual(
    [paths(first.items), paths(second.items), paths(second.prefixes), second.nextPageToken],
    [all.slice(0, 2), ["in/c.bin"], ["in/sub"], undefined],
  );
});

test("a deleted object is not found by any call", async (t) => {
  const file = ref(newBucket(t).web, "a");
  await uploadString(file, "text");
  const url = await getDownloadURL(file);
  await deleteObject(file);
  for (const call of [deleteObject, getDownloadURL, getMetadata, getBytes]) await assert.rejects(call(file), NOT_FOUND);
  assert.equal((await download(url)).status, 404);
});

test("an Admin SDK upload gets a download URL, which takes ranges and also works in production's form", async (t) => {
  const { web, admin } = newBucket(t);
  await admin.file("digits").save("0123456789");
  const url = await getDownloadURL(ref(web, "digits"));
  assert.equal(await getDownloadURL(ref(web, url)), url);
  const { status, body, headers } = await download(url, { range: "bytes=2-4" });
  assert.deepEqual([status, String(body), headers.get("content-range")], [206, "234", "bytes 2-4/10"]);
  const production = url.replace(new URL(url).origin, "https://firebasestorage.googleapis.com");
  assert.equal(String((await download(production)).body), "0123456789");
});
