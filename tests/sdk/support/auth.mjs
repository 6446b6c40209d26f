// Test files run side by side against one sandbox, so each Auth test takes a project of its own.

import { randomUUID } from "node:crypto";
import * as adminApp from "firebase-admin/app";
import * as adminAuth from "firebase-admin/auth";
import { deleteApp, initializeApp } from "firebase/app";
import { connectAuthEmulator, getAuth } from "firebase/auth";

export const origin = `http://${process.env.FIREBASE_AUTH_EMULATOR_HOST}`;

/** An empty project, with its Admin SDK and a way to open web clients, all closed when the test ends. */
export async function newProject(t) {
  const projectId = `demo-${randomUUID()}`;
  // This makes the project live, so that its id works as an API key.
  await clearAccounts(projectId);
  const backend = adminApp.initializeApp({ projectId }, projectId);
  t.after(() => adminApp.deleteApp(backend));

  function newClient() {
    const app = initializeApp({ projectId, apiKey: projectId }, randomUUID());
    t.after(() => deleteApp(app));
    const auth = getAuth(app);
    connectAuthEmulator(auth, origin, { disableWarnings: true });
    return auth;
  }
  return { projectId, admin: adminAuth.getAuth(backend), auth: newClient(), newClient };
}

export async function clearAccounts(projectId) {
  const response = await fetch(`${origin}/emulator/v1/projects/${projectId}/accounts`, { method: "DELETE" });
  if (!response.ok) throw new Error(`clearing ${projectId}: ${await response.text()}`);
}

/** Token times are whole seconds. Refreshes until the server's clock has left the second of the user's token. */
export async function refreshIntoNextSecond(user) {
  const { iat } = (await user.getIdTokenResult()).claims;
  for (;;) {
    const { claims } = await user.getIdTokenResult(true);
    if (claims.iat > iat) return claims;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** The unused `oobCodes` or `verificationCodes` of a project, or of `PROJECT/tenants/TENANT`, oldest first. */
export async function codes(scope, kind) {
  return (await (await fetch(`${origin}/emulator/v1/projects/${scope}/${kind}`)).json())[kind];
}

/** Posts to Identity Toolkit as an admin. Resolves to the reply, which may be an error. */
export async function post(path, body) {
  const headers = { authorization: "Bearer owner" };
  const url = `${origin}/identitytoolkit.googleapis.com/${path}`;
  return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
