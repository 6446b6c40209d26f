/** What the server tells the runtime. It mirrors `Config` in crates/server/src/app/runtime.rs. */
export interface Config {
  version: string;
  project: string;
  /** The first whose pattern matches a URL owns it. */
  services: Service[];
  emulators: Emulator[];
}

export interface Service {
  /** A regular expression for a URL's host and path. An emulator's host reads `NAME.emulator`. */
  pattern: string;
  /** Why the sandbox refuses this service, or null when it answers. */
  refusal: string | null;
  /** Whether apps put its URLs in markup and styles. */
  files: boolean;
}

export interface Emulator {
  name: string;
  host: string;
  port: number;
}

// The server wraps the bundle in a function that takes this argument.
declare const FIREBOWL_CONFIG: Config;

export const config = FIREBOWL_CONFIG;

/** The app's origin. A worker made from a blob has it too, though its `location` has no host. */
export const ORIGIN = new URL(location.origin);

/** Where the sandbox answers, on the page's own origin. */
export const SANDBOX_URL = `${ORIGIN.origin}/__firebowl/`;
