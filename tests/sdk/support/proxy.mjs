import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A TCP proxy to `host` whose connections can be dropped. After `drop`, new ones wait until `restore`. */
export async function startProxy(t, host) {
  const { hostname, port } = new URL(`http://${host}`);
  const sockets = new Set();
  let gate;
  const track = (socket) => (sockets.add(socket), socket.on("error", () => socket.destroy()));
  const server = createServer(async (client) => {
    track(client);
    await gate?.promise;
    client.pipe(track(connect(Number(port), hostname))).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function drop() {
    gate = Promise.withResolvers();
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  t.after(() => {
    drop();
    server.close();
  });
  return { host: `127.0.0.1:${server.address().port}`, drop, restore: () => gate.resolve() };
}
