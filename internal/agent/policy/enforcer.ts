import {
  DNS_LABELS,
  DNS_SERVICE,
  INGRESS_LABELS,
  INGRESS_SERVICE,
  ingressAddressesOf,
  isNetworkNews,
  runsBuiltIn,
} from "../../api/built-ins.ts";
import { NAMESPACES, type Namespace, PODS, type Pod } from "../../api/generated/core-v1.ts";
import { NETWORK_POLICIES, type NetworkPolicy } from "../../api/generated/networking-v1.ts";
import { deepEqual } from "../../api/json.ts";
import type { KubeObject } from "../../api/object.ts";
import { isPodFinished } from "../../api/pod.ts";
import { Informer, type InformerDeps, Informers } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { sleep } from "../../clock/clock.ts";
import { abortable, runAll } from "../../lifecycle/run.ts";
import type { AgentConfig } from "../config.ts";
import { isStatic } from "../kubelet/pods/priority.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { KernelTable } from "../nftables/kernel-table.ts";
import { applyCommands, renderRemoval } from "../nftables/table.ts";
import { addressesOf, CLAIM_MS, type Member, Members } from "./members.ts";

const TABLE = "inet proa-policy";
// A server that is away must not keep a pod from starting again.
const CATCH_UP_MS = 3000;

/** What runs only while the cluster has a policy. */
interface Enforcing {
  table: KernelTable;
  pods: Informer<Pod>;
  namespaces: Informer<Namespace>;
  stop: AbortController;
}

/** Enforces NetworkPolicies on this node's pods. A cluster that has none pays for one watch. */
export class PolicyEnforcer {
  readonly #deps: InformerDeps & { config: AgentConfig };
  readonly #policies: Informer<NetworkPolicy>;
  readonly #members: Members;
  readonly #queue: WorkQueue;
  #enforcing: Enforcing | undefined;
  #isSynced = false;
  /** Whether the kernel is known to have no table. */
  #isClear = false;
  /** Settled by the next update that starts. */
  #nextUpdate: PromiseWithResolvers<void> | undefined;

  constructor(deps: InformerDeps & { config: AgentConfig }) {
    this.#deps = deps;
    this.#policies = new Informer(deps, NETWORK_POLICIES);
    this.#members = new Members(deps.config.nodeName);
    this.#queue = new WorkQueue({ ...deps, backoff: RETRY });
  }

  async admit(pod: Pod, addresses: readonly string[], signal: AbortSignal): Promise<void> {
    const { config, clock } = this.#deps;
    if (config.disabled.policy || pod.spec.hostNetwork) return;
    if (this.#enforcing === undefined) this.#members.prune(clock.monotonicMs());
    const isNew = this.#members.claim(pod, addresses, clock.monotonicMs());
    // It must start with no server, and so with no way to know its policies.
    if (isStatic(pod) && !this.#isSynced) return;
    await this.#policies.synced(signal);
    if (isNew) await this.#catchUp(pod.metadata.namespace, signal);
    if (this.#isClear && this.#policies.list().length === 0) return;
    this.#nextUpdate ??= Promise.withResolvers();
    this.#queue.add(TABLE);
    await abortable(this.#nextUpdate.promise, signal);
  }

  async run(context: NetworkContext, signal: AbortSignal): Promise<void> {
    if (this.#deps.config.disabled.policy) return await applyCommands(renderRemoval(TABLE), signal);
    const enforce = async (running: AbortSignal): Promise<void> => {
      await Promise.all([this.#policies.synced(running), context.nodes.synced(running)]);
      this.#isSynced = true;
      this.#policies.subscribe(() => this.#queue.add(TABLE));
      context.nodes.subscribe((change) => isNetworkNews(change) && this.#queue.add(TABLE));
      context.patrol(async () => (await this.#enforcing?.table.isLost()) && this.#queue.add(TABLE));
      this.#queue.add(TABLE);
      await this.#queue.run(async () => {
        const waiting = this.#nextUpdate;
        this.#nextUpdate = undefined;
        const update = this.#update(context, running);
        waiting?.resolve(update);
        await update;
        // A claim keeps a deleted pod's address in the rules until it is pruned.
        return this.#enforcing && this.#members.hasClaims ? { requeueAfterMs: CLAIM_MS } : undefined;
      }, running);
    };
    await runAll([(own) => this.#policies.run(own), enforce], signal);
  }

  /** Pods and policies come by separate watches, and a policy that was made before the pod must hold for it. */
  async #catchUp(namespace: string, signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#deps;
    const patience = AbortSignal.any([signal, AbortSignal.timeout(CATCH_UP_MS)]);
    const stored = await client
      .list(NETWORK_POLICIES, { namespace, metadataOnly: true, signal: patience })
      .catch(() => {});
    const isBehind = ({ metadata }: KubeObject): boolean => !this.#policies.hasSeen(metadata.resourceVersion);
    while (stored?.items.some(isBehind)) await sleep(clock, 10, signal);
  }

  async #update({ config, nodes, clock }: NetworkContext, signal: AbortSignal): Promise<void> {
    if (this.#policies.list().length === 0) {
      this.#enforcing?.stop.abort();
      this.#enforcing = undefined;
      if (!this.#isClear) await applyCommands(renderRemoval(TABLE), signal);
      this.#isClear = true;
      return;
    }
    this.#isClear = false;
    this.#enforcing ??= this.#start(signal);
    const { table, pods, namespaces } = this.#enforcing;
    const [{ planPolicyRules }] = await Promise.all([
      import("./rules.ts"),
      pods.synced(signal),
      namespaces.synced(signal),
    ]);
    this.#members.prune(clock.monotonicMs(), ({ metadata }) => pods.get(metadata));
    const serving = nodes.list().filter((node) => runsBuiltIn(node, "ingress"));
    const own = config.backend === "none" ? [] : serving.filter(({ metadata }) => metadata.name === config.nodeName);
    const builtIn = (namespace: string, labels: Member["labels"], addresses: string[]): Member => ({
      ...{ namespace, labels, addresses },
      ...{ namedPorts: [], isLocal: false },
    });
    const rules = planPolicyRules({
      policies: this.#policies.list(),
      members: [
        ...this.#members.list(pods.list()),
        builtIn(
          INGRESS_SERVICE.namespace,
          INGRESS_LABELS,
          serving.flatMap((node) => ingressAddressesOf(node, config)),
        ),
      ],
      labelsOf: (namespace) => namespaces.get(namespace)?.metadata.labels,
      dns: config.disabled.dns ? undefined : builtIn(DNS_SERVICE.namespace, DNS_LABELS, [config.clusterDns]),
      ownIngress: own.flatMap((node) => ingressAddressesOf(node, config)),
    });
    table.put("policies", rules);
    await table.sync(signal);
  }

  #start(signal: AbortSignal): Enforcing {
    const stop = new AbortController();
    const informers = new Informers(this.#deps, AbortSignal.any([signal, stop.signal]));
    const [pods, namespaces] = [informers.of(PODS), informers.of(NAMESPACES)];
    namespaces.subscribe(() => this.#queue.add(TABLE));
    pods.subscribe(({ old, current }) => {
      const [before, now] = [old, current].map(
        (pod) => pod && [pod.metadata.labels, addressesOf(pod), isPodFinished(pod)],
      );
      if (!deepEqual(before, now)) this.#queue.add(TABLE);
    });
    return { table: new KernelTable(TABLE, this.#deps.log), pods, namespaces, stop };
  }
}
