import { config, ORIGIN, SANDBOX_URL } from "./config";
import { logErrorOnce } from "./diagnostics";

const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

const services = config.services.map(({ pattern, refusal }) => ({ pattern: new RegExp(pattern), refusal }));

export interface Diversion {
  /** On the page's origin, with an HTTP scheme. */
  url: string;
  refusal: string | null;
}

/** Where the sandbox answers for a URL, if it is Firebase's. A refusal is also said in the console. */
export function diversionOf(input: unknown): Diversion | undefined {
  const url = parseUrl(input);
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) return undefined;
  // An app may give its own host as `authDomain`.
  if (url.host === ORIGIN.host && !url.pathname.startsWith("/__/auth/")) return undefined;

  for (const host of serviceHosts(url)) {
    const target = host + url.pathname;
    const service = services.find(({ pattern }) => pattern.test(target));
    if (!service) continue;
    if (service.refusal !== null) logErrorOnce(service.refusal);
    return { url: SANDBOX_URL + target + url.search + url.hash, refusal: service.refusal };
  }
  return undefined;
}

/** The sandbox's URL for a Firebase URL. Anything else comes back untouched. */
export function divert<T>(input: T): T | string {
  return diversionOf(input)?.url ?? input;
}

export function toWebSocketUrl(url: string): string {
  return url.replace(/^http/, "ws");
}

export function parseUrl(input: unknown): URL | undefined {
  try {
    return new URL(String(input), typeof document === "undefined" ? location.href : document.baseURI);
  } catch {
    return undefined;
  }
}

/** The names under which the service table may know a URL's host. */
export function serviceHosts({ hostname, port }: URL): string[] {
  const isLocal = LOOPBACK.test(hostname) || hostname === ORIGIN.hostname;
  const emulators = config.emulators.filter(
    (emulator) => String(emulator.port) === port && (isLocal || emulator.host === hostname),
  );
  return [...emulators.map(({ name }) => `${name}.emulator`), hostname];
}
