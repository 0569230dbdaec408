import { findCondition, withCondition } from "../../internal/api/conditions.ts";
import { NODES, PODS, type Pod } from "../../internal/api/generated/core-v1.ts";
import { keyText } from "../../internal/api/object.ts";
import { isTerminating } from "../../internal/api/owners.ts";
import { isPodFinished } from "../../internal/api/pod.ts";
import { ignoring } from "../../internal/api/status.ts";
import { formatTime } from "../../internal/api/time.ts";
import type { Client } from "../../internal/client/client.ts";
import { Informers } from "../../internal/client/informer.ts";
import { WorkQueue } from "../../internal/client/work-queue.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { nodeNameOf } from "../../internal/control/controllers/daemon-set/placement.ts";
import { silentLogger } from "../../internal/log/logger.ts";

/** A pod with this image runs, but never becomes ready. */
export const UNREADY_IMAGE = "unready";
/** Pods with these images run, and then end by themselves. A flaky one fails on its index's first try. */
export const [SUCCEEDING_IMAGE, FAILING_IMAGE, FLAKY_IMAGE] = ["succeeds", "fails", "flaky"];
/** Once deleted, a pod with this annotation stays until the annotation goes. */
export const SLOW_TO_STOP = "test.proa.example/slow-to-stop";
/** Each is in a zone of its own name. */
export const SIMULATED_NODES = ["simulated-a", "simulated-b"];

export async function addSimulatedNodes(client: Client): Promise<void> {
  for (const name of SIMULATED_NODES) {
    const metadata = { name, labels: { "topology.kubernetes.io/zone": name } };
    await client.create(NODES, { metadata, status: { conditions: [{ type: "Ready", status: "True" }] } });
  }
}

/** Stands in for the scheduler and the kubelets: binds pods, runs them, and finishes deleting them. */
export async function runSimulatedNodes(client: Client, signal: AbortSignal, { binds = true } = {}): Promise<void> {
  const deps = { client, clock: systemClock, log: silentLogger };
  const pods = new Informers(deps, signal).of(PODS);
  const queue = new WorkQueue({ ...deps, workers: 10, backoff: { initialMs: 5, maxMs: 500 } });
  pods.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  let counter = 0;
  await queue.run(async (key) => {
    const pod = pods.get(key);
    if (pod === undefined) return;
    const { metadata, spec } = pod;
    if (isTerminating(pod)) {
      const isLeftToFinalizers = metadata.deletionGracePeriodSeconds === 0 && metadata.finalizers !== undefined;
      if (isLeftToFinalizers || metadata.annotations?.[SLOW_TO_STOP]) return;
      const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid }, signal };
      await ignoring("NotFound", client.delete(PODS, metadata, options));
    } else if (!spec.nodeName) {
      if (!binds) return;
      const target = { kind: "Node", name: nodeNameOf(pod) ?? SIMULATED_NODES[counter++ % SIMULATED_NODES.length] };
      const binding = {
        apiVersion: "v1",
        kind: "Binding",
        metadata: { name: metadata.name, uid: metadata.uid },
        target,
      };
      await client.createOn(PODS, metadata, binding, { subresource: "binding", signal });
    } else if (!isPodFinished(pod) && findCondition(pod.status.conditions, "Ready") === undefined) {
      await client.update(PODS, { ...pod, status: running(pod, ++counter) }, { subresource: "status", signal });
    } else if (!isPodFinished(pod) && exitCodeOf(pod) !== undefined) {
      await client.update(PODS, { ...pod, status: ended(pod, exitCodeOf(pod)) }, { subresource: "status", signal });
    }
  }, signal);
}

/** The status of a pod whose containers have exited. By default that was long enough ago for any back-off to be over. */
export function ended(pod: Pod, exitCode: number, agoMs = 3_600_000): Pod["status"] {
  const finishedAt = formatTime(Date.now() - agoMs);
  const state = { terminated: { exitCode, startedAt: finishedAt, finishedAt } };
  return {
    ...pod.status,
    phase: exitCode === 0 ? "Succeeded" : "Failed",
    conditions: withCondition(pod.status.conditions, { type: "Ready", status: "False" }, finishedAt),
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready: false,
      restartCount: 0,
      state,
    })),
  };
}

function exitCodeOf({ metadata, spec }: Pod): number | undefined {
  const isFirstTry = metadata.annotations?.["batch.kubernetes.io/job-index-failure-count"] === "0";
  return { [SUCCEEDING_IMAGE]: 0, [FAILING_IMAGE]: 1, [FLAKY_IMAGE]: Number(isFirstTry) }[spec.containers[0].image];
}

function running(pod: Pod, serial: number): Pod["status"] {
  const status = pod.spec.containers.some(({ image }) => image === UNREADY_IMAGE) ? "False" : "True";
  const podIP = `10.42.${serial >> 8}.${serial & 255}`;
  return {
    ...pod.status,
    phase: "Running",
    conditions: [
      ...(pod.status.conditions ?? []),
      { type: "Ready", status, lastTransitionTime: formatTime(Date.now()) },
    ],
    podIP,
    podIPs: [{ ip: podIP }, { ip: `fd00::${serial.toString(16)}` }],
  };
}
