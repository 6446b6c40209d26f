import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { newProject, origin } from "./support/auth.mjs";

const V1 = "/identitytoolkit.googleapis.com/v1";
const ADA = { email: "ada@example.com", password: "lovelace" };

async function send(method, path, body, headers = {}) {
  const response = await fetch(origin + path, {
    method,
    headers: { "content-type": "application/json", ...headers },
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  return { status: response.status, body: await response.json() };
}

describe("Auth over plain HTTP", { concurrency: true }, () => {
  test("answers the readiness probe", async () => {
    assert.equal((await send("GET", "/")).body.authEmulator.ready, true);
  });

  test("an API key that names no project selects the default one", async () => {
    const { body } = await send("POST", `${V1}/accounts:signUp`, {}, { "x-goog-api-key": "AIza-any" });
    const claims = JSON.parse(Buffer.from(body.idToken.split(".")[1], "base64url"));
    assert.equal(claims.aud, process.env.GCLOUD_PROJECT);
  });

  test("serves the paths that mobile SDKs use, and snake-case JSON", async (t) => {
    const { projectId } = await newProject(t);
    const legacy = (name, body) => send("POST", `/www.googleapis.com/identitytoolkit/v3/relyingparty/${name}?key=${projectId}`, body);
    const { localId } = (await legacy("signupNewUser", ADA)).body;
    const { refreshToken } = (await legacy("verifyPassword", ADA)).body;
    const grant = { grant_type: "refresh_token", refresh_token: refreshToken };
    const refreshed = await send("POST", `/securetoken.googleapis.com/v1/token?key=${projectId}`, grant);
    const [user] = (await legacy("getAccountInfo", { idToken: refreshed.body.id_token })).body.users;
    assert.deepEqual([user.localId, atob(user.passwordHash), user.salt], [localId, "REDACTED", undefined]);
  });

  test("a client cannot set what only an admin may", async (t) => {
    const { projectId, admin } = await newProject(t);
    const call = (name, body) => send("POST", `${V1}/accounts:${name}?key=${projectId}`, body);
    const { localId, idToken } = (await call("signUp", { ...ADA, emailVerified: true })).body;
    const before = (await admin.getUser(localId)).toJSON();
    const cases = [
      ["signUp", { localId: "root" }, /^UNEXPECTED_PARAMETER/],
      ["signUp", { targetProjectId: "other" }, /^INSUFFICIENT_PERMISSION/],
      ["lookup", { localId: [localId] }, /^MISSING_ID_TOKEN/],
      ["delete", { localId }, /^MISSING_ID_TOKEN/],
      ["update", { localId, displayName: "Eve" }, /^INVALID_REQ_TYPE/],
      ["update", { idToken, customAttributes: '{"admin":true}' }, /^INSUFFICIENT_PERMISSION/],
      ["update", { idToken, linkProviderUserInfo: { providerId: "github.com", rawId: "1" } }, /^INSUFFICIENT_PERMISSION/],
      ["update", { idToken, disableUser: true }, /^OPERATION_NOT_ALLOWED/],
    ];
    for (const [name, body, message] of cases) {
      assert.match((await call(name, body)).body.error.message, message);
    }
    await call("update", { idToken, emailVerified: true, phoneNumber: "+15555550100" });
    assert.equal(before.emailVerified, false);
    assert.deepEqual((await admin.getUser(localId)).toJSON(), before);
  });

  test("refuses bad requests with a reason", async () => {
    const signUp = `${V1}/accounts:signUp?key=k`;
    const cases = [
      [["POST", signUp, "{"], 400, /^Invalid JSON payload received/],
      [["POST", signUp, "[]"], 400, /^Invalid JSON payload received/],
      [["POST", signUp, `{"a":${"[".repeat(100_000)}`], 400, /^Invalid JSON payload received/],
      [["POST", signUp, { email: {} }], 400, /\/email must be a string/],
      [["POST", `${V1}/accounts:signUp`, {}], 403, /missing a valid API key/],
      [["POST", signUp, {}, { authorization: "Bearer nobody" }], 401, /Bearer owner/],
      [["GET", `${V1}/projects/p/accounts:batchGet?key=k`], 400, /^INSUFFICIENT_PERMISSION/],
      [["POST", "/securetoken.googleapis.com/v1/token?key=k", { grantType: "password" }], 400, /^INVALID_GRANT_TYPE/],
      [["POST", `${V1}/accounts:signInWithGameCenter?key=k`, {}], 501, /^UNIMPLEMENTED : .*GameCenter/],
      [["POST", "/v1/accounts:signUp?key=k", {}], 404, /identitytoolkit\.googleapis\.com/],
    ];
    for (const [request, status, message] of cases) {
      const reply = await send(...request);
      assert.equal(reply.status, status, request[1]);
      assert.match(reply.body.error.message, message);
    }
  });

  test("the config route turns on email privacy, which outlasts a clear", async (t) => {
    const { projectId } = await newProject(t);
    const emulator = `/emulator/v1/projects/${projectId}`;
    await send("PATCH", `${emulator}/config`, { emailPrivacyConfig: { enableImprovedEmailPrivacy: true } });
    await send("DELETE", `${emulator}/accounts`);
    assert.deepEqual((await send("GET", `${emulator}/config`)).body, {
      signIn: { allowDuplicateEmails: false },
      emailPrivacyConfig: { enableImprovedEmailPrivacy: true },
    });
    const { body } = await send("POST", `${V1}/accounts:signInWithPassword?key=${projectId}`, ADA);
    assert.equal(body.error.message, "INVALID_LOGIN_CREDENTIALS");
  });

  test("tells a page that its domain is authorized and that reCAPTCHA is off", async () => {
    const project = await send("GET", `${V1}/projects?key=k`);
    assert.ok(project.body.authorizedDomains.includes(new URL(origin).hostname));
    const recaptcha = await send("GET", "/identitytoolkit.googleapis.com/v2/recaptchaConfig?key=k");
    assert.deepEqual(
      recaptcha.body.recaptchaEnforcementState.map((state) => state.enforcementState),
      ["OFF", "OFF"],
    );
  });
});
