// The load of the scenarios that need no pods.
import { setTimeout } from "node:timers/promises";
import { formatMicroTime } from "../../internal/api/time.ts";
import { readKubeconfig } from "../../internal/client/http/kubeconfig.ts";
import { Caller } from "./caller.ts";
import { inParallel, quantile, repeatFor } from "./load.ts";
import { runTask } from "./program.ts";

const endpoint = await readKubeconfig(process.argv[2] ?? "");
const admin = new Caller(endpoint);
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";
const LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const NEWLINE = 0x0a;
const data = { text: "x".repeat(1000) };

/** Each has a connection of its own, and a service account's token, so that RBAC decides. */
async function callers(count: number): Promise<Caller[]> {
  const answer = await admin.call("POST", `${ACCOUNTS}/bench/token`, { spec: { expirationSeconds: 86_400 } });
  const { token } = JSON.parse(Buffer.concat(answer).toString()).status;
  const authorization = `Bearer ${token}`;
  return Array.from(
    { length: count },
    () => new Caller({ server: endpoint.server, ca: endpoint.ca }, { authorization }),
  );
}

await runTask({
  async grant() {
    await admin.call("POST", ACCOUNTS, { metadata: { name: "bench" } });
    await admin.call("POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings", {
      metadata: { name: "bench" },
      roleRef: { kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "ServiceAccount", namespace: "default", name: "bench" }],
    });
    await admin.call("POST", CONFIG_MAPS, { metadata: { name: "read" }, data });
  },

  fill: (count) =>
    inParallel(count, (index) => admin.call("POST", CONFIG_MAPS, { metadata: { name: `filler-${index}` }, data })),

  async create(seconds, clients) {
    const prefix = `made-${process.pid}`;
    return await repeatFor(seconds, await callers(clients), (caller, serial) =>
      caller.call("POST", CONFIG_MAPS, { metadata: { name: `${prefix}-${serial}` }, data }),
    );
  },

  async read(seconds, clients) {
    return await repeatFor(seconds, await callers(clients), (caller) => caller.call("GET", `${CONFIG_MAPS}/read`));
  },

  /** From sending a patch until each watcher has its event. One write is under way at a time, after a short pause. */
  async deliver(watchers, writes) {
    const [writer = admin, ...readers] = await callers(11);
    const { metadata } = await admin.read<{ metadata: { resourceVersion: string } }>(`${CONFIG_MAPS}?limit=1`);
    const delaysMs: number[] = [];
    let write = { sentMs: 0, left: 0, delivered: () => {} };
    const take = (piece: Buffer): void => {
      if (piece.at(-1) !== NEWLINE) return;
      delaysMs.push(performance.now() - write.sentMs);
      if (--write.left === 0) write.delivered();
    };
    await inParallel(
      watchers,
      async (index) => await readers[index % readers.length]?.watch(CONFIG_MAPS, take, metadata.resourceVersion),
    );
    for (let serial = 0; serial < writes; serial++) {
      await setTimeout(20);
      const { promise, resolve } = Promise.withResolvers<void>();
      write = { sentMs: performance.now(), left: watchers, delivered: resolve };
      await Promise.all([writer.call("PATCH", `${CONFIG_MAPS}/read`, { data: { serial: String(serial) } }), promise]);
    }
    const warm = delaysMs.slice(delaysMs.length / 10);
    return [quantile(warm, 0.5), quantile(warm, 0.99)];
  },

  /** Operators that hold a Lease, and renew it as often as client-go does by default. */
  async lead(operators) {
    const lead = async (caller: Caller, index: number): Promise<never> => {
      const metadata = { name: `operator-${index}` };
      await caller.call("POST", LEASES, { metadata, spec: { holderIdentity: "bench", leaseDurationSeconds: 15 } });
      console.error("started");
      for (await setTimeout((2000 * index) / operators); ; await setTimeout(2000)) {
        await caller.call("PATCH", `${LEASES}/${metadata.name}`, { spec: { renewTime: formatMicroTime(Date.now()) } });
      }
    };
    await Promise.all((await callers(operators)).map(lead));
  },
});
