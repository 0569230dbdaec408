import { join } from "node:path";
import { isConditionTrue } from "../../api/conditions.ts";
import { NODES } from "../../api/generated/core-v1.ts";
import { ignoring } from "../../api/status.ts";
import { Informer, type InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { runAll } from "../../lifecycle/run.ts";
import { hostAndPort } from "../../net/ip.ts";

export const CONTROL_PLANE_LABEL = "node-role.kubernetes.io/control-plane";

interface OwnNodeDeps extends InformerDeps {
  config: ServerConfig;
  isFirstStart: boolean;
}

/** Marks a server's Node, which a kubelet may not do itself. A first start ends by saying what to do next. */
export async function keepOwnNode(deps: OwnNodeDeps, signal: AbortSignal): Promise<void> {
  const { config, client } = deps;
  const { name } = config.node;
  // With another CNI, the node gets ready only once the operator has used the cluster to install it.
  const awaitsNode = !config.disabled.agent && config.backend !== "none";
  if (deps.isFirstStart && !awaitsNode) welcome(deps);
  if (config.disabled.agent) return;
  const nodes = new Informer(deps, NODES, { fieldSelector: `metadata.name=${name}` });
  const queue = new WorkQueue(deps);
  let owesWelcome = deps.isFirstStart && awaitsNode;
  nodes.subscribe(({ current }) => {
    if (current === undefined) return;
    if (current.metadata.labels?.[CONTROL_PLANE_LABEL] === undefined) queue.add(name);
    if (!owesWelcome || !isConditionTrue(current.status.conditions, "Ready")) return;
    owesWelcome = false;
    welcome(deps);
  });
  const label = async (_: string, own: AbortSignal): Promise<undefined> => {
    const body = { metadata: { labels: { [CONTROL_PLANE_LABEL]: "true" } } };
    await ignoring("NotFound", client.patch(NODES, { name }, { type: "merge", body }, { signal: own }));
  };
  await runAll([(own) => nodes.run(own), (own) => queue.run(label, own)], signal);
}

function welcome({ config, log }: OwnNodeDeps): void {
  const url = `https://${hostAndPort(config.advertise.address, config.advertise.port)}`;
  log.info(`to use the cluster: proa kubectl get nodes, or export KUBECONFIG=${config.kubeconfig.path}`);
  log.info(`to add a node, run there: proa agent --server ${url} --token TOKEN`, {
    tokenIn: join(config.dataDirectory, "server/agent-token"),
  });
}
