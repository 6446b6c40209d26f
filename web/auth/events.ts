/** How the account picker's outcome gets to the SDK. The picker and the receiver are always on one origin. */

/** What the SDK's popup and redirect code waits for. */
export interface AuthEvent {
  type: string;
  eventId?: string | null;
  sessionId?: string;
  tenantId?: string | null;
  /** The SDK sends it to `signInWithIdp` as `requestUri`. */
  urlResponse?: string;
  error?: { code: string };
}

interface PopupMessage {
  firebowlAuthApp: string;
  event: AuthEvent;
}

/** Tells the SDK that no redirect has ended. */
export const NO_EVENT: AuthEvent = { type: "unknown", error: { code: "auth/no-auth-event" } };

/** Names the Firebase app that a picker's or a helper frame's URL is for. */
export function appOf(query: URLSearchParams): string {
  return `${query.get("apiKey") ?? ""}:${query.get("appName") ?? ""}`;
}

/** The receiver is the page runtime in the opener, or the helper frame inside it. */
export function sendToOpener(opener: Window, app: string, event: AuthEvent): void {
  const frames = Array.from({ length: opener.length }, (_, index) => opener[index]);
  const message: PopupMessage = { firebowlAuthApp: app, event };
  for (const receiver of [opener, ...frames].filter(isSameOrigin)) receiver?.postMessage(message, location.origin);
}

/** Posting to any other window would put a warning in the app's console. */
function isSameOrigin(other: Window | undefined): boolean {
  try {
    return other?.location.origin === location.origin;
  } catch {
    return false;
  }
}

export function onPopupEvent(app: string, listener: (event: AuthEvent) => void): void {
  const receive = (message: MessageEvent<PopupMessage | null | undefined>) => {
    if (message.origin !== location.origin || message.data?.firebowlAuthApp !== app) return;
    // The app's own listeners do not expect it.
    message.stopImmediatePropagation();
    listener(message.data.event);
  };
  addEventListener("message", receive, { capture: true });
}

const storageKey = (app: string) => `firebowl:redirectEvent:${app}`;

export function storeRedirectEvent(app: string, event: AuthEvent): void {
  sessionStorage.setItem(storageKey(app), JSON.stringify(event));
}

export function takeRedirectEvent(app: string): AuthEvent | null {
  try {
    const stored = sessionStorage.getItem(storageKey(app));
    sessionStorage.removeItem(storageKey(app));
    return JSON.parse(stored ?? "null") as AuthEvent | null;
  } catch {
    // Storage is blocked.
    return null;
  }
}

/**
 * Where the server holds a redirect's outcome for an app on another host, whose helper frame gets a storage partition
 * apart from the picker's. Null if session storage will do.
 */
export function mailboxUrl(app: string, appUrl: URL): string | null {
  if (appUrl.hostname === location.hostname && appUrl.protocol === location.protocol) return null;
  return `mailbox?${new URLSearchParams({ app, origin: appUrl.origin }).toString()}`;
}
