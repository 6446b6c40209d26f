/** The modular SDK by bare imports, with the default app. */
import { initializeApp } from "firebase/app";
import { config } from "./config.js";

export { SDK_VERSION } from "firebase/app";
export * from "firebase/auth";
export * from "firebase/firestore";

export const app = initializeApp(config);
