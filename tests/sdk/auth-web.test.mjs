import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  EmailAuthProvider,
  createUserWithEmailAndPassword,
  fetchSignInMethodsForEmail,
  getAdditionalUserInfo,
  linkWithCredential,
  reauthenticateWithCredential,
  signInAnonymously,
  signInWithCredential,
  signInWithCustomToken,
  signInWithEmailAndPassword,
  unlink,
  updateEmail,
  updatePassword,
  updateProfile,
  validatePassword,
} from "firebase/auth";
import { clearAccounts, newProject, refreshIntoNextSecond } from "./support/auth.mjs";

const EMAIL = "ada@example.com";
const PASSWORD = "lovelace";

describe("Auth through the web SDK", { concurrency: true }, () => {
  test("signs up, and signs in again", async (t) => {
    const { auth, newClient } = await newProject(t);
    const created = await createUserWithEmailAndPassword(auth, "Ada@Example.com", PASSWORD);
    assert.equal(getAdditionalUserInfo(created).isNewUser, true);
    assert.match(created.user.uid, /^[A-Za-z0-9]{28}$/);

    const again = await signInWithEmailAndPassword(newClient(), EMAIL, PASSWORD);
    const { uid, email, emailVerified, isAnonymous, providerData } = again.user;
    assert.equal(getAdditionalUserInfo(again).isNewUser, false);
    assert.deepEqual([uid, email, emailVerified, isAnonymous], [created.user.uid, EMAIL, false, false]);
    assert.deepEqual(providerData, [
      { providerId: "password", uid: EMAIL, email: EMAIL, displayName: null, phoneNumber: null, photoURL: null },
    ]);
    assert.equal((await again.user.getIdTokenResult()).signInProvider, "password");
    assert.deepEqual(await fetchSignInMethodsForEmail(auth, EMAIL), ["password"]);
    assert.deepEqual(await fetchSignInMethodsForEmail(auth, "bob@example.com"), []);
  });

  test("gives production's error codes", async (t) => {
    const { auth } = await newProject(t);
    await createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const cases = [
      [createUserWithEmailAndPassword, [EMAIL, PASSWORD], "email-already-in-use"],
      [createUserWithEmailAndPassword, ["not-an-email", PASSWORD], "invalid-email"],
      [createUserWithEmailAndPassword, ["", ""], "invalid-email"],
      [createUserWithEmailAndPassword, ["", PASSWORD], "missing-email"],
      [createUserWithEmailAndPassword, ["bob@example.com", ""], "missing-password"],
      [createUserWithEmailAndPassword, ["bob@example.com", "123"], "weak-password"],
      [signInWithEmailAndPassword, [EMAIL, "babbage"], "wrong-password"],
      [signInWithEmailAndPassword, ["bob@example.com", PASSWORD], "user-not-found"],
      [signInWithCustomToken, ["not-a-token"], "invalid-custom-token"],
      [signInWithCustomToken, [""], "invalid-custom-token"],
      [fetchSignInMethodsForEmail, ["not-an-email"], "invalid-email"],
    ];
    for (const [call, args, code] of cases) {
      await assert.rejects(call(auth, ...args), { code: `auth/${code}` }, `${call.name}(${args})`);
    }
  });

  test("links an anonymous user to a password, and unlinks it", async (t) => {
    const { auth, newClient } = await newProject(t);
    const { user } = await signInAnonymously(auth);
    const { uid } = user;
    assert.equal(user.isAnonymous, true);
    assert.equal((await user.getIdTokenResult()).signInProvider, "anonymous");

    const credential = EmailAuthProvider.credential(EMAIL, PASSWORD);
    await linkWithCredential(user, credential);
    assert.deepEqual([user.isAnonymous, user.email], [false, EMAIL]);
    assert.equal((await signInWithCredential(newClient(), credential)).user.uid, uid);
    const rival = await signInAnonymously(newClient());
    await assert.rejects(linkWithCredential(rival.user, credential), { code: "auth/email-already-in-use" });

    await unlink(user, "password");
    await assert.rejects(signInWithCredential(newClient(), credential), { code: "auth/user-not-found" });
  });

  test("updates the profile and the address", async (t) => {
    const { auth, newClient } = await newProject(t);
    const { user } = await createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    await updateProfile(user, { displayName: "Ada 💡", photoURL: "https://example.com/ada.png" });
    await updateProfile(user, { photoURL: "" });
    await updateEmail(user, "countess@example.com");

    const other = (await signInWithEmailAndPassword(newClient(), "countess@example.com", PASSWORD)).user;
    assert.deepEqual([other.uid, other.displayName, other.photoURL], [user.uid, "Ada 💡", null]);
    assert.equal((await other.getIdTokenResult()).claims.name, "Ada 💡");
    await createUserWithEmailAndPassword(newClient(), EMAIL, PASSWORD);
    await assert.rejects(updateEmail(user, EMAIL), { code: "auth/email-already-in-use" });
  });

  test("a refresh keeps auth_time and moves iat, and reauthentication moves both", async (t) => {
    const { auth } = await newProject(t);
    const { user } = await createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const first = (await user.getIdTokenResult()).claims;
    const later = await refreshIntoNextSecond(user);
    assert.equal(later.auth_time, first.auth_time);
    assert.equal(later.exp, later.iat + 3600);

    await reauthenticateWithCredential(user, EmailAuthProvider.credential(EMAIL, PASSWORD));
    assert.ok((await user.getIdTokenResult()).claims.auth_time >= later.iat);
  });

  test("a new password signs out the user's other clients only", async (t) => {
    const { auth, admin, newClient } = await newProject(t);
    const { user } = await createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const other = newClient();
    await signInWithEmailAndPassword(other, EMAIL, PASSWORD);
    await refreshIntoNextSecond(other.currentUser);

    await updatePassword(user, "babbage");
    await assert.rejects(other.currentUser.getIdToken(true), { code: "auth/user-token-expired" });
    assert.equal(other.currentUser, null);
    assert.equal((await admin.verifyIdToken(await user.getIdToken(true), true)).uid, user.uid);
    await assert.rejects(signInWithEmailAndPassword(other, EMAIL, PASSWORD), { code: "auth/wrong-password" });
    await signInWithEmailAndPassword(other, EMAIL, "babbage");
  });

  test("a client whose user is gone is signed out, whether it reloads or refreshes", async (t) => {
    const { projectId, newClient } = await newProject(t);
    for (const touch of [(user) => user.reload(), (user) => user.getIdToken(true)]) {
      const auth = newClient();
      const { user } = await signInAnonymously(auth);
      await clearAccounts(projectId);
      await assert.rejects(touch(user), { code: "auth/user-token-expired" });
      assert.equal(auth.currentUser, null);
    }
  });

  test("deletes the user", async (t) => {
    const { auth } = await newProject(t);
    const { user } = await createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    await user.delete();
    await assert.rejects(signInWithEmailAndPassword(auth, EMAIL, PASSWORD), { code: "auth/user-not-found" });
  });

  test("validates a password against production's default policy", async (t) => {
    const { auth } = await newProject(t);
    const { isValid, passwordPolicy } = await validatePassword(auth, "12345");
    assert.equal(isValid, false);
    assert.equal(passwordPolicy.enforcementState, "ENFORCE");
    assert.deepEqual(passwordPolicy.customStrengthOptions, { minPasswordLength: 6, maxPasswordLength: 4096 });
    assert.equal((await validatePassword(auth, "123456")).isValid, true);
  });
});
