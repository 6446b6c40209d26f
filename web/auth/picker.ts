/** The account picker, which stands in for every provider's sign-in page. Its markup is picker.html. */
import { type Account, cancel, isForNativeApp, providerId, query, randomDigits, signInAs, tenantId } from "./finish";

const PROVIDER_NAMES = new Map([
  ["apple.com", "Apple"],
  ["facebook.com", "Facebook"],
  ["github.com", "GitHub"],
  ["google.com", "Google"],
  ["microsoft.com", "Microsoft"],
  ["twitter.com", "Twitter"],
  ["yahoo.com", "Yahoo"],
]);
const GIVEN_NAMES = ["Ada", "Bruno", "Chidi", "Dana", "Emeka", "Freya", "Goran", "Hana", "Imani", "Jun"];
const FAMILY_NAMES = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan", "Spruce", "Willow"];

function element<T extends Element>(selector: string, kind: new () => T, within: ParentNode = document): T {
  const found = within.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`picker.html lacks ${selector}`);
  return found;
}

const part = (selector: string, within?: ParentNode) => element(selector, HTMLElement, within);
const input = (name: string) => element(`#${name}-input`, HTMLInputElement);

const accounts = JSON.parse(part("#accounts").dataset.accounts ?? "[]") as Account[];
const form = part("#main-form");

function attempt(outcome: Promise<void>): void {
  outcome.catch((error: unknown) => {
    part(".error").textContent = error instanceof Error ? error.message : String(error);
  });
}

function showHeading(): void {
  const provider = PROVIDER_NAMES.get(providerId) ?? providerId;
  const type = query.get("authType") ?? "";
  const action = type.startsWith("link") ? "Link" : type.startsWith("reauth") ? "Sign in again with" : "Sign in with";
  document.title = part("h1").textContent = `${action} ${provider}`;
  const tenant = tenantId ? ` in the tenant ${tenantId}` : "";
  part("#lead").textContent =
    accounts.length > 0 ? `Choose a test account${tenant}.` : `There are no ${provider} test accounts${tenant} yet.`;
}

function accountRow(account: Account): Node {
  const row = document.importNode(element("template", HTMLTemplateElement).content, true);
  const name = account.name ?? account.screen_name ?? account.email ?? account.sub;
  const letters = Array.from(name);
  // An initial and not the picture, which would need the network.
  const avatar = part(".avatar", row);
  avatar.textContent = letters[0] ?? "";
  avatar.style.setProperty("--hue", String(letters.reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 0)));
  part("strong", row).textContent = name;
  part("small", row).textContent = account.email === name ? "" : (account.email ?? "");
  part("button", row).addEventListener("click", () => {
    attempt(signInAs(account));
  });
  return row;
}

function show(view: "list" | "form"): void {
  form.hidden = view !== "form";
  part("#list").hidden = view !== "list";
  part("#lead").hidden = view !== "list";
  part(view === "form" ? "#email-input" : "#list button").focus();
}

function enteredAccount(): Account {
  const value = (name: string) => input(name).value.trim() || undefined;
  const email = value("email")?.toLowerCase();
  // A provider has one account for an address.
  const known = accounts.find((account) => account.email?.toLowerCase() === email);
  return {
    sub: known?.sub ?? randomDigits(21),
    email,
    name: value("display-name") ?? known?.name,
    screen_name: value("screen-name") ?? known?.screen_name,
    picture: value("profile-photo") ?? known?.picture,
  };
}

function makeUpAccount(): void {
  const pick = (names: string[]) => names[Number(randomDigits(1))] ?? "";
  const name = `${pick(GIVEN_NAMES)} ${pick(FAMILY_NAMES)}`;
  const handle = name.toLowerCase().replace(" ", "_") + randomDigits(4);
  input("email").value = `${handle}@example.com`;
  input("display-name").value = name;
  input("screen-name").value = handle;
  part("#sign-in").focus();
}

function loginHint(): string {
  try {
    const { login_hint: hint } = JSON.parse(query.get("customParameters") ?? "{}") as { login_hint?: unknown };
    return typeof hint === "string" ? hint : "";
  } catch {
    return "";
  }
}

function onKey({ key }: KeyboardEvent): void {
  if (key === "Escape") part(form.hidden ? "#cancel" : "#back-button").click();
  if (!form.hidden || (key !== "ArrowDown" && key !== "ArrowUp")) return;
  const rows = [...document.querySelectorAll<HTMLElement>(".row")];
  const current = rows.findIndex((row) => row === document.activeElement);
  rows.at((current + (key === "ArrowDown" ? 1 : -1)) % rows.length)?.focus();
}

showHeading();
part("#accounts").prepend(...accounts.map(accountRow));
input("email").value = loginHint();
show("list");

addEventListener("keydown", onKey);
part("#autogen-button").addEventListener("click", makeUpAccount);
part("#add-account-button").addEventListener("click", () => {
  show("form");
});
part("#back-button").addEventListener("click", () => {
  show("list");
});
if (isForNativeApp) part("#cancel").hidden = true;
else {
  part("#cancel").addEventListener("click", () => {
    attempt(cancel());
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(signInAs(enteredAccount()));
});
