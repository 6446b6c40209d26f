import { initializeApp } from "firebase/app";
import { getAuth } from "firebase/auth";
import { getDatabase } from "firebase/database";
import { getFirestore } from "firebase/firestore";
import { getStorage } from "firebase/storage";

const app = initializeApp({
  apiKey: "AIzaSyD-campfire-chat-example-key",
  authDomain: "campfire-chat-4f2a1.firebaseapp.com",
  databaseURL: "https://campfire-chat-4f2a1-default-rtdb.firebaseio.com",
  projectId: "campfire-chat-4f2a1",
  storageBucket: "campfire-chat-4f2a1.firebasestorage.app",
  messagingSenderId: "482915736201",
  appId: "1:482915736201:web:9c1e7b52d3a84f60b7e2c4",
});

export const auth = getAuth(app);
export const database = getDatabase(app);
export const db = getFirestore(app);
export const storage = getStorage(app);
