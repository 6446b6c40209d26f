/**
 * The Database's long polling. Each tab keeps one script request hanging, so six would stall the app's origin. That
 * request travels over a WebSocket. Its script, which crates/server/src/database/polling writes, is read and not run,
 * since a content security policy may forbid running text.
 */
import { openBackChannel } from "./back-channel";
import { diversionOf } from "./divert";

const DELIVERY = /^deliver\((\d+), JSON\.parse\((".*")\)\);$/s;

/** The SDK's blank frame, once the session's first script has run in it. */
interface PollingFrame {
  deliver?: (packet: number, messages: unknown) => void;
  command?: (name: string) => void;
}

/** Whether `url` is a poll that only waits. If so, `script` gets its events without loading anything. */
export function carryPoll(script: Element, url: unknown): boolean {
  const { deliver, command } = (script.ownerDocument.defaultView ?? {}) as PollingFrame;
  const diversion = String(url).includes("/.lp?") ? diversionOf(url) : undefined;
  if (!deliver || !command || diversion?.refusal !== null) return false;
  const { searchParams } = new URL(diversion.url);
  if (!searchParams.has("id") || searchParams.has("seg0")) return false;

  let source = "";
  openBackChannel(diversion.url, {
    start: () => undefined,
    piece(text) {
      source += text;
    },
    end() {
      // The SDK empties its frame when it closes the connection.
      if (!script.isConnected) return;
      const [, packet, messages] = DELIVERY.exec(source) ?? [];
      try {
        if (messages === undefined) command("close");
        else deliver(Number(packet), JSON.parse(JSON.parse(messages) as string));
      } finally {
        script.dispatchEvent(new Event("load"));
      }
    },
    fail() {
      if (script.isConnected) script.dispatchEvent(new Event("error"));
    },
  });
  return true;
}
