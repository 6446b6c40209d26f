/** Keeps download URLs local in the CSS that code writes. */
import { localizeFiles } from "./file-urls";
import { interceptAccessor, interceptMethod, type Realm } from "./patch";

const IMAGE_PROPERTIES = [
  "background",
  "background-image",
  "border-image",
  "border-image-source",
  "content",
  "cursor",
  "list-style",
  "list-style-image",
  "mask",
  "mask-image",
  "-webkit-mask",
  "-webkit-mask-image",
];

export function patchStyles(realm: Realm): void {
  const declaration = realm.CSSStyleDeclaration.prototype;
  const methods: [object, ...string[]][] = [
    [declaration, "setProperty"],
    [realm.CSSStyleSheet.prototype, "insertRule", "addRule", "replace", "replaceSync"],
    [realm.CSSGroupingRule.prototype, "insertRule"],
  ];
  for (const [owner, ...names] of methods) {
    for (const name of names) interceptMethod(owner, name, (args, proceed) => proceed(...args.map(localizeFiles)));
  }
  interceptAccessor(declaration, "cssText", "set", ([css], proceed) => proceed(localizeFiles(css)));
  for (const property of IMAGE_PROPERTIES) defineProperty(declaration, property);

  // The text of a `<style>` can change in too many ways to intercept. An observer hears before the next render.
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["style"] };
  const observer = new MutationObserver((records) => {
    records.forEach(localizeChange);
  });
  observer.observe(realm.document, changes);
  interceptMethod(realm.Element.prototype, "attachShadow", (args, proceed) => {
    const root = proceed(...args) as ShadowRoot;
    observer.observe(root, changes);
    return root;
  });
  // Code may force a layout first, so the calls that do so hear of pending changes too.
  const flush = (args: unknown[], proceed: (...args: unknown[]) => unknown) => {
    observer.takeRecords().forEach(localizeChange);
    return proceed(...args);
  };
  interceptMethod(realm, "getComputedStyle", flush);
  interceptMethod(realm.Element.prototype, "getBoundingClientRect", flush);
  for (const name of ["Width", "Height", "Top", "Left"]) {
    interceptAccessor(realm.HTMLElement.prototype, `offset${name}`, "get", flush);
    interceptAccessor(realm.Element.prototype, `client${name}`, "get", flush);
    interceptAccessor(realm.Element.prototype, `scroll${name}`, "get", flush);
  }
}

/** Chromium has no accessor to wrap for a CSS property, but defers to one that is defined. */
function defineProperty(declaration: CSSStyleDeclaration, property: string): void {
  const camelCase = property.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  for (const name of new Set([property, camelCase])) {
    Object.defineProperty(declaration, name, {
      configurable: true,
      get(this: CSSStyleDeclaration) {
        return this.getPropertyValue(property);
      },
      set(this: CSSStyleDeclaration, value: string | null) {
        this.setProperty(property, value);
      },
    });
  }
}

function localizeChange({ type, target, addedNodes }: MutationRecord): void {
  if (type === "attributes") {
    localizeNode((target as Element).getAttributeNode("style"));
    return;
  }
  for (const node of [target, target.parentNode]) if (node && isStyle(node)) localizeSheet(node);
  for (const node of addedNodes) {
    if (isStyle(node)) localizeSheet(node);
    else if ("querySelectorAll" in node) (node as Element).querySelectorAll("style").forEach(localizeSheet);
  }
}

function localizeSheet(style: Node): void {
  style.childNodes.forEach(localizeNode);
}

function localizeNode(node: Node | null): void {
  const localized = localizeFiles(node?.nodeValue);
  if (localized && node && localized !== node.nodeValue) node.nodeValue = localized;
}

function isStyle(node: Node): boolean {
  return node.nodeName.toLowerCase() === "style";
}
