/** What every kind of app must be able to do: sign up, write, hear the write, and be denied. */

/** Its length differs in bytes, in UTF-16 units and in characters. */
export const TEXT = "päron 🍐";

export async function modularJourney(sdk, auth = sdk.getAuth(), db = sdk.getFirestore()) {
  const { user } = await sdk.createUserWithEmailAndPassword(auth, `${Math.random()}@example.com`, "secret-1");
  const note = sdk.doc(db, "notes", user.uid);
  const heard = listenForText((...args) => sdk.onSnapshot(note, ...args));
  await sdk.setDoc(note, { text: TEXT });
  await sdk.runTransaction(db, async (transaction) => {
    transaction.set(note, { ...(await transaction.get(note)).data(), savedAt: sdk.serverTimestamp() });
  });
  const denial = await sdk.getDoc(sdk.doc(db, "notes/another")).catch((error) => error.code);
  return { sdk: sdk.SDK_VERSION, heard: await heard, denial };
}

/** It has no transaction, which the SDK cannot run in a service worker. */
export async function namespacedJourney(firebase) {
  const { user } = await firebase.auth().createUserWithEmailAndPassword(`${Math.random()}@example.com`, "secret-1");
  const db = firebase.firestore();
  const note = db.doc(`notes/${user.uid}`);
  const heard = listenForText((...args) => note.onSnapshot(...args));
  await note.set({ text: TEXT, savedAt: firebase.firestore.FieldValue.serverTimestamp() });
  const denial = await db.doc("notes/another").get().catch((error) => error.code);
  return { sdk: firebase.SDK_VERSION, heard: await heard, denial };
}

/** Only the server can fill in `savedAt`. */
function listenForText(listen) {
  return new Promise((resolve, reject) => {
    listen((snapshot) => snapshot.get("savedAt") && resolve(snapshot.get("text")), reject);
  });
}
