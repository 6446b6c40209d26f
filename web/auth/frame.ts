/**
 * The hidden frame that tells a page without the runtime how a popup or a redirect ended. That page talks to it
 * through Google's gapi. This speaks gapi's messages itself, and so loads nothing.
 */
import { appOf, type AuthEvent, mailboxUrl, NO_EVENT, onPopupEvent, takeRedirectEvent } from "./events";

/** A message is this prefix and JSON. */
const PREFIX = "!_";

interface Call {
  /** `SENDER:RECEIVER:METHOD`, or `__cb` for an answer. */
  s: string;
  /** The token that the parent gave this frame. */
  t: string;
  /** The id to answer to. */
  c: number | null;
}

const app = appOf(new URLSearchParams(location.search));

type Deliver = (event: AuthEvent) => void;
let connect: ((deliver: Deliver) => void) | undefined;
const connection = new Promise<Deliver>((resolve) => (connect = resolve));

// The SDK opens a popup without waiting for this frame, so an event may come before the parent's first call.
onPopupEvent(app, (event) => {
  if (connect) greet();
  void connection.then((deliver) => {
    deliver(event);
  });
});

addEventListener("message", ({ source, origin, data }: MessageEvent<unknown>) => {
  if (source !== parent || typeof data !== "string" || !data.startsWith(PREFIX)) return;
  const call = JSON.parse(data.slice(PREFIX.length)) as Call;
  const [parentName = "", ownName = "", method] = call.s.split(":");
  const send = (service: string, ...args: unknown[]) => {
    const message = { s: service, f: window.name, r: window.name, t: call.t, c: null, a: args, g: false };
    parent.postMessage(PREFIX + JSON.stringify(message), origin);
  };

  // The SDK waits for an answer to `_g_restyle` and `_g_ping`, whatever it is.
  if (call.c) send("__cb", call.c, [method === "webStorageSupport" ? { status: "ACK", webStorageSupport: true } : null]);
  if (!connect) return;

  const deliver = (authEvent: AuthEvent) => {
    send(`${ownName}:${parentName}:authEvent`, { type: "authEvent", authEvent });
  };
  connect(deliver);
  connect = undefined;
  void redirectEvent(origin).then((event) => {
    deliver(event ?? NO_EVENT);
  });
});

async function redirectEvent(appOrigin: string): Promise<AuthEvent | null> {
  const mailbox = mailboxUrl(app, new URL(appOrigin));
  if (mailbox === null) return takeRedirectEvent(app);
  return (await (await fetch(mailbox, { method: "DELETE" })).json()) as AuthEvent | null;
}

/** The parent holds its calls until this. Chromium can lose one that is sent just as the popup opens. */
function greet(): void {
  parent.postMessage(PREFIX + JSON.stringify({ h: window.name }), "*");
}

greet();
