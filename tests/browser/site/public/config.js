export const config = {
  apiKey: "AIzaSyD-orchard-test-key",
  authDomain: "orchard-7c1d9.firebaseapp.com",
  databaseURL: "https://orchard-7c1d9-default-rtdb.firebaseio.com",
  projectId: "orchard-7c1d9",
  storageBucket: "orchard-7c1d9.firebasestorage.app",
  messagingSenderId: "730418562914",
  appId: "1:730418562914:web:5d0a7c31e9b24f86a1c3d7",
  measurementId: "G-0RCHARD123",
};
