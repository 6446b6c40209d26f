/** Keeps download URLs local in the attributes and the HTML that code writes. A URL that is only text stays as it is. */
import { localizeFiles, restoreFiles } from "./file-urls";
import { interceptAccessor, interceptMethod, type Realm } from "./patch";

const URL_ATTRIBUTE = /^(src|srcset|imagesrcset|(xlink:)?href|poster|data|background|style)$/i;
const STYLE_OR_TAG = /(<style\b[^>]*>[^]*?<\/style)|<[a-z](?:"[^"]*"|'[^']*'|[^"'<>])*>/gi;
const ATTRIBUTE = /(\s)([\w:-]+)(\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)/g;

const URL_PROPERTIES = {
  HTMLAnchorElement: ["href"],
  HTMLAreaElement: ["href"],
  HTMLEmbedElement: ["src"],
  HTMLIFrameElement: ["src"],
  HTMLImageElement: ["src", "srcset"],
  HTMLInputElement: ["src"],
  HTMLLinkElement: ["href", "imageSrcset"],
  HTMLMediaElement: ["src"],
  HTMLObjectElement: ["data"],
  HTMLSourceElement: ["src", "srcset"],
  HTMLTrackElement: ["src"],
  HTMLVideoElement: ["poster"],
  SVGAnimatedString: ["baseVal"],
} as const;

export function patchMarkup(realm: Realm): void {
  const element = realm.Element.prototype;
  const shadowRoot = realm.ShadowRoot.prototype;

  for (const [kind, names] of Object.entries(URL_PROPERTIES)) {
    for (const name of names) patchProperty(realm[kind as keyof typeof URL_PROPERTIES].prototype, name, localizeFiles);
  }
  interceptMethod(element, "setAttribute", (args, proceed) => proceed(...localizeAttribute(args, 0)));
  interceptMethod(element, "setAttributeNS", (args, proceed) => proceed(...localizeAttribute(args, 1)));
  interceptMethod(element, "getAttribute", (args, proceed) => restoreFiles(proceed(...args)));

  patchProperty(element, "innerHTML", localizeHtml);
  patchProperty(element, "outerHTML", localizeHtml);
  patchProperty(shadowRoot, "innerHTML", localizeHtml);
  patchProperty(realm.HTMLIFrameElement.prototype, "srcdoc", localizeHtml);
  const parsers: [object, ...string[]][] = [
    [element, "insertAdjacentHTML", "setHTML", "setHTMLUnsafe"],
    [shadowRoot, "setHTML", "setHTMLUnsafe"],
    [realm.Document.prototype, "write", "writeln"],
    [realm.Document, "parseHTML", "parseHTMLUnsafe"],
    [realm.DOMParser.prototype, "parseFromString"],
    [realm.Range.prototype, "createContextualFragment"],
  ];
  for (const [owner, ...names] of parsers) {
    for (const name of names) interceptMethod(owner, name, (args, proceed) => proceed(...args.map(localizeHtml)));
  }
}

function patchProperty(owner: object, name: string, localize: (value: unknown) => unknown): void {
  interceptAccessor(owner, name, "set", ([value], proceed) => proceed(localize(value)));
  interceptAccessor(owner, name, "get", (_, proceed) => restoreFiles(proceed()));
}

/** The value follows the name among `args`. */
function localizeAttribute(args: unknown[], nameIndex: number): unknown[] {
  if (!URL_ATTRIBUTE.test(String(args[nameIndex]))) return args;
  return args.map((arg, index) => (index === nameIndex + 1 ? localizeFiles(arg) : arg));
}

function localizeHtml(input: unknown): unknown {
  const isTrusted = Object.prototype.toString.call(input) === "[object TrustedHTML]";
  if (typeof input !== "string" && !isTrusted) return input;
  const html = String(input);
  if (!html.includes("://")) return input;

  const attribute = (whole: string, space: string, name: string, equals: string, value: string) =>
    URL_ATTRIBUTE.test(name) ? space + name + equals + localizeFiles(value) : whole;
  const localized = html.replace(STYLE_OR_TAG, (whole, style?: string) =>
    style ? localizeFiles(style) : whole.replace(ATTRIBUTE, attribute),
  );
  if (localized === html) return input;
  return isTrusted ? (trust(localized) ?? input) : localized;
}

interface Policy {
  createHTML(html: string): unknown;
}

let policy: Policy | undefined;

/** What came as `TrustedHTML` must go on as such. A page that lists its policies does not allow this one. */
function trust(html: string): unknown {
  const factory = Reflect.get(globalThis, "trustedTypes") as { createPolicy(name: string, rules: Policy): Policy };
  try {
    policy ??= factory.createPolicy("firebowl", { createHTML: (text) => text });
    return policy.createHTML(html);
  } catch {
    return undefined;
  }
}
