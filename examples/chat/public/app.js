import {
  createUserWithEmailAndPassword,
  GoogleAuthProvider,
  onAuthStateChanged,
  signInAnonymously,
  signInWithEmailAndPassword,
  signInWithPopup,
  signOut,
} from "firebase/auth";
import {
  addDoc,
  collection,
  deleteDoc,
  limitToLast,
  onSnapshot,
  orderBy,
  query,
  serverTimestamp,
} from "firebase/firestore";
import { deleteObject, getDownloadURL, ref, uploadBytes } from "firebase/storage";
import { auth, db, storage } from "./firebase.js";
import { joinOnline, leaveOnline } from "./presence.js";

const $ = (selector) => document.querySelector(selector);
const roomLinks = [...document.querySelectorAll("nav a")];

const SIGN_IN_ERRORS = {
  "auth/email-already-in-use": "That email already has an account. Sign in instead.",
  "auth/weak-password": "Choose a password of at least 6 characters.",
  "auth/invalid-credential": "Wrong email or password.",
  "auth/user-not-found": "Wrong email or password.",
  "auth/wrong-password": "Wrong email or password.",
  "auth/popup-closed-by-user": "",
  "auth/cancelled-popup-request": "",
};

const pictureUrls = new Map();
let messages;
let unsubscribe;
let stopPresence;

onAuthStateChanged(auth, (user) => {
  $("#welcome").hidden = user !== null;
  $("#chat").hidden = user === null;
  $("#me").textContent = user ? nameOf(user) : "";
  openRoom();
  stopPresence?.();
  stopPresence = user && joinOnline(user.uid, nameOf(user), showOnline, showChatError);
});

$("#sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { email, password } = event.target.elements;
  const actions = {
    signIn: () => signInWithEmailAndPassword(auth, email.value, password.value),
    signUp: () => createUserWithEmailAndPassword(auth, email.value, password.value),
    google: () => signInWithPopup(auth, new GoogleAuthProvider()),
    guest: () => signInAnonymously(auth),
  };
  show($("#sign-in-error"), "");
  try {
    await actions[event.submitter.value]();
    event.target.reset();
  } catch (error) {
    show($("#sign-in-error"), SIGN_IN_ERRORS[error.code] ?? error.message);
  }
});

$("#sign-out").addEventListener("click", () => {
  unsubscribe();
  stopPresence();
  leaveOnline(auth.currentUser.uid).catch(showChatError);
  signOut(auth);
});

$("#composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = event.target.elements.text.value.trim();
  if (!text) return;
  event.target.reset();
  show($("#chat-error"), "");
  post(messages, { text }).catch(showChatError);
});

$("#attach").addEventListener("click", () => $("#picture").click());

$("#picture").addEventListener("change", (event) => {
  const [file] = event.target.files;
  event.target.value = "";
  show($("#chat-error"), "");
  postPicture(messages, file).catch(showChatError);
});

for (const link of roomLinks) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", link.href);
    openRoom();
  });
}
addEventListener("popstate", openRoom);

function post(room, content) {
  const user = auth.currentUser;
  return addDoc(room, { uid: user.uid, name: nameOf(user), ...content, createdAt: serverTimestamp() });
}

async function postPicture(room, file) {
  const picture = ref(storage, `pictures/${auth.currentUser.uid}/${Date.now()}`);
  await uploadBytes(picture, file);
  try {
    await post(room, { text: file.name, picture: picture.fullPath });
  } catch (error) {
    await deleteObject(picture);
    throw error;
  }
}

/** Listens to the room that the URL names. */
function openRoom() {
  unsubscribe?.();
  $("#messages").replaceChildren();
  show($("#chat-error"), "");
  if (!auth.currentUser) return;

  const current = roomLinks.find((link) => link.pathname === location.pathname) ?? roomLinks[0];
  const room = current.textContent;
  for (const link of roomLinks) link.ariaCurrent = link === current ? "page" : null;
  $("#room").textContent = room;
  $("#topic").textContent = current.dataset.topic;
  $("#composer input").placeholder = `Message #${room}`;
  $("#composer input").focus();

  messages = collection(db, "rooms", room, "messages");
  const latest = query(messages, orderBy("createdAt"), limitToLast(100));
  unsubscribe = onSnapshot(latest, showMessages, showChatError);
}

function showOnline(names) {
  const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
  $("#online ul").replaceChildren(...names.toSorted().map(item));
}

function showMessages(snapshot) {
  const list = $("#messages");
  list.replaceChildren(...snapshot.docs.map(renderMessage));
  list.scrollTop = list.scrollHeight;
}

function renderMessage(doc) {
  const { uid, name, text, picture, createdAt } = doc.data({ serverTimestamps: "estimate" });
  const item = $("#message").content.firstElementChild.cloneNode(true);
  item.classList.toggle("pending", doc.metadata.hasPendingWrites);
  item.style.setProperty("--hue", [...name].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 0));
  item.querySelector(".avatar").textContent = [...name][0];
  item.querySelector("strong").textContent = name;
  item.querySelector("time").textContent = createdAt.toDate().toLocaleTimeString([], { timeStyle: "short" });
  item.querySelector("p").textContent = text;
  if (picture) showPicture(item.querySelector("img"), picture).catch(showChatError);

  const remove = item.querySelector("button");
  remove.hidden = uid !== auth.currentUser?.uid;
  remove.addEventListener("click", () => deleteMessage(doc.ref, picture).catch(showChatError));
  return item;
}

async function showPicture(image, path) {
  if (!pictureUrls.has(path)) pictureUrls.set(path, getDownloadURL(ref(storage, path)));
  image.src = await pictureUrls.get(path);
  image.hidden = false;
  image.addEventListener("load", () => ($("#messages").scrollTop = $("#messages").scrollHeight));
}

async function deleteMessage(message, picture) {
  await deleteDoc(message);
  if (picture) await deleteObject(ref(storage, picture));
}

function nameOf(user) {
  return (user.displayName ?? user.email?.split("@")[0] ?? `guest-${user.uid.slice(0, 4)}`).slice(0, 40);
}

function showChatError(error) {
  show($("#chat-error"), error.message);
}

function show(element, text) {
  element.textContent = text;
  element.hidden = !text;
}
