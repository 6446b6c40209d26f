/** The Database's REST streams, each carried over a WebSocket. Six of them would otherwise stall the app's origin. */
import { openBackChannel } from "./back-channel";
import { diversionOf } from "./divert";
import { interceptConstructor } from "./patch";

const RETRY_MS = 3000;

export function patchEventSource(): void {
  interceptConstructor("EventSource", (args, construct) => {
    const [url, ...rest] = args;
    const diversion = diversionOf(url);
    if (!diversion) return construct(...args);
    const source = construct(diversion.url, ...rest) as EventSource;
    if (diversion.refusal === null && new URL(diversion.url).pathname.endsWith(".json")) {
      impersonateStream(source, diversion.url, new URL(String(url)));
    }
    return source;
  });
}

/** Plays the stream on a source that is closed before it connects, by shadowing its state. */
function impersonateStream(source: EventSource, url: string, original: URL): void {
  source.close();
  let readyState: number = source.CONNECTING;
  let stop: () => void;
  const close = () => {
    readyState = source.CLOSED;
    stop();
  };
  Object.defineProperties(source, {
    url: { value: original.href },
    readyState: { get: () => readyState },
    close: { value: close, writable: true, configurable: true },
  });

  const reconnect = () => {
    const timer = setTimeout(connect, RETRY_MS);
    stop = () => {
      clearTimeout(timer);
    };
    readyState = source.CONNECTING;
    source.dispatchEvent(new Event("error"));
  };
  function connect() {
    let unread = "";
    stop = openBackChannel(url, {
      start(status) {
        if (status === 200) readyState = source.OPEN;
        else close();
        source.dispatchEvent(new Event(status === 200 ? "open" : "error"));
      },
      piece(text) {
        const events = (unread + text).split("\n\n");
        unread = events.pop() ?? "";
        for (const event of events) if (readyState === source.OPEN) source.dispatchEvent(parseEvent(event, original));
      },
      end: reconnect,
      fail: reconnect,
    });
  }
  connect();
}

function parseEvent(text: string, { origin }: URL): MessageEvent {
  const lines = text.split("\n");
  const field = (start: string) => lines.find((line) => line.startsWith(start))?.slice(start.length);
  return new MessageEvent(field("event: ") ?? "message", { data: field("data: "), origin });
}
