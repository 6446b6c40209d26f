/** Runs before any app code in every page and worker, and puts the Firebase SDKs on the sandbox. */
import { connectBridge } from "./bridge";
import { config } from "./config";
import { diagnostics, log } from "./diagnostics";
import { patchElements } from "./elements";
import { patchEventSource } from "./event-source";
import { patchFetch } from "./fetch";
import { patchNavigation } from "./navigation";
import { patchSockets } from "./sockets";
import { patchWorkers } from "./workers";
import { patchXhr } from "./xhr";

// Each module of a worker may carry a copy.
if (!Object.hasOwn(globalThis, "__firebowl")) {
  Object.defineProperty(globalThis, "__firebowl", { value: diagnostics });
  patchFetch();
  patchXhr();
  patchSockets();
  patchEventSource();
  patchWorkers();

  if (typeof document !== "undefined") {
    patchElements(window);
    patchNavigation();
    connectBridge();
    log("info", `This page is on the local sandbox (project ${config.project}), not on production Firebase.`);
  }
}
