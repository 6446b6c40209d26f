// Firestore's gRPC service with no SDK in between, from the definitions that the Admin SDK ships.

import { createRequire } from "node:module";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const require = createRequire(import.meta.url);
const protos = require("../../../node_modules/@google-cloud/firestore/build/protos/v1.json");
const definition = protoLoader.fromJSON(protos, { longs: String, enums: String, oneofs: true });
const { Firestore } = grpc.loadPackageDefinition(definition).google.firestore.v1;

/** Calls as an admin: `call` for a method with one reply, `open` for a stream. */
export function connect(t, host) {
  const client = new Firestore(host, grpc.credentials.createInsecure());
  t.after(() => client.close());
  const metadata = new grpc.Metadata();
  metadata.set("authorization", "Bearer owner");
  return {
    call: (method, request) => promisify(client[method].bind(client))(request, metadata),
    open(method, ...request) {
      const stream = client[method](...request, metadata);
      // Cancelling is reported as an error.
      t.after(() => stream.on("error", () => {}).cancel());
      return stream;
    },
  };
}
