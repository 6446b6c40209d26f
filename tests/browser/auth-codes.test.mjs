/** The flows that send an email or an SMS, from an unchanged page. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { callAuth, emailedLink, textedCode, withAuth } from "./support/auth.mjs";
import { newProfile } from "./support/browser.mjs";
import { startSandbox } from "./support/sandbox.mjs";

const EMAIL = "<i>ada</i>@example.com";

async function start(t) {
  const sandbox = await startSandbox(t);
  const profile = await newProfile(t);
  return { sandbox, profile, page: await profile.open(sandbox.app) };
}

async function startWithUser(t) {
  const started = await start(t);
  const signUp = async (sdk, auth, email) => (await sdk.createUserWithEmailAndPassword(auth, email, "secret-1")).user.uid;
  return { ...started, uid: await withAuth(started.page, signUp, EMAIL) };
}

const signIn = (page, email, password) =>
  withAuth(page, async (sdk, auth, pair) => (await sdk.signInWithEmailAndPassword(auth, ...pair)).user.toJSON(), [email, password]);

const sendReset = (page) => withAuth(page, (sdk, auth, email) => sdk.sendPasswordResetEmail(auth, email), EMAIL);

test("an email link leads back to the app, which signs in with it", async (t) => {
  const { sandbox, profile, page } = await start(t);
  const settings = { url: `${sandbox.app}/?cart=7#pay`, handleCodeInApp: true };
  await withAuth(page, (sdk, auth, settings) => sdk.sendSignInLinkToEmail(auth, "ada@example.com", settings), settings);
  const tab = await profile.open(await emailedLink(sandbox, "EMAIL_SIGNIN"));
  assert.match(tab.url(), /\/\?cart=7&mode=signIn&.*#pay$/);
  // The SDK takes a fragment for part of the last parameter.
  const finish = async (sdk, auth) =>
    (await sdk.signInWithEmailLink(auth, "ada@example.com", location.href.split("#")[0])).user.emailVerified;
  assert.equal(await withAuth(tab, finish), true);
});

test("the reset page refuses a weak password, takes a good one, and works once", async (t) => {
  const { sandbox, profile, page, uid } = await startWithUser(t);
  await sendReset(page);
  const link = await emailedLink(sandbox, "PASSWORD_RESET");
  const tab = await profile.open(link);
  await tab.getByText(`For ${EMAIL}`).waitFor();
  for (const [password, outcome] of [["short", "at least 6 characters"], ["a new & better+one", "Password changed"]]) {
    await tab.getByLabel("New password").fill(password);
    await tab.getByRole("button", { name: "Save" }).click();
    await tab.getByText(outcome).waitFor();
  }
  assert.equal((await signIn(page, EMAIL, "a new & better+one")).uid, uid);
  await tab.goto(link);
  await tab.getByText("has already been used").waitFor();
});

test("links verify an address, change it and restore it", async (t) => {
  const { sandbox, profile, page } = await startWithUser(t);
  const follow = async (type) => profile.open(await emailedLink(sandbox, type));
  await withAuth(page, (sdk, auth) => sdk.sendEmailVerification(auth.currentUser, { url: `${location.origin}/?done` }));
  assert.equal((await follow("VERIFY_EMAIL")).url(), `${sandbox.app}/?done`);
  assert.equal((await signIn(page, EMAIL, "secret-1")).emailVerified, true);

  await withAuth(page, (sdk, auth) => sdk.verifyBeforeUpdateEmail(auth.currentUser, "new@example.com"));
  await (await follow("VERIFY_AND_CHANGE_EMAIL")).getByText("as new@example.com").waitFor();
  await signIn(page, "new@example.com", "secret-1");

  await withAuth(page, (sdk, auth) => sdk.updateEmail(auth.currentUser, "third@example.com"));
  await (await follow("RECOVER_EMAIL")).getByRole("heading", { name: "Email restored" }).waitFor();
});

test("a client that is no browser gets the official emulator's replies", async (t) => {
  const { sandbox, page, uid } = await startWithUser(t);
  await sendReset(page);
  const link = await emailedLink(sandbox, "PASSWORD_RESET");
  const get = async (url, status) => {
    const response = await fetch(url, { redirect: "manual" });
    assert.equal(response.status, status);
    return status === 303 ? response.headers.get("Location") : response.json();
  };

  assert.equal((await get(link, 400)).authEmulator.urlTemplate, `${link}&newPassword=NEW_PASSWORD_HERE`);
  assert.match((await get(`${link}&newPassword=NEW_PASSWORD_HERE`, 400)).authEmulator.error, /something other than/);
  assert.match((await get(`${link}&newPassword=short`, 400)).error.message, /^WEAK_PASSWORD/);
  assert.match((await get(`${link}&newPassword=secret-2&continueUrl=javascript:f()`, 400)).authEmulator.error, /continueUrl/);
  assert.deepEqual(await get(link.replace("resetPassword", "other"), 400), { authEmulator: { error: "Invalid mode" } });
  assert.deepEqual(await get(`${link}&newPassword=secret-2`, 200), {
    authEmulator: { success: "The password has been successfully updated.", email: EMAIL },
  });
  assert.equal((await signIn(page, EMAIL, "secret-2")).uid, uid);

  await sendReset(page);
  const next = await emailedLink(sandbox, "PASSWORD_RESET");
  assert.equal(await get(`${next}&newPassword=secret-3&continueUrl=my.app://done`, 303), "my.app://done");
});

for (const size of ["invisible", "normal"]) {
  test(`phone sign-in passes a reCAPTCHA of ${size} size, twice`, async (t) => {
    const { sandbox, page } = await start(t);
    const sendTwice = async (sdk, auth, size) => {
      const container = document.body.appendChild(document.createElement("button"));
      let solved;
      const called = new Promise((resolve) => (solved = resolve));
      const verifier = new sdk.RecaptchaVerifier(auth, container, { size, callback: solved });
      await verifier.render();
      if (size === "invisible") container.click();
      await called;
      await sdk.signInWithPhoneNumber(auth, "+15555550100", verifier);
      globalThis.confirmation = await sdk.signInWithPhoneNumber(auth, "+15555550101", verifier);
    };
    await withAuth(page, sendTwice, size);
    const confirm = async (code) => (await globalThis.confirmation.confirm(code)).user.phoneNumber;
    assert.equal(await page.evaluate(confirm, await textedCode(sandbox)), "+15555550101");
    assert.deepEqual(page.log.matching(/^(uncaught|error)/), []);
  });
}

test("an SMS second factor is enrolled, and then asked for", async (t) => {
  const { sandbox, page, uid } = await startWithUser(t);
  await callAuth(sandbox, "identitytoolkit.googleapis.com/v1/projects/PROJECT/accounts:update", { localId: uid, emailVerified: true });
  await withAuth(page, async (sdk, auth) => {
    const verifier = new sdk.RecaptchaVerifier(auth, document.body, { size: "invisible" });
    let id;
    globalThis.sendCode = async (options) => (id = await new sdk.PhoneAuthProvider(auth).verifyPhoneNumber(options, verifier));
    globalThis.proof = (code) => sdk.PhoneMultiFactorGenerator.assertion(sdk.PhoneAuthProvider.credential(id, code));
    await globalThis.sendCode({ phoneNumber: "+15555550100", session: await sdk.multiFactor(auth.currentUser).getSession() });
  });
  const enrollAndSignIn = async (sdk, auth, [email, code]) => {
    await sdk.multiFactor(auth.currentUser).enroll(globalThis.proof(code));
    const error = await sdk.signInWithEmailAndPassword(auth, email, "secret-1").catch((error) => error);
    const { hints, session } = (globalThis.resolver = sdk.getMultiFactorResolver(auth, error));
    await globalThis.sendCode({ multiFactorHint: hints[0], session });
  };
  await withAuth(page, enrollAndSignIn, [EMAIL, await textedCode(sandbox)]);
  const resolve = async (code) => (await globalThis.resolver.resolveSignIn(globalThis.proof(code))).user.getIdTokenResult();
  assert.equal((await page.evaluate(resolve, await textedCode(sandbox))).signInSecondFactor, "phone");
});
