/** The page's one WebSocket to the sandbox. Its messages mirror crates/server/src/app/bridge.rs. */
import { SANDBOX_URL } from "./config";
import { diagnostics, log, logError, logErrorOnce, type RulesStatus } from "./diagnostics";
import { toWebSocketUrl } from "./divert";

const PROTOCOL_VERSION = 1;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

type ServerMessage =
  | { type: "hello"; version: number; project: string }
  | { type: "rules"; rules: RulesStatus[] }
  | { type: "problem"; message: string };

export function connectBridge(retryMs = FIRST_RETRY_MS): void {
  const socket = new WebSocket(toWebSocketUrl(`${SANDBOX_URL}bridge`));
  let compatible = true;

  socket.onopen = () => {
    socket.send(JSON.stringify({ type: "hello", version: PROTOCOL_VERSION }));
  };
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    const message = JSON.parse(data) as ServerMessage;
    switch (message.type) {
      case "hello":
        compatible = message.version === PROTOCOL_VERSION;
        if (!compatible) logErrorOnce("Another version of firebowl now serves this page. Reload it.");
        diagnostics.project = message.project;
        retryMs = FIRST_RETRY_MS;
        break;
      case "rules":
        updateRules(message.rules);
        // Only now, so that a script which waits for "connected" finds the rules too.
        diagnostics.connection = "connected";
        break;
      case "problem":
        logErrorOnce(message.message);
        break;
    }
  };
  socket.onclose = () => {
    if (diagnostics.connection === "connected") log("warn", "Lost the sandbox. Reconnecting.");
    diagnostics.connection = "disconnected";
    if (compatible) setTimeout(connectBridge, retryMs, Math.min(retryMs * 2, LONGEST_RETRY_MS));
  };
}

function updateRules(rules: RulesStatus[]): void {
  const previous = diagnostics.rules;
  diagnostics.rules = rules;
  // Several databases or buckets may share a file.
  for (const { file, hash, error } of new Map(rules.map((status) => [status.file, status])).values()) {
    const before = previous.find((status) => status.file === file);
    if (error !== null && error !== before?.error) {
      const inForce = hash === null ? "Every request is denied" : "The last good rules stay in force";
      logError(`${file} has an error. ${inForce}.\n${error}`);
    } else if (error === null && before && (before.hash !== hash || before.error !== null)) {
      log("info", `Reloaded ${file}.`);
    }
  }
}
