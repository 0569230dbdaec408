import { LEASES } from "../../internal/api/generated/coordination-v1.ts";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { formatMicroTime, formatTime } from "../../internal/api/time.ts";
import { sleep, systemClock } from "../../internal/clock/clock.ts";
import { startPart } from "./running.ts";
import { podOf, type Scenario } from "./scenario.ts";

/** A ready node whose kubelet renews its Lease and does nothing else. Disposal deletes it. */
export async function addBeatingNode(s: Scenario, suffix: string) {
  const name = `${s.namespace}-${suffix}`;
  const lease = { namespace: "kube-node-lease", name };
  let isBeating = true;
  const readyAs = (status) => {
    const now = formatTime(Date.now());
    return { status: { conditions: [{ type: "Ready", status, lastHeartbeatTime: now, lastTransitionTime: now }] } };
  };
  await s.client.create(LEASES, { metadata: lease });
  await s.create(NODES, name, readyAs("True"));
  const beating = startPart(async (signal) => {
    while (!signal.aborted) {
      // The node's clock is a day behind, which must not matter.
      const body = { spec: { renewTime: formatMicroTime(Date.now() - 86_400_000) } };
      if (isBeating) await s.client.patch(LEASES, lease, { type: "merge", body });
      await sleep(systemClock, 200, signal).catch(() => {});
    }
  });
  return {
    name,
    fallSilent() {
      isBeating = false;
    },
    async report(status: string) {
      isBeating = true;
      await s.patch(NODES, name, readyAs(status), "status");
    },
    taints: async () =>
      ((await s.get(NODES, name)).spec.taints ?? []).map(({ key, effect }) => `${key}:${effect}`).sort(),
    async addPod(podName: string, spec = {}, metadata = {}) {
      await s.create(PODS, podName, podOf("one", { metadata, spec: { nodeName: name, ...spec } }));
      const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      await s.patch(PODS, podName, { status }, "status");
    },
    async [Symbol.asyncDispose]() {
      await beating[Symbol.asyncDispose]();
      await s.client.deleteCollection(PODS, {
        fieldSelector: `spec.nodeName=${name}`,
        namespace: s.namespace,
        gracePeriodSeconds: 0,
      });
      await s.delete(NODES, name);
    },
  };
}
