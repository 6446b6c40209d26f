import assert from "node:assert/strict";
import { createHash, createHmac, pbkdf2Sync, scryptSync } from "node:crypto";
import { describe, test } from "node:test";
import * as web from "firebase/auth";
import { codes, newProject, post, refreshIntoNextSecond } from "./support/auth.mjs";

const [EMAIL, PASSWORD] = ["ada@example.com", "lovelace"];
const [SALT, KEY] = [Buffer.from("NaCl"), Buffer.from("key")];
const SCRYPT = { algorithm: "STANDARD_SCRYPT", memoryCost: 1024, blockSize: 8, parallelization: 2, derivedKeyLength: 64 };
const base64 = (text) => Buffer.from(text, "base64");
const sum = (name, data) => createHash(name).update(data).digest();

// Hash options, hash, and the password and the salt where they are not the usual ones.
const HASHES = [
  [{ algorithm: "MD5", rounds: 0 }, Buffer.from(sum("md5", SALT + PASSWORD).toString("hex"))],
  [{ algorithm: "SHA1", rounds: 2 }, sum("sha1", sum("sha1", SALT + PASSWORD))],
  [{ algorithm: "SHA512", rounds: 1 }, sum("sha512", SALT + PASSWORD)],
  [{ algorithm: "HMAC_SHA256", key: KEY }, createHmac("sha256", KEY).update(PASSWORD + SALT).digest()],
  [{ algorithm: "PBKDF_SHA1", rounds: 10 }, pbkdf2Sync(PASSWORD, SALT, 10, 20, "sha1")],
  [{ algorithm: "PBKDF2_SHA256", rounds: 1000 }, pbkdf2Sync(PASSWORD, SALT, 1000, 64, "sha256")],
  [SCRYPT, scryptSync(PASSWORD, SALT, 64, { N: 1024, r: 8, p: 2 })],
  // From libcrypt.
  [{ algorithm: "BCRYPT" }, Buffer.from("$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW"), "U*U"],
  // The sample that Firebase publishes for its scrypt.
  [
    {
      algorithm: "SCRYPT",
      key: base64("jxspr8Ki0RYycVU8zykbdLGjFQ3McFUH0uiiTvC8pVMXAn210wjLNmdZJzxUECKbm0QsEmYUSDzZvpjeJ9WmXA=="),
      saltSeparator: base64("Bw=="),
      rounds: 8,
      memoryCost: 14,
    },
    base64("lSrfV15cpx95/sZS2W9c9Kp6i/LVgQNDNC/qzrCnh1SAyZvqmZqAjTdn3aoItz+VHjoZilo78198JAdRuid5lQ=="),
    "user1password",
    base64("42xEC+ixf3L2lw=="),
  ],
  [{ algorithm: "BCRYPT" }, Buffer.from(`fakeHash:salt=s:password=${PASSWORD}`)],
];

describe("Auth for a backend", { concurrency: true }, () => {
  test("imported hashes take their password and no other", async (t) => {
    const { auth, admin } = await newProject(t);
    for (const [hash, passwordHash, password = PASSWORD, passwordSalt = SALT] of HASHES) {
      const { errors } = await admin.importUsers([{ uid: "ada", email: EMAIL, passwordHash, passwordSalt }], { hash });
      assert.deepEqual(errors, [], hash.algorithm);
      await assert.doesNotReject(web.signInWithEmailAndPassword(auth, EMAIL, password), hash.algorithm);
      await assert.rejects(web.signInWithEmailAndPassword(auth, EMAIL, "wrong"), { code: "auth/wrong-password" });
    }
  });

  test("an import bounds a hash's cost, and reports bad users by position", async (t) => {
    const { admin } = await newProject(t);
    const costly = { uid: "slow", passwordHash: Buffer.from(`$2a$31$${".".repeat(53)}`) };
    await assert.rejects(admin.importUsers([costly], { hash: { ...SCRYPT, memoryCost: 2 ** 30 } }), /128 MiB/);
    const ada = { uid: "ada", email: EMAIL, providerData: [{ providerId: "google.com", uid: "1" }] };
    const { errors } = await admin.importUsers([ada, { uid: "twin", email: EMAIL }, costly], { hash: { algorithm: "BCRYPT" } });
    assert.deepEqual(errors.map((error) => error.index), [1, 2]);
    assert.equal((await admin.getUserByProviderUid("google.com", "1")).uid, "ada");
  });

  test("a query counts, filters, sorts and pages", async (t) => {
    const { projectId, admin } = await newProject(t);
    await admin.importUsers([..."abc"].map((uid, i) => ({ uid, email: `${9 - i}@example.com` })));
    const query = (body) => post(`v1/projects/${projectId}/accounts:query`, body);
    const uids = async (body) => (await query(body)).userInfo.map((user) => user.localId).join("");
    assert.deepEqual(await query({ returnUserInfo: false }), { recordsCount: "3" });
    assert.equal(await uids({ sortBy: "USER_EMAIL", offset: 1 }), "ba");
    assert.equal(await uids({ order: "DESC", limit: 2 }), "cb");
    assert.equal(await uids({ expression: [{ email: "8@example.com" }] }), "b");
  });

  test("a session cookie lasts until it is revoked", async (t) => {
    const { auth, admin } = await newProject(t);
    const { user } = await web.createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const cookie = await admin.createSessionCookie(await user.getIdToken(), { expiresIn: 600_000 });
    const { uid, exp, iat } = await admin.verifySessionCookie(cookie, true);
    assert.deepEqual([uid, exp - iat], [user.uid, 600]);
    await refreshIntoNextSecond(user);
    await admin.revokeRefreshTokens(uid);
    await assert.rejects(admin.verifySessionCookie(cookie, true), { code: "auth/session-cookie-revoked" });
  });

  test("a tenant has its own users, codes and methods", async (t) => {
    const { projectId, auth, admin, newClient } = await newProject(t);
    const manager = admin.tenantManager();
    const { tenantId } = await manager.createTenant({ displayName: "acme", emailSignInConfig: { enabled: true } });
    const tenant = manager.authForTenant(tenantId);
    auth.tenantId = tenantId;
    await assert.rejects(web.signInAnonymously(auth), { code: "auth/admin-restricted-operation" });
    const { user } = await web.createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    assert.equal((await tenant.verifyIdToken(await user.getIdToken(true))).firebase.tenant, tenantId);
    assert.deepEqual((await admin.listUsers()).users, []);
    await web.sendEmailVerification(user);
    const [{ oobLink }] = await codes(`${projectId}/tenants/${tenantId}`, "oobCodes");
    assert.equal(web.parseActionCodeURL(oobLink).tenantId, tenantId);
    const token = await tenant.createCustomToken("bob");
    assert.equal((await web.signInWithCustomToken(auth, token)).user.tenantId, tenantId);
    await assert.rejects(web.signInWithCustomToken(newClient(), token), { code: "auth/tenant-id-mismatch" });

    assert.equal((await manager.updateTenant(tenantId, { anonymousSignInEnabled: true })).displayName, "acme");
    await web.signInAnonymously(auth);
    auth.tenantId = "unplanned";
    await web.createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const first = await manager.listTenants(1);
    const second = await manager.listTenants(1, first.pageToken);
    assert.deepEqual([...first.tenants, ...second.tenants].map((it) => it.tenantId), [tenantId, "unplanned"]);
    await manager.deleteTenant(tenantId);
    assert.equal((await manager.listTenants()).tenants.length, 1);
  });

  test("a password policy binds sign-up and, when forced, sign-in", async (t) => {
    const { auth, admin } = await newProject(t);
    await admin.createUser({ email: EMAIL, password: PASSWORD });
    const constraints = { minLength: 8, requireNumeric: true };
    const passwordPolicyConfig = { enforcementState: "ENFORCE", forceUpgradeOnSignin: true, constraints };
    await admin.projectConfigManager().updateProjectConfig({ passwordPolicyConfig });
    assert.equal((await admin.projectConfigManager().getProjectConfig()).passwordPolicyConfig.constraints.minLength, 8);
    assert.equal((await web.validatePassword(auth, PASSWORD)).containsNumericCharacter, false);
    const refusal = { code: "auth/password-does-not-meet-requirements", message: /numeric/ };
    await assert.rejects(web.createUserWithEmailAndPassword(auth, "bob@example.com", PASSWORD), refusal);
    await assert.rejects(web.signInWithEmailAndPassword(auth, EMAIL, PASSWORD), refusal);
    await web.createUserWithEmailAndPassword(auth, "bob@example.com", `${PASSWORD}1`);
  });
});
