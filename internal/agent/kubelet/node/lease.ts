import { LEASES } from "../../../api/generated/coordination-v1.ts";
import type { Node } from "../../../api/generated/core-v1.ts";
import { NODE_LEASE_NAMESPACE } from "../../../api/node-lease.ts";
import { ignoring } from "../../../api/status.ts";
import { formatMicroTime } from "../../../api/time.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import { sleep } from "../../../clock/clock.ts";
import { retry } from "../../../lifecycle/run.ts";

const RENEW_INTERVAL_MS = 10_000;
const DURATION_SECONDS = 40;
const BACKOFF = { initialMs: 200, maxMs: 7000 };

/** Renews the node's Lease, by which the control plane knows that it is alive, until the signal aborts. */
export async function keepLease(
  deps: InformerDeps,
  registered: (signal: AbortSignal) => Promise<Node>,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log } = deps;
  while (!signal.aborted) {
    const attempt = async (): Promise<void> => renew(deps, await registered(signal), signal);
    await retry(attempt, { failure: "cannot renew the node's lease", clock, log, signal, backoff: BACKOFF });
    await sleep(clock, RENEW_INTERVAL_MS, signal);
  }
}

async function renew(
  { client, clock }: InformerDeps,
  { metadata: { name, uid } }: Node,
  stop: AbortSignal,
): Promise<void> {
  const key = { namespace: NODE_LEASE_NAMESPACE, name };
  const lease = {
    metadata: { ...key, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
    spec: { holderIdentity: name, leaseDurationSeconds: DURATION_SECONDS, renewTime: formatMicroTime(clock.nowMs()) },
  };
  stop.throwIfAborted();
  // A request on a connection that died in silence must not outlast the lease.
  const timeUp = new AbortController();
  const giveUp = (): void => timeUp.abort(new Error("the API server did not answer"));
  const cancelTimer = clock.after(RENEW_INTERVAL_MS, giveUp);
  stop.addEventListener("abort", giveUp);
  try {
    const options = { signal: timeUp.signal };
    const renewed = await ignoring("NotFound", client.patch(LEASES, key, { type: "merge", body: lease }, options));
    if (renewed === undefined) await client.create(LEASES, lease, options);
  } finally {
    cancelTimer();
    stop.removeEventListener("abort", giveUp);
  }
}
