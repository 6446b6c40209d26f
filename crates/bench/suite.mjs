// An ordinary suite of 200 rules tests that clears the data before each. FIRESTORE_EMULATOR_HOST names the server.

import { after, before, beforeEach, test } from "node:test";
import { assertFails, assertSucceeds, initializeTestEnvironment } from "@firebase/rules-unit-testing";
import { collection, doc, getDoc, getDocs, query, setDoc, setLogLevel, where } from "firebase/firestore";

const rules = `rules_version = '2';
service cloud.firestore {
  match /databases/{database}/documents/notes/{id} {
    allow read: if resource.data.owner == request.auth.uid;
    allow create: if request.resource.data.owner == request.auth.uid;
  }
}`;
let environment;

before(async () => {
  setLogLevel("silent");
  environment = await initializeTestEnvironment({ projectId: "demo-suite", firestore: { rules } });
});
after(() => environment.cleanup());
beforeEach(async () => {
  await environment.clearFirestore();
  await environment.withSecurityRulesDisabled((admin) => setDoc(doc(admin.firestore(), "notes/a"), { owner: "ann" }));
});

const as = (uid) => environment.authenticatedContext(uid).firestore();
const cases = {
  "an owner reads": () => assertSucceeds(getDoc(doc(as("ann"), "notes/a"))),
  "a stranger does not read": () => assertFails(getDoc(doc(as("bob"), "notes/a"))),
  "an owner lists": () => assertSucceeds(getDocs(query(collection(as("ann"), "notes"), where("owner", "==", "ann")))),
  "a user creates": () => assertSucceeds(setDoc(doc(as("bob"), "notes/b"), { owner: "bob" })),
  "a user does not forge": () => assertFails(setDoc(doc(as("bob"), "notes/b"), { owner: "ann" })),
};
for (let round = 0; round < 40; round++) {
  for (const [name, run] of Object.entries(cases)) test(`${name} ${round}`, run);
}
