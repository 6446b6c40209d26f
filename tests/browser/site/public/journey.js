/** What every kind of app must be able to do: sign up, write, hear the write, and be denied. */

/** Its length differs in bytes, in UTF-16 units and in characters. */
export const TEXT = "päron 🍐";

export async function modularJourney(sdk, auth = sdk.getAuth(), db = sdk.getFirestore()) {
  const { user } = await sdk.createUserWithEmailAndPassword(auth, `${Math.random()}@example.com`, "secret-1");
  const note = sdk.doc(db, "notes", user.uid);
  const heard = listenForText((...args) => sdk.onSnapshot(note, ...args));
  await sdk.setDoc(note, { text: TEXT });
  await sdk.runTransaction(db, async (transaction) => {
    transaction.update(note, { copy: (await transaction.get(note)).get("text") });
  });
  const denial = await sdk.getDoc(sdk.doc(db, "notes/another")).catch((error) => error.code);
  return { sdk: sdk.SDK_VERSION, heard: await heard, denial };
}

export async function namespacedJourney(firebase) {
  const { user } = await firebase.auth().createUserWithEmailAndPassword(`${Math.random()}@example.com`, "secret-1");
  const db = firebase.firestore();
  const note = db.doc(`notes/${user.uid}`);
  const heard = listenForText((...args) => note.onSnapshot(...args));
  await note.set({ text: TEXT });
  await db.runTransaction(async (transaction) => {
    transaction.update(note, { copy: (await transaction.get(note)).get("text") });
  });
  const denial = await db.doc("notes/another").get().catch((error) => error.code);
  return { sdk: firebase.SDK_VERSION, heard: await heard, denial };
}

/** A transaction bypasses the SDK's cache, so only the server can tell the listener of `copy`. */
function listenForText(listen) {
  return new Promise((resolve, reject) => {
    listen((snapshot) => snapshot.get("copy") && resolve(snapshot.get("copy")), reject);
  });
}
