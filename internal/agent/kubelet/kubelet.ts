import { EventRecorder } from "../../client/event-recorder.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { ClusterAccess } from "../config.ts";
import { runKubeletServer } from "../server/server.ts";
import type { KubeletDeps } from "./deps.ts";
import { NodeKeeper } from "./node/keeper.ts";
import { PodManager } from "./pods/manager.ts";

/** Keeps the Node and runs its pods until the signal aborts. The pods' containers run on. */
export function runKubelet(
  given: Omit<KubeletDeps, "events">,
  tls: ClusterAccess["tls"],
  signal: AbortSignal,
): Promise<void> {
  const {
    client,
    clock,
    log,
    runtime,
    config: { nodeName },
  } = given;
  const deps = { ...given, events: new EventRecorder(given, { component: "kubelet", host: nodeName }, signal) };
  const node = new NodeKeeper(deps);
  const pods = new PodManager(deps, node);
  const server = { nodeName, tls, client, clock, log, pods, runtime };
  return runAll([(own) => node.run(own), (own) => pods.run(own), (own) => runKubeletServer(server, own)], signal);
}
