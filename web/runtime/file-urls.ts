/**
 * Download URLs inside longer text. The app holds them in production's form, which is the only one that the SDK's
 * `ref` accepts and which outlives the sandbox's port. They turn local as they enter the document, and back as they leave.
 */
import { config, SANDBOX_URL } from "./config";
import { parseUrl, serviceHosts } from "./divert";

/** An origin, and enough of the path to tell the service. Not one inside another URL's path or query. */
const URL_START = /(?<![^\s"'(,;])(https?:\/\/[\w.:[\]-]+)(?=\/([\w./-]*))/g;

const patterns = config.services.filter(({ files }) => files).map(({ pattern }) => new RegExp(pattern));

/** For each local prefix, the origin that it last took the place of. */
const origins = new Map([[`${SANDBOX_URL}firebasestorage.googleapis.com`, "https://firebasestorage.googleapis.com"]]);

/** Points each file's URL in an attribute or in CSS at the sandbox. A value with none comes back untouched. */
export function localizeFiles<T>(input: T): T | string {
  const text = input instanceof URL ? input.href : input;
  if (typeof text !== "string" || !text.includes("://")) return input;
  const localized = text.replace(URL_START, (_, origin: string, path: string) => {
    const url = parseUrl(origin);
    const host = url && serviceHosts(url).find((name) => patterns.some((pattern) => pattern.test(`${name}/${path}`)));
    if (!host) return origin;
    origins.set(SANDBOX_URL + host, origin);
    return SANDBOX_URL + host;
  });
  return localized === text ? input : localized;
}

export function restoreFiles(value: unknown): unknown {
  if (typeof value !== "string" || !value.includes(SANDBOX_URL)) return value;
  return [...origins].reduce((text, [local, origin]) => text.replaceAll(`${local}/`, `${origin}/`), value);
}
