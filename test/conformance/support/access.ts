import { Agent, request } from "node:https";
import { buffer } from "node:stream/consumers";
import { WebSocket } from "ws";
import { connect } from "../../../internal/client/http/connect.ts";
import { readKubeconfig } from "../../../internal/client/http/kubeconfig.ts";

export const kubeconfig = process.env.PROA_CONFORMANCE_KUBECONFIG;
if (!kubeconfig) throw new Error('these tests need a cluster: run "npm run conformance"');

export const endpoint = await readKubeconfig(kubeconfig);
export const client = await connect(endpoint, { userAgent: "conformance" });

const { server, serverName: servername, ca, cert, key, token } = endpoint;
// The server closes a connection that has idled for 90 s, which would fail a request that was just sent on it.
const pool = { servername, ca, keepAlive: true, timeout: 30_000 };
const agents = { own: new Agent({ ...pool, cert, key }), bare: new Agent(pool) };
const bearer = (text) => (text === undefined ? {} : { authorization: `Bearer ${text}` });

/**
 * One plain request, which no status fails. A `body` that is not text goes as JSON. `token` or `agent` takes the place
 * of the kubeconfig's user.
 */
export function send(method, path, { body, headers, ...user } = {}) {
  const agent = user.agent ?? (user.token === undefined ? agents.own : agents.bare);
  const type = body === undefined ? {} : { "content-type": "application/json" };
  const sent = body === undefined || typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const length = sent === undefined ? {} : { "content-length": Buffer.byteLength(sent) };
  const all = { ...bearer(user.agent ? undefined : (user.token ?? token)), ...type, ...length, ...headers };
  return new Promise((resolve, reject) => {
    const call = request(server + path, { agent, method, headers: all, timeout: 70_000 }, (response) => {
      const { statusCode: status, headers } = response;
      const answer = (bytes) => ({ status, headers, bytes, text: String(bytes), json: () => JSON.parse(bytes) });
      buffer(response).then((bytes) => resolve(answer(bytes)), reject);
    });
    call.on("timeout", () => call.destroy(new Error(`${method} ${path} got no answer`)));
    call.on("error", reject).end(sent);
  });
}

/** Resolves with all the messages of a WebSocket, once the server has closed it. */
export function readWebSocket(path, protocol) {
  const options = { servername, ca, cert, key, headers: bearer(token) };
  return new Promise((resolve, reject) => {
    const messages = [];
    new WebSocket(server.replace(/^http/, "ws") + path, protocol, options)
      .on("message", (message) => messages.push(message))
      .on("error", reject)
      .on("close", () => resolve(messages));
  });
}
