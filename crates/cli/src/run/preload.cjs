// Loaded into the Node processes that firebowl starts. These services have no emulator variable, so the Admin SDK
// would reach production with any real credentials on the machine.
'use strict';

const tls = require('node:tls');

const SERVICES = new Map([
  ['fcm.googleapis.com', 'Cloud Messaging'],
  ['iid.googleapis.com', 'Cloud Messaging'],
  ['firebaseremoteconfig.googleapis.com', 'Remote Config'],
  ['firebaseappcheck.googleapis.com', 'App Check'],
]);

// HTTPS, HTTP/2 and fetch all connect through this function.
const connect = tls.connect;
tls.connect = function (...args) {
  const names = args.flatMap((arg) => (typeof arg === 'object' ? [arg?.servername, arg?.host] : [arg]));
  const host = names.find((name) => SERVICES.has(name));
  if (host === undefined) return connect.apply(this, args);

  const socket = new tls.TLSSocket();
  // Callers then wait for a handshake, and write nothing.
  socket.connecting = true;
  const error = new Error(`firebowl does not serve ${SERVICES.get(host)} yet, and kept this request from ${host}`);
  setImmediate(() => socket.destroy(Object.assign(error, { code: 'FIREBOWL_UNIMPLEMENTED' })));
  return socket;
};
