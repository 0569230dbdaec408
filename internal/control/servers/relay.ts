import { type ClientHttp2Stream, connect } from "node:http2";
import { badRequestError, unauthorizedError } from "../../api/status.ts";
import { MASTERS_GROUP } from "../../api/user.ts";
import { dialEndpoint } from "../../client/http/connections.ts";
import { RELAY_PATH, SERVER_NAME } from "../../join/protocol.ts";
import { tlsOf } from "../../pki/credential.ts";
import { type Exchange, headerOf } from "../apiserver/http/exchange.ts";
import type { Destination } from "../apiserver/outbound/tunnels.ts";
import type { ApiAccess } from "../apiserver/server.ts";
import type { Certificates } from "../cluster/certificates.ts";

/** A connection to a node whose tunnel ends at another server: one HTTP/2 request to that, open both ways. */

const [NODE_HEADER, HOST_HEADER, PORT_HEADER] = ["x-proa-node", "x-proa-host", "x-proa-port"];

export function openRelay(
  server: string,
  { nodeName, host, port }: Destination,
  certificates: Certificates,
): ClientHttp2Stream {
  const endpoint = {
    server,
    serverName: SERVER_NAME,
    ca: certificates.serverCa.certificate,
    ...tlsOf(certificates.admin),
  };
  // A connection to itself, so that one which nobody reads holds up no other.
  const createConnection = () => dialEndpoint(endpoint, { ALPNProtocols: ["h2"] }).setNoDelay(true);
  const session = connect(server, { createConnection }).on("error", () => {});
  const where = { [NODE_HEADER]: nodeName, [HOST_HEADER]: host, [PORT_HEADER]: port };
  return session.request({ ":method": "POST", ":path": RELAY_PATH, ...where }).once("close", () => session.close());
}

export async function serveRelay(api: ApiAccess, exchange: Exchange): Promise<void> {
  const { request, response } = exchange;
  const caller = await api.authenticate(exchange);
  if (caller !== api.certifiedUser(exchange) || !caller.groups.includes(MASTERS_GROUP)) throw unauthorizedError();
  const [nodeName = "", host = "", port] = [NODE_HEADER, HOST_HEADER, PORT_HEADER].map((it) => headerOf(exchange, it));
  if (!/^[\w.:-]+$/.test(host) || !/^\d{1,5}$/.test(port ?? ""))
    throw badRequestError("a relay needs a host and a port");
  const refuse = (code: string): unknown => response.writeHead(502, { "x-error": code }).end();
  const socket = api.tunnels.openHere({ nodeName, host, port: Number(port) });
  if (socket === undefined) return void refuse("EHOSTUNREACH");
  socket.once("connect", () => {
    response.writeHead(200).flushHeaders();
    request.pipe(socket).pipe(response);
  });
  socket.on("error", ({ code = "ECONNRESET" }: NodeJS.ErrnoException) =>
    response.headersSent ? response.destroy() : refuse(code),
  );
  response.once("close", () => socket.destroy());
}
