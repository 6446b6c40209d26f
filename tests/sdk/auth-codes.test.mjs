// The web SDK has no phone support under Node, so SMS goes over REST here.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { describe, test } from "node:test";
import * as web from "firebase/auth";
import { codes, newProject, origin, post } from "./support/auth.mjs";

const [EMAIL, PASSWORD, PHONE] = ["ada@example.com", "lovelace", "+15555550100"];
const SETTINGS = { url: "http://localhost/done?a=b&c=d", handleCodeInApp: true };
const INVALID_CODE = { code: "auth/invalid-action-code" };

const lastEmail = async (projectId) => (await codes(projectId, "oobCodes")).at(-1);
const lastSms = async (projectId) => (await codes(projectId, "verificationCodes")).at(-1);

function totp(base32) {
  const bits = [...base32].map((c) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(c).toString(2).padStart(5, "0"));
  const key = Buffer.from(bits.join("").match(/.{8}/g).map((byte) => parseInt(byte, 2)));
  const counter = Buffer.alloc(8);
  counter.writeUInt32BE(Math.floor(Date.now() / 30_000), 4);
  const mac = createHmac("sha1", key).update(counter).digest();
  return `${(mac.readUInt32BE(mac[19] & 15) & 0x7fffffff) % 1e6}`.padStart(6, "0");
}

describe("Auth's codes", { concurrency: true }, () => {
  test("an email link signs in once, and only its address", async (t) => {
    const { projectId, auth } = await newProject(t);
    await web.sendSignInLinkToEmail(auth, EMAIL, SETTINGS);
    const { oobLink } = await lastEmail(projectId);
    assert.ok(oobLink.startsWith(`${origin}/emulator/action?mode=signIn&lang=en&oobCode=`), oobLink);
    assert.equal(web.parseActionCodeURL(oobLink).continueUrl, SETTINGS.url);
    await assert.rejects(web.signInWithEmailLink(auth, "bob@example.com", oobLink), { code: "auth/invalid-email" });
    assert.equal((await web.signInWithEmailLink(auth, EMAIL, oobLink)).user.emailVerified, true);
    assert.deepEqual(await web.fetchSignInMethodsForEmail(auth, EMAIL), ["emailLink"]);
    await assert.rejects(web.signInWithEmailLink(auth, EMAIL, oobLink), INVALID_CODE);
  });

  test("an address is verified, changed and recovered", async (t) => {
    const { projectId, auth, admin } = await newProject(t);
    const { user } = await web.createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    async function apply(operation, email) {
      const { oobCode } = await lastEmail(projectId);
      assert.equal((await web.checkActionCode(auth, oobCode)).operation, operation);
      await web.applyActionCode(auth, oobCode);
      const after = await admin.getUser(user.uid);
      assert.deepEqual([after.email, after.emailVerified], [email, true]);
    }
    await web.sendEmailVerification(user);
    await apply("VERIFY_EMAIL", EMAIL);
    await web.verifyBeforeUpdateEmail(user, "new@example.com");
    await apply("VERIFY_AND_CHANGE_EMAIL", "new@example.com");
    await apply("RECOVER_EMAIL", EMAIL);
  });

  test("a reset link outlives a weak password, and works once", async (t) => {
    const { auth, admin } = await newProject(t);
    await admin.createUser({ email: EMAIL, password: PASSWORD });
    const { code } = web.parseActionCodeURL(await admin.generatePasswordResetLink(EMAIL));
    assert.equal(await web.verifyPasswordResetCode(auth, code), EMAIL);
    await assert.rejects(web.confirmPasswordReset(auth, code, "123"), { code: "auth/weak-password" });
    await web.confirmPasswordReset(auth, code, "babbage");
    await web.signInWithEmailAndPassword(auth, EMAIL, "babbage");
    await assert.rejects(web.confirmPasswordReset(auth, code, "another"), INVALID_CODE);
  });

  test("refuses as production does", async (t) => {
    const { auth, admin } = await newProject(t);
    for (const code of ["unknown", ""]) await assert.rejects(web.applyActionCode(auth, code), INVALID_CODE);
    const { user } = await web.signInAnonymously(auth);
    await assert.rejects(web.sendEmailVerification(user), { code: "auth/missing-email" });
    await assert.rejects(web.sendPasswordResetEmail(auth, "ada"), { code: "auth/invalid-email" });
    await assert.rejects(web.sendPasswordResetEmail(auth, EMAIL), { code: "auth/user-not-found" });
    await admin.projectConfigManager().updateProjectConfig({ emailPrivacyConfig: { enableImprovedEmailPrivacy: true } });
    await web.sendPasswordResetEmail(auth, EMAIL);
  });

  test("a phone signs in, and linking its number elsewhere gives a proof", async (t) => {
    const { projectId, auth } = await newProject(t);
    const call = (name, body) => post(`v1/accounts:${name}?key=${projectId}`, body);
    const send = () => call("sendVerificationCode", { phoneNumber: PHONE }).then(() => lastSms(projectId));
    const sms = await send();
    assert.equal((await call("signInWithPhoneNumber", { ...sms, code: "0" })).error.message, "INVALID_CODE");
    const { localId, isNewUser } = await call("signInWithPhoneNumber", sms);
    assert.equal(isNewUser, true);
    assert.equal((await call("signInWithPhoneNumber", sms)).error.message, "INVALID_SESSION_INFO");
    const idToken = await (await web.signInAnonymously(auth)).user.getIdToken();
    const proof = await call("signInWithPhoneNumber", { ...(await send()), idToken });
    assert.equal(proof.idToken, undefined);
    assert.equal((await call("signInWithPhoneNumber", proof)).localId, localId);
  });

  test("an SMS factor stands between a password and a token", async (t) => {
    const { projectId, auth, admin } = await newProject(t);
    const call = (name, body) => post(`v2/accounts/${name}?key=${projectId}`, body);
    const { user } = await web.createUserWithEmailAndPassword(auth, EMAIL, PASSWORD);
    const enroll = { idToken: await user.getIdToken(), phoneEnrollmentInfo: { phoneNumber: PHONE } };
    assert.match((await call("mfaEnrollment:start", enroll)).error.message, /^UNVERIFIED_EMAIL/);
    await admin.updateUser(user.uid, { emailVerified: true });
    await call("mfaEnrollment:start", enroll);
    await call("mfaEnrollment:finalize", { ...enroll, phoneVerificationInfo: await lastSms(projectId) });
    assert.equal((await admin.getUser(user.uid)).multiFactor.enrolledFactors[0].phoneNumber, PHONE);

    const first = await post(`v1/accounts:signInWithPassword?key=${projectId}`, { email: EMAIL, password: PASSWORD });
    assert.deepEqual([first.idToken, first.mfaInfo[0].phoneInfo], [undefined, "+*******0100"]);
    await call("mfaSignIn:start", { ...first, ...first.mfaInfo[0] });
    const { idToken } = await call("mfaSignIn:finalize", { ...first, phoneVerificationInfo: await lastSms(projectId) });
    assert.equal((await admin.verifyIdToken(idToken)).firebase.sign_in_second_factor, "phone");
    await admin.updateUser(user.uid, { multiFactor: { enrolledFactors: null } });
    await web.signInWithEmailAndPassword(auth, EMAIL, PASSWORD);
  });

  test("a TOTP factor takes an authenticator's codes", async (t) => {
    const { auth, admin } = await newProject(t);
    const Totp = web.TotpMultiFactorGenerator;
    await admin.createUser({ email: EMAIL, password: PASSWORD, emailVerified: true });
    const factors = web.multiFactor((await web.signInWithEmailAndPassword(auth, EMAIL, PASSWORD)).user);
    const secret = await Totp.generateSecret(await factors.getSession());
    await factors.enroll(Totp.assertionForEnrollment(secret, totp(secret.secretKey)), "App");

    const error = await web.signInWithEmailAndPassword(auth, EMAIL, PASSWORD).catch((error) => error);
    const resolver = web.getMultiFactorResolver(auth, error);
    const answer = (code) => resolver.resolveSignIn(Totp.assertionForSignIn(resolver.hints[0].uid, code));
    await assert.rejects(answer("wrong"), { code: "auth/invalid-verification-code" });
    const { user } = await answer(totp(secret.secretKey));
    assert.equal((await user.getIdTokenResult(true)).signInSecondFactor, "totp");
    await web.multiFactor(user).unenroll(resolver.hints[0]);
    await web.signInWithEmailAndPassword(auth, EMAIL, PASSWORD);
  });

  test("a passkey signs in as the user who enrolled it", async (t) => {
    const { projectId, auth, admin } = await newProject(t);
    const call = (name, body) => post(`v2/accounts/passkey${name}:finalize?key=${projectId}`, body);
    const signIn = () => call("SignIn", { authenticatorAuthenticationResponse: { id: "key" } });
    assert.equal((await signIn()).error.message, "PASSKEY_CREDENTIAL_NOT_FOUND");
    const { user } = await web.signInAnonymously(auth);
    await call("Enrollment", { idToken: await user.getIdToken(), authenticatorRegistrationResponse: { id: "key" } });
    assert.equal((await admin.verifyIdToken((await signIn()).idToken)).uid, user.uid);
  });
});
