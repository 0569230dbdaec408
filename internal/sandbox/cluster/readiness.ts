import { once } from "node:events";
import { connect } from "node:net";
import { DNS_SERVICE } from "../../api/built-ins.ts";
import { isConditionTrue } from "../../api/conditions.ts";
import { NODES, SERVICE_ACCOUNTS, SERVICES } from "../../api/generated/core-v1.ts";
import type { Client } from "../../client/client.ts";
import { LOOPBACK } from "../forwarder.ts";
import type { Host } from "../host.ts";

/** Waits until `look` gives something. One that throws has not found it yet. */
export type Until = <T>(what: string, look: (signal: AbortSignal) => Promise<T | false | undefined>) => Promise<T>;

/** Taints that a new node has for a moment, and that would hold up the first pod. */
const STARTING_TAINTS = ["node.kubernetes.io/not-ready", "node.cloudprovider.kubernetes.io/uninitialized"];
const DNS_TIMEOUT_MS = 1000;

export async function untilServiceAccount(client: Client, until: Until): Promise<void> {
  await until("the default ServiceAccount", (signal) =>
    client.get(SERVICE_ACCOUNTS, { namespace: "default", name: "default" }, { signal }),
  );
}

export async function untilNodeReady(client: Client, { name }: Host, until: Until): Promise<void> {
  await until(`${name} to be Ready`, async (signal) => {
    const { items } = await client.list(NODES, { signal });
    // --with-node-id adds to the name.
    const node = items.find(({ metadata }) => metadata.name === name || metadata.name.startsWith(`${name}-`));
    const isStarting = node?.spec.taints?.some(({ key = "" }) => STARTING_TAINTS.includes(key));
    return isConditionTrue(node?.status.conditions, "Ready") && !isStarting;
  });
}

/** Asks for the name of the API's Service, which is there whatever the cluster's domain. */
export async function untilDnsAnswers(client: Client, host: Host, until: Until): Promise<void> {
  const { items } = await until("the Services", (signal) => client.list(SERVICES, { signal }));
  const addressOf = (key: { namespace: string; name: string }) =>
    items.find(({ metadata }) => metadata.namespace === key.namespace && metadata.name === key.name)?.spec.clusterIP;
  const [dns, api] = [addressOf(DNS_SERVICE), addressOf({ namespace: "default", name: "kubernetes" })];
  // The configuration has left it out.
  if (dns === undefined || api === undefined) return;
  using way = await host.publish({ host: LOOPBACK, port: 0 }, { host: dns, port: 53 });
  await until(`DNS on ${host.name}`, () => isAnswered(way.port, reverseQuery(api)));
}

async function isAnswered(port: number, query: Buffer): Promise<boolean> {
  const socket = connect({ host: LOOPBACK, port, timeout: DNS_TIMEOUT_MS });
  const fail = () => socket.destroy(new Error("no answer"));
  try {
    socket.on("end", fail).on("timeout", fail).write(query);
    const [reply]: Buffer[] = await once(socket, "data");
    // After the length, the ID, the flags and the count of questions comes that of answers.
    return reply !== undefined && reply.readUInt16BE(8) > 0;
  } finally {
    socket.destroy();
  }
}

/** A PTR query, as it is sent over TCP. */
function reverseQuery(ipv4: string): Buffer {
  const labels = [...ipv4.split(".").reverse(), "in-addr", "arpa", ""];
  const name = labels.flatMap((label) => [label.length, ...Buffer.from(label)]);
  const message = [0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, ...name, 0, 12, 0, 1];
  return Buffer.from([0, message.length, ...message]);
}
