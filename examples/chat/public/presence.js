import { onDisconnect, onValue, push, ref, remove, set } from "firebase/database";
import { database } from "./firebase.js";

// Each tab has an entry, so that a user stays online until the last one closes. A browser's tabs sign out together.
function tabsInThisBrowser(uid) {
  localStorage.browserId ??= push(ref(database)).key;
  return ref(database, `online/${uid}/${localStorage.browserId}`);
}

/** Lists this tab as online, and gives `showNames` everyone who is. Returns the function that stops both. */
export function joinOnline(uid, name, showNames, showError) {
  const entry = push(tabsInThisBrowser(uid));
  let isStopped = false;

  async function announce() {
    // In this order, so that no entry outlives a tab that closes in between.
    await onDisconnect(entry).remove();
    if (!isStopped) await set(entry, name);
  }

  const nameIn = (node) => (typeof node === "string" ? node : nameIn(Object.values(node)[0]));
  const listeners = [
    onValue(ref(database, ".info/connected"), (connected) => connected.val() && announce().catch(showError)),
    onValue(ref(database, "online"), (online) => showNames(Object.values(online.val() ?? {}).map(nameIn)), showError),
  ];

  return () => {
    isStopped = true;
    for (const stop of listeners) stop();
    onDisconnect(entry).cancel().catch(showError);
  };
}

/** The rules allow this only while the user is still signed in. */
export function leaveOnline(uid) {
  return remove(tabsInThisBrowser(uid));
}
