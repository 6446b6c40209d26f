/** Stand-ins for the Google scripts that the SDK waits on. Without them, Auth or Firestore would stall offline. */
import { SANDBOX_URL } from "./config";
import { diversionOf, parseUrl } from "./divert";
import { installGapi } from "./gapi";
import { installRecaptcha } from "./recaptcha";

const EMPTY_SCRIPT = `${SANDBOX_URL}empty.js`;
const RECAPTCHA = /^www\.google\.com\/recaptcha\/(api|enterprise)\.js$/;

/** If the SDK is loading one of those scripts, installs its stand-in and returns the URL to load in its place. */
export function standInFor(input: unknown): string | undefined {
  const url = parseUrl(input);
  if (!url) return undefined;
  const target = url.host + url.pathname;
  const callback = url.searchParams.get("onload") ?? "";

  // An app's own use of these scripts is not Firebase's, and is left alone.
  if (target === "apis.google.com/js/api.js" && callback.startsWith("__iframefcb")) {
    installGapi();
    queueMicrotask(Reflect.get(globalThis, callback) as () => void);
    return EMPTY_SCRIPT;
  }
  if (RECAPTCHA.test(target) && callback.startsWith("__rcb")) {
    installRecaptcha();
    queueMicrotask(Reflect.get(globalThis, callback) as () => void);
    return EMPTY_SCRIPT;
  }
  if (RECAPTCHA.test(target) && document.querySelector("[id^=fire_app_check_]")) {
    installFailingRecaptcha();
    return EMPTY_SCRIPT;
  }
  return undefined;
}

/** Once attestation has failed, App Check lets every other service go on without a token. */
function installFailingRecaptcha(): void {
  const refusal = diversionOf("https://firebaseappcheck.googleapis.com/")?.refusal;
  const recaptcha = {
    ready(callback: () => void) {
      callback();
    },
    render: () => 0,
    execute: () => Promise.reject(new Error(refusal ?? undefined)),
  };
  Reflect.set(globalThis, "grecaptcha", { ...recaptcha, enterprise: recaptcha });
}
