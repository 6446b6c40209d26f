/** What the tests of Auth's pages share. */
import assert from "node:assert/strict";

/** Runs `action(sdk, auth, argument)` in the page, with the modular SDK. */
export function withAuth(page, action, argument) {
  return page.evaluate(`import("/sdk.js").then((sdk) => (${action})(sdk, sdk.getAuth(), ${JSON.stringify(argument)}))`);
}

/** Calls the Auth port as an admin, and posts `body` if there is one. */
export async function callAuth(sandbox, path, body) {
  const headers = { "Authorization": "Bearer owner", "Content-Type": "application/json" };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(`http://${sandbox.hosts.auth}/${path.replace("PROJECT", sandbox.project)}`, request);
  const reply = await response.json();
  assert.ok(response.ok, JSON.stringify(reply));
  return reply;
}

export async function emailedLink(sandbox, requestType) {
  const { oobCodes } = await callAuth(sandbox, "emulator/v1/projects/PROJECT/oobCodes");
  return oobCodes.findLast((code) => code.requestType === requestType).oobLink;
}

export async function textedCode(sandbox) {
  return (await callAuth(sandbox, "emulator/v1/projects/PROJECT/verificationCodes")).verificationCodes.at(-1).code;
}

/** Signs in to a new account in the account picker. */
export async function addAccount(picker, email, name = "") {
  await picker.getByRole("button", { name: "Add new account" }).click();
  await picker.getByLabel("Email").fill(email);
  await picker.getByLabel("Display name").fill(name);
  await picker.getByRole("button", { name: "Sign in" }).click();
}

/** Resolves with the result of `start`, which opens a popup, once `act` has dealt with that popup and it has closed. */
export async function throughPopup(page, start, act) {
  const dealWithPopup = async (popup) => {
    const closed = popup.waitForEvent("close");
    // The SDK may close the popup before Playwright has seen the click through.
    await act(popup).catch((error) => assert.match(error.message, /has been closed/));
    await closed;
  };
  const [, result] = await Promise.all([page.waitForEvent("popup").then(dealWithPopup), start()]);
  return result;
}
