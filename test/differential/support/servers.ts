import { Agent } from "node:https";
import type { FlagValues } from "../../../internal/config/server-flags.ts";
import type { TestHost } from "../../../internal/sandbox/test-host.ts";
import { openTestApiServer } from "../../support/api-server.ts";
import type { Cluster } from "../../support/cluster.ts";
import { openNetwork, startProa, startUpstream } from "../../support/index.ts";
import type { RawTarget } from "../../support/raw-request.ts";

/** One of the two API servers. Neither has a controller, a scheduler or a node. */
export interface Server extends RawTarget {
  name: "upstream" | "proa";
  /** The administrator's certificate. */
  tls: { ca: string; cert: string; key: string };
  /** Undefined for a proa that runs from source. */
  cluster?: Cluster;
}

export interface Servers {
  upstream: Server;
  proa: Server;
}

/** Settings of the API server by upstream's names, given to both. */
export type ApiServerSettings = Record<string, string>;

export interface ServerOptions {
  fromSource?: boolean;
  /** More flags of `proa server`. With any, it does not run from source. */
  proaFlags?: readonly string[];
  /** Gets each server's host before the server starts. */
  prepare?(host: TestHost): Promise<void>;
}

const FROM_SOURCE = process.env.PROA_TEST_FROM_SOURCE === "1";
const SERVICE_NETWORK = "10.43.0.0/16";
const API_ALONE = [
  "--disable=dns,ingress,local-storage,metrics-server",
  "--disable-cloud-controller",
  "--disable-agent",
  "--disable-helm-controller",
  "--disable-scheduler",
  "--disable-controller-manager",
];

/** Each server is the first host of a network of its own, so both have the same address. */
export async function openServers(
  running: AsyncDisposableStack,
  settings: ApiServerSettings,
  { prepare, proaFlags, fromSource = !prepare && !proaFlags && FROM_SOURCE }: ServerOptions = {},
): Promise<Servers> {
  // proa has a flag of its own for this one.
  const { "service-cluster-ip-range": serviceCidr = SERVICE_NETWORK, ...others } = settings;
  const pairs = Object.entries(others).map(([name, value]) => `${name}=${value}`);
  const flags = [...API_ALONE, `--service-cidr=${serviceCidr}`, ...pairs.map((pair) => `--kube-apiserver-arg=${pair}`)];
  flags.push(...(proaFlags ?? []));
  const proa = fromSource
    ? await openFromSource(running, {
        disable: ["dns", "metrics-server"],
        "service-cidr": serviceCidr.split(","),
        "kube-apiserver-arg": pairs,
      })
    : await reach(running, "proa", await startProa(await addHost(running, prepare), { flags }));
  return { proa, upstream: await openUpstream(running, settings, { prepare }) };
}

export async function openUpstream(
  running: AsyncDisposableStack,
  settings: ApiServerSettings,
  { prepare }: ServerOptions = {},
): Promise<Server> {
  const flags = { etcd: { "unsafe-no-fsync": true }, apiserver: settings };
  return reach(
    running,
    "upstream",
    await startUpstream(await addHost(running, prepare), { parts: ["etcd", "apiserver"], flags }),
  );
}

async function addHost(running: AsyncDisposableStack, prepare: ServerOptions["prepare"]) {
  const host = await running.use(await openNetwork()).addHost();
  await prepare?.(host);
  return host;
}

async function reach(running: AsyncDisposableStack, name: Server["name"], cluster: Cluster): Promise<Server> {
  const { url, tls } = await cluster.connect();
  return { name, url, tls, agent: agentFor(running, tls.ca), cluster };
}

async function openFromSource(running: AsyncDisposableStack, flags: FlagValues): Promise<Server> {
  const { url, certificates } = running.use(await openTestApiServer({ flags }));
  const { serverCa, admin } = certificates;
  const tls = { ca: serverCa.certificate, cert: admin.certificate, key: admin.key };
  return { name: "proa", url, tls, agent: agentFor(running, tls.ca) };
}

function agentFor(running: AsyncDisposableStack, ca: string): Agent {
  return running.adopt(new Agent({ keepAlive: true, ca }), (agent) => agent.destroy());
}
