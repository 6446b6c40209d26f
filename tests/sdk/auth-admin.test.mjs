import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { signInAnonymously, signInWithCustomToken, signInWithEmailAndPassword } from "firebase/auth";
import { newProject, refreshIntoNextSecond } from "./support/auth.mjs";

const PASSWORD = "lovelace";
const ADA = {
  uid: "ada",
  email: "ada@example.com",
  emailVerified: true,
  phoneNumber: "+15555550100",
  displayName: "Ada",
  photoURL: "https://example.com/ada.png",
  disabled: false,
};

const uids = (users) => users.map((user) => user.uid);

describe("Auth through the Admin SDK", { concurrency: true }, () => {
  test("creates a user, who is found by each identifier and can sign in", async (t) => {
    const { admin, auth } = await newProject(t);
    const created = await admin.createUser({ ...ADA, password: PASSWORD });
    assert.partialDeepStrictEqual(created.toJSON(), { ...ADA, metadata: { lastSignInTime: null } });
    assert.deepEqual(
      created.providerData.map((provider) => provider.providerId),
      ["password", "phone"],
    );
    assert.equal((await admin.getUserByEmail("ADA@example.com")).uid, "ada");
    assert.equal((await admin.getUserByPhoneNumber(ADA.phoneNumber)).uid, "ada");
    await assert.rejects(admin.getUser("bob"), { code: "auth/user-not-found" });

    await signInWithEmailAndPassword(auth, ADA.email, PASSWORD);
    const { metadata } = await admin.getUser("ada");
    assert.ok(Date.parse(metadata.lastSignInTime) >= Date.parse(metadata.creationTime));
    assert.equal(metadata.lastRefreshTime, metadata.lastSignInTime);
  });

  test("refuses a second user with the same uid, address or phone", async (t) => {
    const { admin } = await newProject(t);
    await admin.createUser(ADA);
    await assert.rejects(admin.createUser({ uid: ADA.uid }), { code: "auth/uid-already-exists" });
    await assert.rejects(admin.createUser({ email: ADA.email }), { code: "auth/email-already-exists" });
    const { phoneNumber } = ADA;
    await assert.rejects(admin.createUser({ phoneNumber }), { code: "auth/phone-number-already-exists" });
  });

  test("updates, clears and links fields", async (t) => {
    const { admin } = await newProject(t);
    await admin.createUser(ADA);
    const user = await admin.updateUser("ada", {
      email: "countess@example.com",
      displayName: null,
      photoURL: null,
      phoneNumber: null,
      providerToLink: { providerId: "github.com", uid: "1815" },
    });
    assert.deepEqual(
      [user.email, user.emailVerified, user.displayName, user.photoURL, user.phoneNumber],
      ["countess@example.com", false, undefined, undefined, undefined],
    );
    assert.equal((await admin.getUserByProviderUid("github.com", "1815")).uid, "ada");
    await admin.updateUser("ada", { providersToUnlink: ["github.com"] });
    await assert.rejects(admin.getUserByProviderUid("github.com", "1815"), { code: "auth/user-not-found" });
    await assert.rejects(admin.updateUser("bob", { displayName: "Bob" }), { code: "auth/user-not-found" });
  });

  test("gets, pages and deletes many users", async (t) => {
    const { admin } = await newProject(t);
    await Promise.all(["e", "c", "a", "d", "b"].map((uid) => admin.createUser({ uid, email: `${uid}@example.com` })));
    const found = await admin.getUsers([{ uid: "a" }, { email: "a@example.com" }, { email: "b@example.com" }, { uid: "z" }]);
    assert.deepEqual([uids(found.users), found.notFound], [["a", "b"], [{ uid: "z" }]]);

    const first = await admin.listUsers(2);
    assert.deepEqual(uids(first.users), ["a", "b"]);
    assert.equal((await admin.deleteUsers(["b", "c", "z"])).successCount, 3);
    const rest = await admin.listUsers(3, first.pageToken);
    assert.deepEqual([uids(rest.users), rest.pageToken], [["d", "e"], undefined]);

    await admin.deleteUser("a");
    await assert.rejects(admin.deleteUser("a"), { code: "auth/user-not-found" });
    assert.deepEqual(uids((await admin.listUsers()).users), ["d", "e"]);
  });

  test("custom claims reach the token at the next refresh", async (t) => {
    const { admin, auth } = await newProject(t);
    const { user } = await signInWithCustomToken(auth, await admin.createCustomToken("ada", { plan: "pro" }));
    await admin.setCustomUserClaims("ada", { role: "editor" });
    assert.deepEqual((await admin.getUser("ada")).customClaims, { role: "editor" });
    assert.equal((await admin.verifyIdToken(await user.getIdToken())).role, undefined);
    assert.partialDeepStrictEqual(await admin.verifyIdToken(await user.getIdToken(true)), {
      uid: "ada",
      plan: "pro",
      role: "editor",
      firebase: { sign_in_provider: "custom" },
    });
    await admin.setCustomUserClaims("ada", null);
    assert.equal((await user.getIdTokenResult(true)).claims.role, undefined);
  });

  test("disabling a user stops their tokens and their sign-in", async (t) => {
    const { admin, auth } = await newProject(t);
    await admin.createUser({ ...ADA, password: PASSWORD });
    const { user } = await signInWithEmailAndPassword(auth, ADA.email, PASSWORD);
    await admin.updateUser("ada", { disabled: true });
    await assert.rejects(admin.verifyIdToken(await user.getIdToken(), true), { code: "auth/user-disabled" });
    await assert.rejects(user.getIdToken(true), { code: "auth/user-disabled" });
    await assert.rejects(signInWithEmailAndPassword(auth, ADA.email, PASSWORD), { code: "auth/user-disabled" });
    await admin.updateUser("ada", { disabled: false });
    await signInWithEmailAndPassword(auth, ADA.email, PASSWORD);
  });

  test("revocation stops both tokens", async (t) => {
    const { admin, auth } = await newProject(t);
    const { user } = await signInAnonymously(auth);
    await refreshIntoNextSecond(user);
    await admin.revokeRefreshTokens(user.uid);
    await assert.rejects(admin.verifyIdToken(await user.getIdToken(), true), { code: "auth/id-token-revoked" });
    await assert.rejects(user.getIdToken(true), { code: "auth/user-token-expired" });
  });

  test("projects keep their own users", async (t) => {
    const [one, other] = [await newProject(t), await newProject(t)];
    await one.admin.createUser(ADA);
    assert.deepEqual((await other.admin.listUsers()).users, []);
  });

  test("creates a user with a second factor", async (t) => {
    const { admin } = await newProject(t);
    const multiFactor = { enrolledFactors: [{ factorId: "phone", phoneNumber: ADA.phoneNumber }] };
    const user = await admin.createUser({ ...ADA, multiFactor });
    assert.equal(user.multiFactor.enrolledFactors[0].phoneNumber, ADA.phoneNumber);
  });
});
