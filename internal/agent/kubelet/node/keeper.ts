import { isConditionTrue } from "../../../api/conditions.ts";
import { NODES, type Node, type NodeStatus } from "../../../api/generated/core-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Image } from "../../../grpc/generated/cri.ts";
import { abortable, runAll } from "../../../lifecycle/run.ts";
import { readHeadroom } from "../../host/machine.ts";
import type { KubeletDeps } from "../deps.ts";
import { keepLease } from "./lease.ts";
import { isReported, nodeLabels, renderNodeStatus, summariseImages } from "./status.ts";

const CHECK_INTERVAL_MS = 10_000;
const UNREADY_CHECK_INTERVAL_MS = 1000;
const REPORT_INTERVAL_MS = 300_000;
// containerd is back within moments of a crash, and that should take no pod out of its Service.
const RUNTIME_PATIENCE_MS = 30_000;

/** Keeps this host's Node: registered, with a true status and a fresh Lease, and its pod network set up. */
export class NodeKeeper {
  readonly #deps: KubeletDeps;
  readonly #informer: Informer<Node>;
  readonly #queue: WorkQueue;
  readonly #registration = Promise.withResolvers<Node>();
  readonly #networkListeners = new Set<() => void>();
  #networkRanges = "";
  #networkObstacle: string | undefined = "the pod network has not been looked at";
  #runtimeSeenMs: number;
  #images: Image[] = [];
  #imagesAreStale = true;
  #reportedMs = Number.NEGATIVE_INFINITY;
  #isLabelled = false;
  /** The version that our last write replaced. While the watch still shows it, it is behind. */
  #writtenOver: string | undefined;

  constructor(deps: KubeletDeps) {
    this.#deps = deps;
    this.#informer = new Informer(deps, NODES, { fieldSelector: `metadata.name=${deps.config.nodeName}` });
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 100, maxMs: 7000 } });
    this.#runtimeSeenMs = deps.clock.monotonicMs();
  }

  get isNetworkReady(): boolean {
    return this.#networkObstacle === undefined;
  }

  onNetworkReady(listener: () => void): () => void {
    this.#networkListeners.add(listener);
    return () => this.#networkListeners.delete(listener);
  }

  /** An image that is new to us was pulled or imported since the last list. */
  onImageUsed(imageId: string): void {
    if (this.#images.some(({ id }) => id === imageId)) return;
    this.#imagesAreStale = true;
    this.#queue.add(this.#deps.config.nodeName);
  }

  /** The Node, once there has been one. */
  async registered(signal: AbortSignal): Promise<Node> {
    return this.#informer.get(this.#deps.config.nodeName) ?? (await abortable(this.#registration.promise, signal));
  }

  run(signal: AbortSignal): Promise<void> {
    const { nodeName } = this.#deps.config;
    const keepStatus = async (running: AbortSignal): Promise<void> => {
      await this.#informer.synced(running);
      this.#informer.subscribe(({ current }) => {
        if (current !== undefined) this.#registration.resolve(current);
        this.#queue.add(nodeName);
      });
      this.#queue.add(nodeName);
      await this.#queue.run((_, own) => this.#reconcile(own), running);
    };
    return runAll(
      [
        (own) => this.#informer.run(own),
        keepStatus,
        (own) => keepLease(this.#deps, (wait) => this.registered(wait), own),
      ],
      signal,
    );
  }

  async #reconcile(signal: AbortSignal): Promise<Result> {
    const { config, host, runtime, clock } = this.#deps;
    const node = this.#informer.get(config.nodeName);
    const isDue = clock.monotonicMs() - this.#reportedMs >= REPORT_INTERVAL_MS;
    const [obstacle, headroom] = await Promise.all([
      this.#findObstacle(node, signal),
      readHeadroom(),
      this.#listImages(isDue, signal),
    ]);
    const facts = { config, host, runtime: runtime.version, headroom, images: summariseImages(this.#images), obstacle };
    const status = renderNodeStatus(node?.status ?? {}, facts, formatTime(clock.nowMs()));
    if (node === undefined) await this.#register(status, signal);
    else {
      const isBehind = node.metadata.resourceVersion === this.#writtenOver;
      if (isDue || (!isBehind && !isReported(node, status))) await this.#report(node, status, signal);
      await this.#label(node, signal);
    }
    return { requeueAfterMs: obstacle === undefined ? CHECK_INTERVAL_MS : UNREADY_CHECK_INTERVAL_MS };
  }

  async #register(status: NodeStatus, signal: AbortSignal): Promise<void> {
    const { client, config, clock, log } = this.#deps;
    const annotations = { "volumes.kubernetes.io/controller-managed-attach-detach": "true" };
    const metadata = { name: config.nodeName, labels: nodeLabels(config), annotations };
    const created = await ignoring(
      "AlreadyExists",
      client.create(NODES, { metadata, spec: { taints: config.nodeTaints }, status }, { signal }),
    );
    if (created === undefined) return;
    this.#reportedMs = clock.monotonicMs();
    log.info("registered the node", { name: config.nodeName });
  }

  async #report(node: Node, status: NodeStatus, signal: AbortSignal): Promise<void> {
    const { client, clock, events, log } = this.#deps;
    const { name, resourceVersion } = node.metadata;
    const stored = await client.patch(
      NODES,
      { name },
      { type: "strategic", body: { status } },
      { subresource: "status", signal },
    );
    this.#reportedMs = clock.monotonicMs();
    this.#writtenOver = stored.metadata.resourceVersion === resourceVersion ? undefined : resourceVersion;
    const isReady = isConditionTrue(status.conditions, "Ready");
    if (isReady === isConditionTrue(node.status.conditions, "Ready")) return;
    const reason = isReady ? "NodeReady" : "NodeNotReady";
    // kubectl looks for a node's Events under its name in place of a UID.
    events.record(
      { kind: "Node", name, uid: name },
      { type: "Normal", reason, message: `Node ${name} status is now: ${reason}` },
    );
    log.info(isReady ? "the node is ready" : "the node is not ready", {
      why: isReady ? undefined : status.conditions?.at(-1)?.message,
    });
  }

  // Once for each start, so that a changed flag takes effect, and an operator's later edit stands.
  async #label({ metadata }: Node, signal: AbortSignal): Promise<void> {
    const labels = nodeLabels(this.#deps.config);
    if (!this.#isLabelled && !hasLabels(labels, metadata.labels)) {
      await this.#deps.client.patch(NODES, metadata, { type: "merge", body: { metadata: { labels } } }, { signal });
    }
    this.#isLabelled = true;
  }

  async #findObstacle(node: Node | undefined, signal: AbortSignal): Promise<string | undefined> {
    const { runtime, clock } = this.#deps;
    const wasReady = this.isNetworkReady;
    try {
      const setUpFailure = await this.#setUpNetwork(node, signal).then(() => undefined, messageOf);
      const { status } = await runtime.cri.status({}, { signal, timeoutMs: CHECK_INTERVAL_MS });
      const [running, network] = ["RuntimeReady", "NetworkReady"].map((name) =>
        status?.conditions.find(({ type }) => type === name),
      );
      if (!running?.status) throw new Error(running?.message);
      this.#runtimeSeenMs = clock.monotonicMs();
      const cause = this.#networkRanges === "" ? "the Node has no podCIDR yet" : network?.message;
      this.#networkObstacle = setUpFailure ?? (network?.status ? undefined : `the pod network is not ready: ${cause}`);
    } catch (error) {
      signal.throwIfAborted();
      if (clock.monotonicMs() - this.#runtimeSeenMs > RUNTIME_PATIENCE_MS)
        return `the container runtime is down: ${messageOf(error)}`;
    }
    if (this.isNetworkReady && !wasReady) for (const listener of this.#networkListeners) listener();
    return this.#networkObstacle;
  }

  async #setUpNetwork(node: Node | undefined, signal: AbortSignal): Promise<void> {
    const ranges = node?.spec.podCIDRs ?? [];
    if (ranges.length === 0 || ranges.join() === this.#networkRanges) return;
    await this.#deps.runtime.configurePodNetwork(ranges, signal);
    this.#networkRanges = ranges.join();
  }

  async #listImages(isDue: boolean, signal: AbortSignal): Promise<void> {
    if (!this.#imagesAreStale && !isDue) return;
    this.#imagesAreStale = false;
    try {
      this.#images = (await this.#deps.runtime.cri.listImages({}, { signal, timeoutMs: CHECK_INTERVAL_MS })).images;
    } catch {
      // That the runtime is away shows in the Ready condition.
      this.#imagesAreStale = true;
    }
  }
}
