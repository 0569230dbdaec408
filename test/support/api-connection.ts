import { Agent, request } from "node:https";
import { load } from "js-yaml";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { EMULATED_WAIT_SECONDS } from "./vm/patience.ts";

export const API_PORT = 6443;
const REQUEST_TIMEOUT_MS = 30_000;

interface Kubeconfig {
  clusters: [{ cluster: { server: string; "certificate-authority-data": string } }];
  users: [{ user: { "client-certificate-data": string; "client-key-data": string } }];
}

export interface ApiAnswer {
  status: number;
  body: string;
}

/** How the test process reaches a host's API server. */
export interface ApiConnection {
  url: string;
  /** A kubeconfig's text, for programs that run outside the host. */
  kubeconfig: string;
  /** PEM, as `node:tls` takes them. */
  tls: { ca: string; cert: string; key: string };
  /** One request over a kept connection. The body is sent as JSON. */
  request(method: string, path: string, body?: unknown): Promise<ApiAnswer>;
}

/** Connects with a kubeconfig of the host that has one cluster and one user, with embedded certificates. */
export async function connectToApi(host: TestHost, kubeconfigPath: string): Promise<ApiConnection> {
  const url = `https://127.0.0.1:${await host.forward(API_PORT)}`;
  const config = load(await host.readFile(kubeconfigPath)) as Kubeconfig;
  const [{ cluster }] = config.clusters;
  const [{ user }] = config.users;
  cluster.server = url;
  const tls = {
    ca: atob(cluster["certificate-authority-data"]),
    cert: atob(user["client-certificate-data"]),
    key: atob(user["client-key-data"]),
  };
  const agent = new Agent({ ...tls, keepAlive: true });
  const timeout = host.isEmulated ? EMULATED_WAIT_SECONDS * 1000 : REQUEST_TIMEOUT_MS;
  return {
    url,
    kubeconfig: JSON.stringify(config),
    tls,
    request: (method, path, body) => send(agent, method, url + path, { body, timeout }),
  };
}

/** Asks /readyz without credentials. It trusts any certificate, since a first start has yet to make its CA. */
export function readinessProbe(port: number): () => Promise<boolean> {
  const agent = new Agent({ rejectUnauthorized: false, keepAlive: true });
  return () =>
    send(agent, "GET", `https://127.0.0.1:${port}/readyz`).then(
      ({ status }) => status === 200,
      () => false,
    );
}

function send(
  agent: Agent,
  method: string,
  url: string,
  options: { body?: unknown; timeout?: number } = {},
): Promise<ApiAnswer> {
  const { body, timeout = REQUEST_TIMEOUT_MS } = options;
  return new Promise((resolve, reject) => {
    const headers = body === undefined ? {} : { "content-type": "application/json" };
    const sent = request(url, { agent, method, headers, timeout }, (response) => {
      const chunks = response.setEncoding("utf8").toArray();
      chunks.then((all) => resolve({ status: response.statusCode ?? 0, body: all.join("") }), reject);
    });
    sent.on("timeout", () => sent.destroy(new Error(`${method} ${url} got no answer`))).on("error", reject);
    sent.end(JSON.stringify(body));
  });
}
