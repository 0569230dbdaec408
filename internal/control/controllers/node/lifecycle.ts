import { LEASES, type Lease } from "../../../api/generated/coordination-v1.ts";
import { NODES, type Node, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { NODE_LEASE_NAMESPACE } from "../../../api/node-lease.ts";
import { isPodReady } from "../../../api/pod.ts";
import { formatTime } from "../../../api/time.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced, type Change, type Informer } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { allEnded, runAll } from "../../../lifecycle/run.ts";
import type { ControllerContext } from "../context.ts";
import { podsByNode } from "../pods/by-node.ts";
import { setPodCondition } from "../pods/status.ts";
import { planUnknownConditions, readyConditionOf } from "./conditions.ts";
import { isNodeReady } from "./eviction-plan.ts";
import { NodeEvictions } from "./evictions.ts";
import { Heartbeats } from "./heartbeats.ts";

/** Marks a node whose heartbeats stop as Unknown and its pods as not ready, then has it tainted. */
export function runNodeLifecycle(context: ControllerContext, signal: AbortSignal): Promise<void> {
  return new NodeLifecycle(context, signal).run();
}

class NodeLifecycle {
  readonly #context: ControllerContext;
  readonly #signal: AbortSignal;
  readonly #nodes: Informer<Node>;
  readonly #leases: Informer<Lease>;
  readonly #pods: Informer<Pod>;
  readonly #queue: WorkQueue;
  readonly #events: EventRecorder;
  readonly #heartbeats: Heartbeats;
  readonly #evictions: NodeEvictions;

  constructor(context: ControllerContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#nodes = context.informers.of(NODES);
    this.#leases = context.informers.of(LEASES, { namespace: NODE_LEASE_NAMESPACE });
    this.#pods = context.informers.of(PODS);
    this.#queue = new WorkQueue(context);
    this.#events = new EventRecorder(context, { component: "node-controller" }, signal);
    this.#heartbeats = new Heartbeats(context.clock, context.settings.nodeMonitorPeriodMs, (name) => {
      this.#queue.add(name);
      this.#evictions.wake();
    });
    this.#evictions = new NodeEvictions(context, this.#heartbeats);
  }

  async run(): Promise<void> {
    await allSynced([this.#nodes, this.#leases, this.#pods], this.#signal);
    using subscriptions = new DisposableStack();
    subscriptions.use(this.#heartbeats);
    const known = new Set(this.#nodes.list());
    subscriptions.defer(this.#nodes.subscribe((change) => this.#onNodeChange(change, known.delete(change.object))));
    subscriptions.defer(
      this.#leases.subscribe(({ old, current }) => {
        if (current && current.spec.renewTime !== old?.spec.renewTime) this.#hear(current.metadata.name);
      }),
    );
    this.#pods.subscribe(({ current }) => {
      const name = current?.spec.nodeName;
      if (name && this.#isSilent(name)) this.#queue.add(name);
    });
    await runAll(
      [
        (running) => this.#queue.run((name) => this.#reconcile(name), running),
        (running) => this.#evictions.run(running),
      ],
      this.#signal,
    );
  }

  #onNodeChange({ old, current, object }: Change<Node>, wasKnownAtStart: boolean): void {
    const { name } = object.metadata;
    if (current === undefined) {
      this.#heartbeats.forget(name);
      this.#record(object, "RemovingNode", `event: Removing Node ${name} from Controller`);
      return;
    }
    if (old === undefined && !wasKnownAtStart) {
      this.#record(current, "RegisteredNode", `event: Registered Node ${name} in Controller`);
    }
    const [before, after] = [old && readyConditionOf(old), readyConditionOf(current)];
    const isChanged = before?.lastHeartbeatTime !== after?.lastHeartbeatTime || before?.status !== after?.status;
    if (old === undefined || (isChanged && after?.status !== "Unknown")) this.#hear(name);
    else if (this.#isSilent(name)) this.#queue.add(name);
  }

  async #reconcile(name: string): Promise<undefined> {
    const { client, clock } = this.#context;
    const node = this.#nodes.get(name);
    if (node === undefined || !this.#isSilent(name)) return;
    const now = formatTime(clock.nowMs());
    const conditions = planUnknownConditions(node, now);
    const readyPods = podsByNode(this.#pods)(name).filter(isPodReady);
    if (conditions === undefined && readyPods.length === 0) return;
    if (!(await this.#confirmSilence(name))) return this.#hear(name);
    if (conditions !== undefined) {
      const options = { subresource: "status", signal: this.#signal };
      await client.update(NODES, { ...node, status: { ...node.status, conditions } }, options);
      if (isNodeReady(node)) this.#record(node, "NodeNotReady", "status is now: NodeNotReady");
    }
    await allEnded(readyPods.map((pod) => this.#markNotReady(pod, now)));
  }

  // A cache that is cut off hears nobody. Nor can a node be heard while the API server is away.
  async #confirmSilence(name: string): Promise<boolean> {
    const { managerClient, log } = this.#context;
    const options = { namespace: NODE_LEASE_NAMESPACE, fieldSelector: `metadata.name=${name}`, signal: this.#signal };
    const cached = this.#leases.get({ namespace: NODE_LEASE_NAMESPACE, name });
    try {
      const [live] = (await managerClient.list(LEASES, options)).items;
      return live?.spec.renewTime === cached?.spec.renewTime && this.#isSilent(name);
    } catch (error) {
      this.#signal.throwIfAborted();
      log.warn("cannot read a silent node's lease, so it gets more time", { node: name, error });
      return false;
    }
  }

  async #markNotReady(pod: Pod, now: string): Promise<void> {
    await setPodCondition(this.#context.client, pod, { type: "Ready", status: "False" }, now, this.#signal);
    const occurrence = { type: "Warning", reason: "NodeNotReady", message: "Node is not ready" } as const;
    this.#events.record(referenceTo(PODS, pod), occurrence);
  }

  #hear(name: string): undefined {
    const { nodeGraceMs, nodeStartupGraceMs } = this.#context.settings;
    const node = this.#nodes.get(name);
    if (node !== undefined) this.#heartbeats.hear(name, readyConditionOf(node) ? nodeGraceMs : nodeStartupGraceMs);
  }

  #isSilent(name: string): boolean {
    return this.#heartbeats.livenessOf(name) === "silent";
  }

  #record(node: Node, reason: string, what: string): void {
    const message = `Node ${node.metadata.name} ${what}`;
    this.#events.record(referenceTo(NODES, node), { type: "Normal", reason, message });
  }
}
