import { diversionOf } from "./divert";
import { interceptMethod } from "./patch";

const AUTH_HANDLER = /\/(__|emulator)\/auth\/handler$/;

/** Keeps popups, redirects and links that lead to Firebase on the sandbox. */
export function patchNavigation(): void {
  interceptMethod(window, "open", (args, proceed) => {
    const [url, ...rest] = args;
    const diversion = diversionOf(url);
    if (!diversion) return proceed(...args);
    // `signInWithPopup` rejects with what is thrown here.
    if (diversion.refusal !== null && AUTH_HANDLER.test(new URL(diversion.url).pathname)) {
      throw Object.assign(new Error(diversion.refusal), { name: "FirebaseError", code: "auth/operation-not-allowed" });
    }
    return proceed(diversion.url, ...rest);
  });

  // An assignment to `location` cannot be patched, only cancelled.
  const navigation = Reflect.get(window, "navigation") as EventTarget | undefined;
  navigation?.addEventListener("navigate", (event) => {
    const diversion = diversionOf((event as Event & { destination: { url: string } }).destination.url);
    if (!diversion || !event.cancelable) return;
    event.preventDefault();
    setTimeout(() => {
      location.assign(diversion.url);
    });
  });
}
