import { appOf, type AuthEvent, NO_EVENT, onPopupEvent, takeRedirectEvent } from "../auth/events";

/**
 * The SDK hears of popups and redirects from a hidden frame, which it opens through gapi. The account picker is on
 * the page's own origin, so this needs no frame.
 */
export function installGapi(): void {
  const open = ({ url }: { url: string }, opened: (frame: object) => unknown) =>
    Promise.resolve(opened(helperFrame(appOf(new URL(url).searchParams))));
  Reflect.set(globalThis, "gapi", {
    load(_module: string, { callback }: { callback: () => void }) {
      callback();
    },
    iframes: { getContext: () => ({ open }) },
  });
}

function helperFrame(app: string): object {
  return {
    restyle: () => Promise.resolve(),
    ping: () => Promise.resolve(),
    register(_type: string, listener: (message: object) => void) {
      const deliver = (authEvent: AuthEvent) => {
        listener({ type: "authEvent", authEvent });
      };
      onPopupEvent(app, deliver);
      queueMicrotask(() => {
        deliver(takeRedirectEvent(app) ?? NO_EVENT);
      });
    },
    // Any answer to this makes the SDK throw.
    send: () => undefined,
  };
}
