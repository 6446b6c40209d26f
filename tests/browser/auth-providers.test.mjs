/** Sign-in by popup and by redirect, through the account picker. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { addAccount, callAuth, throughPopup, withAuth } from "./support/auth.mjs";
import { openPage } from "./support/browser.mjs";
import { startSandbox } from "./support/sandbox.mjs";

const MARKUP = `<img src=x onerror="document.title='ran'"> & {accounts}`;

const choose = (name) => (picker) => picker.getByRole("button", { name }).click();

/** `operation` is `signIn`, `link` or `reauthenticate`. Resolves with the user's facts, or an error's code. */
function popup(page, operation, providerId, act) {
  const start = (sdk, auth, [operation, providerId]) => {
    const provider = providerId.startsWith("saml.") ? new sdk.SAMLAuthProvider(providerId) : new sdk.OAuthProvider(providerId);
    return sdk[`${operation}WithPopup`](operation === "signIn" ? auth : auth.currentUser, provider).then(
      ({ user }) => ({ ...user.toJSON(), providers: user.providerData.map((data) => data.providerId) }),
      (error) => error.code,
    );
  };
  return throughPopup(page, () => withAuth(page, start, [operation, providerId]), act);
}

async function redirect(page, operation, act) {
  const from = page.url();
  const start = (sdk, auth, operation) =>
    void sdk[`${operation}WithRedirect`](operation === "signIn" ? auth : auth.currentUser, new sdk.GoogleAuthProvider());
  await withAuth(page, start, operation);
  await act(page);
  await page.waitForURL(from);
  return redirectResult(page);
}

function redirectResult(page) {
  return withAuth(page, (sdk, auth) =>
    sdk.getRedirectResult(auth).then((result) => result && `${result.operationType} ${result.user.email}`, (error) => error.code),
  );
}

test("a popup signs in with each kind of provider", async (t) => {
  const page = await openPage(t, (await startSandbox(t)).app);
  for (const provider of ["google.com", "apple.com", "github.com", "oidc.acme", "saml.acme"]) {
    const email = `ada@${provider}`;
    const user = await popup(page, "signIn", provider, async (picker) => {
      await picker.getByText("There are no").waitFor();
      await addAccount(picker, email, "Ada");
    });
    assert.deepEqual([user.email, user.providers], [email, [provider]]);
  }
  assert.deepEqual(page.log.matching(/^(uncaught|error)/), []);
});

test("the picker offers an account again, as text and by keyboard, and can be cancelled", async (t) => {
  const page = await openPage(t, (await startSandbox(t)).app);
  const first = await popup(page, "signIn", "google.com", (picker) => addAccount(picker, "ada@example.com", MARKUP));
  assert.equal(first.displayName, MARKUP);
  await popup(page, "signIn", "google.com", (picker) => addAccount(picker, "zoe@example.com", "Zoe"));

  const again = await popup(page, "signIn", "google.com", async (picker) => {
    await picker.getByRole("heading", { name: "Sign in with Google" }).waitFor();
    assert.deepEqual(await picker.locator("strong").allTextContents(), [MARKUP, "Zoe"]);
    for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "Enter"]) await picker.keyboard.press(key);
  });
  assert.equal(again.uid, first.uid);
  assert.equal(await popup(page, "signIn", "google.com", choose("Cancel")), "auth/popup-closed-by-user");
});

test("a popup links and reauthenticates, and another account is a mismatch", async (t) => {
  const page = await openPage(t, (await startSandbox(t)).app);
  await popup(page, "signIn", "github.com", (picker) => addAccount(picker, "ben@example.com"));
  const uid = await withAuth(page, async (sdk, auth) => (await sdk.signInAnonymously(auth)).user.uid);
  assert.equal(await popup(page, "link", "github.com", choose("ben@")), "auth/credential-already-in-use");
  const linked = await popup(page, "link", "github.com", (picker) => addAccount(picker, "ada@example.com"));
  assert.deepEqual([linked.uid, linked.providers], [uid, ["github.com"]]);
  assert.equal((await popup(page, "reauthenticate", "github.com", choose("ada@"))).uid, uid);
  assert.equal(await popup(page, "reauthenticate", "github.com", choose("ben@")), "auth/user-mismatch");
});

test("a redirect links, reauthenticates, signs in and can be cancelled, and its result comes once", async (t) => {
  const page = await openPage(t, `${(await startSandbox(t)).app}/?from=here#top`);
  await withAuth(page, async (sdk, auth) => void (await sdk.signInAnonymously(auth)));
  assert.match(await redirect(page, "link", (picker) => addAccount(picker, "ada@example.com")), /^link /);
  assert.match(await redirect(page, "reauthenticate", choose("ada@")), /^reauthenticate /);
  assert.equal(await redirect(page, "signIn", (picker) => addAccount(picker, "ben@example.com")), "signIn ben@example.com");
  await page.reload();
  assert.equal(await redirectResult(page), null);
  assert.equal(await redirect(page, "signIn", choose("Cancel")), "auth/redirect-cancelled-by-user");
});

for (const [variant, path, change] of [
  ["calls connectAuthEmulator", "sdk.js", (source) => `${source}
    import { connectAuthEmulator, getAuth } from "firebase/auth";
    connectAuthEmulator(getAuth(), "http://127.0.0.1:9099");`],
  ["is its own authDomain", "config.js", (source) => source.replace(/authDomain: ".*"/, "authDomain: location.host")],
]) {
  test(`popup and redirect work in a page that ${variant}`, async (t) => {
    const sandbox = await startSandbox(t);
    await sandbox.edit(`public/${path}`, change);
    const page = await openPage(t, sandbox.app);
    assert.equal((await popup(page, "signIn", "google.com", (picker) => addAccount(picker, "a@b.test"))).email, "a@b.test");
    assert.equal(await redirect(page, "signIn", choose("a@b.test")), "signIn a@b.test");
  });
}

test("popup and redirect work with the compat SDK", async (t) => {
  const html = `<!doctype html><link rel="icon" href="data:,"><script type="module">
    import firebase from "firebase/compat/app";
    import "firebase/compat/auth";
    import { config } from "./config.js";
    globalThis.auth = firebase.initializeApp(config).auth();
    globalThis.provider = new firebase.auth.GithubAuthProvider();</script>`;
  const page = await openPage(t, (await startSandbox(t, { files: { "public/index.html": html } })).app);
  const from = page.url();
  const start = () => page.evaluate("auth.signInWithPopup(provider).then(({ user }) => user.uid)");
  const uid = await throughPopup(page, start, (picker) => addAccount(picker, "ada@example.com"));
  await page.evaluate("auth.signOut().then(() => void auth.signInWithRedirect(provider))");
  await choose("ada@")(page);
  await page.waitForURL(from);
  assert.equal(await page.evaluate("auth.getRedirectResult().then(({ user }) => user.uid)"), uid);
});

test("a tenant has its own accounts", async (t) => {
  const sandbox = await startSandbox(t);
  const { tenantId } = await callAuth(sandbox, "identitytoolkit.googleapis.com/v2/projects/PROJECT/tenants", {});
  const page = await openPage(t, sandbox.app);
  await popup(page, "signIn", "google.com", (picker) => addAccount(picker, "ben@example.com"));
  await withAuth(page, (sdk, auth, tenantId) => void (auth.tenantId = tenantId), tenantId);
  const user = await popup(page, "signIn", "google.com", async (picker) => {
    await picker.getByText(`no Google test accounts in the tenant ${tenantId}`).waitFor();
    await addAccount(picker, "ada@example.com");
  });
  assert.equal(user.tenantId, tenantId);
  assert.equal((await popup(page, "signIn", "google.com", choose("ada@"))).uid, user.uid);
});

test("the picker refuses a redirectUrl that is script", async (t) => {
  const { hosts } = await startSandbox(t);
  const query = new URLSearchParams({ apiKey: "key", providerId: MARKUP, redirectUrl: "javascript:document.title='ran'" });
  const picker = await openPage(t, `http://${hosts.auth}/emulator/auth/handler?${query}`);
  await addAccount(picker, "ada@example.com");
  await picker.getByText("redirectUrl must be an http or https URL").waitFor();
  assert.equal(await picker.title(), `Sign in with ${MARKUP}`);
});

/** The part of a page on another server, as gapi plays it: opens the helper frame and resolves with its first event. */
function firstEvent(page, frameUrl) {
  const listen = (src) =>
    new Promise((resolve) => {
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { name: "I0", src }));
      const ping = { s: ":/I0:_g_ping", f: "..", r: "..", t: "42", c: 1, a: [null], g: false };
      addEventListener("message", ({ data }) => {
        const { h, s, t, a } = JSON.parse(data.slice(2));
        if (h === "I0") frame.contentWindow.postMessage(`!_${JSON.stringify(ping)}`, "*");
        if (s === "/I0::authEvent" && t === "42") (globalThis.deliver ?? resolve)(a[0].authEvent);
      });
    });
  return page.evaluate(listen, frameUrl);
}

for (const host of ["127.0.0.1", "localhost"]) {
  test(`the Auth port's helper frame tells a page on ${host} of a redirect and a popup`, async (t) => {
    const { app, hosts } = await startSandbox(t);
    const from = `http://${host}:${new URL(app).port}/__/firebase/init.json`;
    const url = (path, fields) =>
      `http://${hosts.auth}/emulator/auth/${path}?${new URLSearchParams({ apiKey: "key", appName: "app", ...fields })}`;
    const handler = (authType) => url("handler", { authType, providerId: "google.com", redirectUrl: from, eventId: "7" });
    const emailOf = ({ urlResponse }) => JSON.parse(new URL(urlResponse).searchParams.get("id_token")).email;

    const page = await openPage(t, handler("signInViaRedirect"));
    await addAccount(page, "ada@example.com");
    await page.waitForURL(from);
    assert.equal(emailOf(await firstEvent(page, url("iframe"))), "ada@example.com");
    await page.reload();
    assert.equal((await firstEvent(page, url("iframe"))).error.code, "auth/no-auth-event");

    const open = (url) => new Promise((resolve) => ((globalThis.deliver = resolve), window.open(url)));
    const [event] = await Promise.all([
      page.evaluate(open, handler("linkViaPopup")),
      page.waitForEvent("popup").then((picker) => addAccount(picker, "ben@example.com")),
    ]);
    assert.deepEqual([event.type, event.eventId, emailOf(event)], ["linkViaPopup", "7", "ben@example.com"]);
  });
}
