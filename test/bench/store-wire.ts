import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** A relay in front of a server, which counts bytes and how often a client spoke after the server had. */
export async function countWire(serverUrl: string) {
  const target = new URL(serverUrl);
  const counts = { trips: 0, read: 0, written: 0 };
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    let isAnswered = true;
    client.on("data", (chunk) => {
      if (isAnswered) counts.trips++;
      isAnswered = false;
      counts.written += chunk.length;
    });
    server.on("data", (chunk) => {
      isAnswered = true;
      counts.read += chunk.length;
    });
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const url = new URL(serverUrl);
  url.host = `127.0.0.1:${(relay.address() as AddressInfo).port}`;
  if (url.protocol === "mongodb:") url.searchParams.set("directConnection", "true");
  return { url: url.href, counts, close: () => relay.close() };
}
