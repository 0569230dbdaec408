import { OperatorError } from "../errors/operator-error.ts";
import { hostAndPort } from "../net/ip.ts";
import { DATASTORE_FLAGS, type DatastoreConfig, readDatastore } from "./datastore-flags.ts";
import type { Flag, Flags } from "./flags.ts";
import { readListenUrl, readQuota, type StoreConfig } from "./store-config.ts";
import { badValue, readNamedValues, readServerUrl, splitList } from "./values.ts";

export const STORE_SETTING_FLAGS = {
  "cluster-init": { env: "PROA_CLUSTER_INIT", help: "make this the first of several servers, with its data" },
  server: { short: "s", value: "url", env: "PROA_URL", help: "join the servers that this one is among" },
  "cluster-reset": { env: "PROA_CLUSTER_RESET", help: "make this the only server, and exit" },
  "etcd-arg": { value: "name=value", repeatable: true, help: "a setting of the built-in store, by etcd's name" },
  "durable-heartbeats": { help: "put each renewal of a node's Lease on disk, as several servers always do" },
  ...DATASTORE_FLAGS,
} satisfies Record<string, Flag>;

/** Where a server keeps the cluster. */
export interface StoreSettings {
  datastore: DatastoreConfig | undefined;
  /** A directory that is already a member's needs neither of these two. */
  begins: boolean;
  joins: string | undefined;
  resets: boolean;
  hasDurableHeartbeats: boolean;
  quotaBytes: number | undefined;
  /** Undefined for the default, which is left to whoever has it. */
  clients: Pick<StoreConfig, "address" | "port" | "isSecure"> | undefined;
  peers: { url: string; listenAddress: string };
}

const PEER_PORT = 2380;
const NAMES = ["initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls", "quota-backend-bytes"];

export function readStoreSettings(flags: Flags<keyof typeof STORE_SETTING_FLAGS>, nodeAddress: string): StoreSettings {
  const datastore = readDatastore(flags);
  const [begins, resets, joins] = [
    flags.isOn("cluster-init"),
    flags.isOn("cluster-reset"),
    flags.one("server", readServerUrl),
  ];
  const valuesOf = readNamedValues("--etcd-arg", flags.texts("etcd-arg"), NAMES);
  const one = <T>(name: string, read: (flag: string, text: string) => T): T | undefined => {
    const [text, ...more] = splitList(valuesOf(name).slice(-1));
    if (more.length > 0)
      throw badValue(`--etcd-arg ${name}`, [text, ...more].join(), "give one; 0.0.0.0 is every address");
    return text === undefined ? undefined : read(`--etcd-arg ${name}`, text);
  };
  const builtIn = begins ? "--cluster-init" : flags.texts("etcd-arg").length > 0 ? "--etcd-arg" : undefined;
  if (datastore !== undefined && builtIn !== undefined) {
    throw new OperatorError(`${builtIn} is for the built-in store, and --datastore-endpoint names another`, {
      fix: "leave one of them out: servers on one datastore need only the same token",
    });
  }
  if (begins && joins !== undefined) {
    throw new OperatorError("--cluster-init and --server are both set", {
      fix: "give --cluster-init to the first server, and --server to the others",
    });
  }
  const listen = one("listen-peer-urls", readPeerUrl) ?? { address: nodeAddress, port: PEER_PORT };
  const isWildcard = ["0.0.0.0", "::"].includes(listen.address);
  const shown = one("initial-advertise-peer-urls", readPeerUrl) ?? {
    ...listen,
    ...(isWildcard && { address: nodeAddress }),
  };
  return {
    datastore,
    begins,
    joins,
    resets,
    hasDurableHeartbeats: flags.isOn("durable-heartbeats"),
    quotaBytes: one("quota-backend-bytes", readQuota),
    clients: one("listen-client-urls", readListenUrl),
    peers: { url: `https://${hostAndPort(shown.address, shown.port)}`, listenAddress: listen.address },
  };
}

/** The members' port once the host has another address. What was set to something else than the old one stays. */
export function movePeers({ url, listenAddress }: StoreSettings["peers"], from: string, to: string) {
  const port = Number(url.slice(url.lastIndexOf(":") + 1));
  const urlAt = (address: string): string => `https://${hostAndPort(address, port)}`;
  return { url: url === urlAt(from) ? urlAt(to) : url, listenAddress: listenAddress === from ? to : listenAddress };
}

function readPeerUrl(flag: string, text: string): { address: string; port: number } {
  if (/^https:.*:\d+\/?$/.test(text)) return readListenUrl(flag, text);
  throw badValue(flag, text, `give https://ADDRESS:${PEER_PORT}`);
}
