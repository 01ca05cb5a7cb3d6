// Servers of the tests' own, on loopback.

import { once } from "node:events";
import { createServer, request, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";

/** It answers once it has a listener for "request", and does not keep the tests from ending. */
export async function listen(): Promise<{ server: Server; url: string }> {
  const server = createServer().listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}` };
}

/** A reverse proxy that serves `target` under a path, and nothing outside it. */
export function proxyTo(target: string, prefix: string): RequestListener {
  return (incoming, outgoing) => {
    const { url = "", method, headers } = incoming;
    if (!url.startsWith(`${prefix}/`)) return void outgoing.writeHead(404).end();
    const inner = request(target + url.slice(prefix.length), { method, headers }, (response) => {
      response.pipe(outgoing.writeHead(response.statusCode ?? 502, response.headers));
    });
    incoming.pipe(inner.on("error", () => outgoing.destroy()));
  };
}
