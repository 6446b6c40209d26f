// Cloud Storage's JSON API, through the Admin SDK.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertBytes, bytesOf, download, newBucket, ORIGIN } from "./support/storage.mjs";
import { getDownloadURL } from "firebase-admin/storage";

const CHUNK = 256 * 1024;
const names = (files) => files.map((file) => file.name);
const textOf = async (file, options) => String((await file.download(options))[0]);

for (const [kind, options] of Object.entries({
  multipart: { resumable: false },
  resumable: { resumable: true },
  chunked: { resumable: true, chunkSize: CHUNK },
})) {
  for (const size of [0, 2 * CHUNK, 2 * CHUNK + 7]) {
    test(`a ${kind} upload of ${size} bytes comes back with its checksums`, async (t) => {
      const [file, bytes] = [newBucket(t).admin.file("a/b.bin"), bytesOf(size)];
      await file.save(bytes, { ...options, contentType: "video/mp4", metadata: { metadata: { by: "ada" } } });
      // The SDK itself checks the CRC32C, on the way up and on the way down.
      assertBytes((await file.download())[0], bytes);
      const [{ size: stored, md5Hash, contentType, metadata }] = await file.getMetadata();
      const md5 = createHash("md5").update(bytes).digest("base64");
      assert.deepEqual([stored, md5Hash, contentType, metadata.by], [String(size), md5, "video/mp4", "ada"]);
    });
  }
}

test("a simple upload takes the request's body and type", async (t) => {
  const { admin, name } = newBucket(t);
  const url = `${ORIGIN}/upload/storage/v1/b/${name}/o?uploadType=media&name=a.csv`;
  const stored = await (await fetch(url, { method: "POST", body: "1,2", headers: { "content-type": "text/csv" } })).json();
  assert.deepEqual([stored.kind, stored.contentType, await textOf(admin.file("a.csv"))], ["storage#object", "text/csv", "1,2"]);
});

test("an upload with the wrong checksum is refused", async (t) => {
  const file = newBucket(t).admin.file("a");
  const md5Hash = createHash("md5").update("other").digest("base64");
  await assert.rejects(file.save("text", { resumable: false, metadata: { md5Hash } }), { code: 400 });
  assert.deepEqual(await file.exists(), [false]);
});

test("a resumable upload says where it stands, goes on from there, and can be cancelled", async (t) => {
  const [file, bytes] = [newBucket(t).admin.file("a"), bytesOf(CHUNK + 5)];
  const put = (url, range, body) => fetch(url, { method: "PUT", headers: { "content-range": range }, body, redirect: "manual" });
  const [uri] = await file.createResumableUpload();
  assert.equal((await put(uri, `bytes 0-${CHUNK - 1}/*`, bytes.subarray(0, CHUNK))).status, 308);
  assert.equal((await put(uri, "bytes */*")).headers.get("range"), `bytes=0-${CHUNK - 1}`);
  assert.deepEqual(await file.exists(), [false]);
  await file.save(bytes, { uri, validation: false });
  assertBytes((await file.download())[0], bytes);

  const [cancelled] = await file.createResumableUpload();
  assert.equal((await fetch(cancelled, { method: "DELETE" })).status, 499);
  assert.equal((await put(cancelled, "bytes 0-2/3", "new")).ok, false);
  assertBytes((await file.download())[0], bytes);
});

test("an interrupted upload leaves the old object whole", async (t) => {
  const { admin, name } = newBucket(t);
  await admin.file("a").save("old");
  const url = `${ORIGIN}/upload/storage/v1/b/${name}/o?uploadType=media&name=a`;
  const upload = request(url, { method: "POST", headers: { "content-length": 2 * CHUNK } });
  await new Promise((resolve) => upload.write(bytesOf(CHUNK), resolve));
  assert.equal(await textOf(admin.file("a")), "old");
  await once(upload.destroy(), "error");
  assert.equal(await textOf(admin.file("a")), "old");
});

test("downloads take ranges", async (t) => {
  const { admin, name } = newBucket(t);
  const file = admin.file("digits");
  await file.save("0123456789");
  const ranges = [{ start: 2, end: 4 }, { start: 7 }, { end: -2 }, { start: 8, end: 99 }];
  assert.deepEqual(await Promise.all(ranges.map((range) => textOf(file, range))), ["234", "789", "89", "89"]);
  const beyond = await download(`${ORIGIN}/storage/v1/b/${name}/o/digits?alt=media`, { range: "bytes=10-" });
  assert.equal(beyond.status, 416);
});

test("a gzipped object is stored as sent and read back plain", async (t) => {
  const file = newBucket(t).admin.file("a.txt");
  await file.save("again ".repeat(50), { gzip: true });
  assert.equal(await textOf(file), "again ".repeat(50));
  assertBytes((await file.download({ decompress: false }))[0], gzipSync("again ".repeat(50)));
});

test("metadata is merged, and null removes a field", async (t) => {
  const file = newBucket(t).admin.file("a");
  await file.save("text", { metadata: { contentLanguage: "fr", metadata: { kept: "1", gone: "2" } } });
  const [after] = await file.setMetadata({ contentLanguage: null, metadata: { gone: null, added: "3" } });
  assert.deepEqual(
    [after.contentLanguage, after.cacheControl, after.metadata, after.metageneration],
    [undefined, undefined, { kept: "1", added: "3" }, "2"],
  );
});

test("generations and preconditions guard writes, changes and deletes", async (t) => {
  const { admin } = newBucket(t);
  const file = admin.file("a");
  const save = (text, ifGenerationMatch) => file.save(text, { resumable: false, preconditionOpts: { ifGenerationMatch } });
  await save("first", 0);
  const [{ generation }] = await file.getMetadata();
  await assert.rejects(save("again", 0), { code: 412 });
  await assert.rejects(file.save("again", { preconditionOpts: { ifGenerationMatch: 0 } }), { status: 412 });
  await assert.rejects(file.setMetadata({ contentType: "a/b" }, { ifMetagenerationMatch: 2 }), { code: 412 });
  await save("second", generation);
  assert.ok(BigInt((await file.getMetadata())[0].generation) > BigInt(generation));
  await assert.rejects(admin.file("a", { generation }).download(), { code: 404 });
  await assert.rejects(file.delete({ ifGenerationMatch: generation }), { code: 412 });
  assert.equal(await textOf(file), "second");
});

test("listing takes prefixes, delimiters and pages", async (t) => {
  const { admin } = newBucket(t);
  const all = ["a", "b/1", "b/2", "b/c/3", "d"];
  await Promise.all(all.map((name) => admin.file(name).save(name)));
  const [files, , { prefixes }] = await admin.getFiles({ prefix: "b/", delimiter: "/", autoPaginate: false });
  assert.deepEqual([names(files), prefixes], [["b/1", "b/2"], ["b/c/"]]);

  const pages = [];
  for (let query = { maxResults: 2, autoPaginate: false }, page; query; pages.push(names(page))) {
    [page, query] = await admin.getFiles(query);
  }
  assert.deepEqual(pages, [["a", "b/1"], ["b/2", "b/c/3"], ["d"]]);
  await admin.deleteFiles({ prefix: "b/" });
  assert.deepEqual(names((await admin.getFiles())[0]), ["a", "d"]);
});

test("objects are copied, moved between buckets, composed and deleted", async (t) => {
  const [{ admin }, { admin: other }] = [newBucket(t), newBucket(t)];
  await admin.file("a").save("left ", { contentType: "text/x-left" });
  await admin.file("b").save("right");
  const [copy] = await admin.file("a").copy("copy");
  assert.equal((await copy.getMetadata())[0].contentType, "text/x-left");
  await admin.combine(["copy", "b"], "both");
  await admin.file("both").move(other.file("moved"));
  await admin.file("a").delete();
  assert.deepEqual([await textOf(other.file("moved")), await textOf(copy)], ["left right", "left "]);
  assert.deepEqual(names((await admin.getFiles())[0]), ["b", "copy"]);
  await assert.rejects(admin.file("a").delete(), { code: 404 });
});

test("a name is never a file's path", async (t) => {
  const { admin } = newBucket(t);
  const odd = ["../../up", "C:\\nul", "a", "a/", "a//b", "A", "50% +#?&=.txt", "é".repeat(512)];
  for (const name of odd) await admin.file(name).save(name);
  assert.deepEqual(await Promise.all(odd.map((name) => textOf(admin.file(name)))), odd);
  assert.deepEqual(names((await admin.getFiles())[0]), odd.toSorted());
  await assert.rejects(admin.file("x".repeat(1025)).save("", { resumable: false }), { code: 400 });
});

test("a download token that the server chose gives a download URL", async (t) => {
  const file = newBucket(t).admin.file("a b/c.txt");
  await file.save("text", { metadata: { metadata: { firebaseStorageDownloadTokens: "mine" } } });
  const url = await getDownloadURL(file);
  assert.deepEqual([new URL(url).searchParams.get("token"), String((await download(url)).body)], ["mine", "text"]);
});

for (const version of ["v2", "v4"]) {
  test(`${version} signed URLs write, read and delete`, async (t) => {
    const file = newBucket(t, { signs: true }).admin.file("a b/c.txt");
    const signed = async (action, more) =>
      (await file.getSignedUrl({ version, action, expires: Date.now() + 600_000, ...more }))[0];
    const upload = { method: "PUT", body: "text", headers: { "content-type": "text/x-note" } };
    assert.equal((await fetch(await signed("write", { contentType: "text/x-note" }), upload)).status, 200);
    const { body, headers } = await download(await signed("read"));
    assert.deepEqual([String(body), headers.get("content-type")], ["text", "text/x-note"]);
    assert.equal((await fetch(await signed("delete"), { method: "DELETE" })).status, 204);
    assert.deepEqual(await file.exists(), [false]);
  });

  test(`a ${version} signed URL expires`, async (t) => {
    const file = newBucket(t, { signs: true }).admin.file("a");
    await file.save("text");
    t.mock.timers.enable({ apis: ["Date"], now: Date.now() - 600_000 });
    const [url] = await file.getSignedUrl({ version, action: "read", expires: Date.now() + 60_000 });
    t.mock.timers.reset();
    const { status, body } = await download(url);
    assert.deepEqual([status, /ExpiredToken/.test(body)], [400, true]);
  });
}
