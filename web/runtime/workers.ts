import { divert, parseUrl } from "./divert";
import { interceptMethod, mapConstructorUrl } from "./patch";

export function patchWorkers(): void {
  interceptMethod(globalThis, "importScripts", (urls, proceed) => proceed(...urls.map(divert)));

  // The server knows a worker's script by `Sec-Fetch-Dest`, which a page on plain HTTP on the LAN does not send.
  if (isSecureContext) return;
  mapConstructorUrl("Worker", markAsWorker);
  mapConstructorUrl("SharedWorker", markAsWorker);
}

function markAsWorker(input: unknown): unknown {
  const url = parseUrl(input);
  if (url?.host !== location.host) return input;
  url.search += `${url.search ? "&" : ""}__firebowl_worker`;
  return url;
}
