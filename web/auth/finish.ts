/** Takes the picker's outcome back to the app that asked for it. */
import { appOf, type AuthEvent, mailboxUrl, sendToOpener, storeRedirectEvent } from "./events";

/** The claims of the provider's ID token. */
export interface Account {
  sub: string;
  email?: string;
  name?: string;
  screen_name?: string;
  picture?: string;
}

export const query = new URLSearchParams(location.search);
export const providerId = query.get("providerId") ?? "";
export const tenantId = query.get("tid") ?? query.get("tenantId");

/** Production does not take an address from these as verified. */
const UNVERIFIED_PROVIDERS = ["github.com", "facebook.com", "twitter.com"];

const type = query.get("authType") ?? "signInViaRedirect";
const isPopup = /popup/i.test(type);

/** A native app's browser tab has its own way to close. */
export const isForNativeApp = !isPopup && (query.has("apn") || query.has("ibi"));

export function signInAs(account: Account): Promise<void> {
  const claims = { ...account, email_verified: !UNVERIFIED_PROVIDERS.includes(providerId) };
  const response = new URLSearchParams({ providerId, id_token: JSON.stringify(claims) });
  if (providerId.startsWith("saml.")) {
    response.set("SAMLResponse", JSON.stringify({ assertion: { subject: { nameId: account.email } } }));
  }
  return finish({ urlResponse: `${location.origin}${location.pathname}?${response.toString()}` });
}

export function cancel(): Promise<void> {
  return finish({ error: { code: isPopup ? "auth/popup-closed-by-user" : "auth/redirect-cancelled-by-user" } });
}

export function randomDigits(length: number): string {
  return crypto.getRandomValues(new Uint8Array(length)).reduce((digits, byte) => digits + String(byte % 10), "");
}

async function finish(outcome: Pick<AuthEvent, "urlResponse" | "error">): Promise<void> {
  const event = { type, eventId: query.get("eventId"), sessionId: randomDigits(20), tenantId, ...outcome };
  if (isPopup) {
    const opener = window.opener as Window | null;
    if (!opener) throw new Error("The page that opened this window is gone. Close it, and sign in from the app again.");
    // The SDK closes the popup.
    sendToOpener(opener, appOf(query), event);
  } else if (isForNativeApp) {
    location.replace(query.has("apn") ? androidLink(event) : appleLink(event));
  } else {
    await redirect(event);
  }
}

async function redirect(event: AuthEvent): Promise<void> {
  const target = query.get("redirectUrl") ?? "";
  if (!/^https?:\/\//i.test(target)) throw new Error("redirectUrl must be an http or https URL. Sign in from the app again.");
  const mailbox = mailboxUrl(appOf(query), new URL(target));
  if (mailbox === null) storeRedirectEvent(appOf(query), event);
  else await fetch(mailbox, { method: "PUT", body: JSON.stringify(event) });
  location.replace(target);
}

function androidLink({ type, eventId, urlResponse }: AuthEvent): string {
  const extras = { package: query.get("apn"), "S.authType": type, "S.eventId": eventId, "S.link": urlResponse };
  const fields = Object.entries(extras).map(([name, value]) => (value ? `${name}=${encodeURIComponent(value)};` : ""));
  return `intent://firebase.auth/#Intent;scheme=genericidp;${fields.join("")}B.encryptionEnabled=false;end;`;
}

function appleLink({ type, eventId, urlResponse = "" }: AuthEvent): string {
  const appId = query.get("appId")?.replaceAll(":", "-");
  const ownScheme = query.get("clientId")?.split(".").reverse().join(".") ?? (appId && `app-${appId}`);
  const scheme = ownScheme ?? query.get("ibi") ?? "";
  // No scheme that runs script has a dot or a dash.
  if (!/^[a-z][a-z0-9]*[.-][a-z0-9.-]+$/i.test(scheme)) throw new Error(`"${scheme}" is not an app's URL scheme.`);
  const fields = new URLSearchParams({ authType: type, link: urlResponse, ...(eventId ? { eventId } : {}) });
  const callback = `${location.origin}/__/auth/callback?${fields.toString()}`;
  return `${scheme}://${ownScheme ? "firebaseauth" : "google"}/link?deep_link_id=${encodeURIComponent(callback)}`;
}
