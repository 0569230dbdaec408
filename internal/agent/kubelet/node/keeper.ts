import { renderNodeAddresses } from "../../../api/built-ins.ts";
import { findCondition } from "../../../api/conditions.ts";
import { NODES, type Node, type NodeStatus } from "../../../api/generated/core-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { Image } from "../../../grpc/generated/cri.ts";
import { abortable, runAll } from "../../../lifecycle/run.ts";
import type { DevicePlugins } from "../../devices/plugins.ts";
import type { KubeletDeps } from "../deps.ts";
import type { Pressure } from "../eviction/evictor.ts";
import { newNodeSpec, nodeAnnotations, nodeLabels } from "./identity.ts";
import { keepLease } from "./lease.ts";
import { RuntimeCheck } from "./runtime-check.ts";
import { isReported, renderNodeStatus, summariseImages } from "./status.ts";

const CHECK_INTERVAL_MS = 10_000;
const UNREADY_CHECK_INTERVAL_MS = 1000;
const IMAGES_INTERVAL_MS = 300_000;
// For a status that has not changed. It is all that an idle server writes, and the Lease shows that the node lives.
const REPORT_INTERVAL_MS = 1_200_000;

/** Keeps this host's Node: registered, with a true status and a fresh Lease, and its pod network set up. */
export class NodeKeeper extends RuntimeCheck {
  readonly #deps: KubeletDeps;
  readonly #plugins: DevicePlugins;
  readonly #informer: Informer<Node>;
  readonly #queue: WorkQueue;
  readonly #registration = Promise.withResolvers<Node>();
  #images: Image[] = [];
  #imagesAreStale = true;
  #listedMs = Number.NEGATIVE_INFINITY;
  #reportedMs = Number.NEGATIVE_INFINITY;
  #isLabelled = false;
  /** The version that our last write replaced. While the watch still shows it, it is behind. */
  #writtenOver: string | undefined;

  #isSynced = false;
  pressures: ReadonlySet<Pressure> = new Set();

  constructor(deps: KubeletDeps, plugins: DevicePlugins) {
    super(deps);
    this.#deps = deps;
    this.#plugins = plugins;
    this.#informer = new Informer(deps, NODES, { fieldSelector: `metadata.name=${deps.config.nodeName}` });
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 100, maxMs: 7000 } });
  }

  /** Unset while the API server has none, or has not answered. */
  get current(): Node | undefined {
    return this.#informer.get(this.#deps.config.nodeName);
  }

  /** Calls back with the Node if there is one, and then for each change. A Node that is new has no `old`. */
  subscribe(listener: (node: Node, old: Node | undefined) => void): () => void {
    return this.#informer.subscribe(({ current, old }) => current && listener(current, old));
  }

  setPressures(pressures: ReadonlySet<Pressure>): void {
    this.pressures = pressures;
    this.#queue.add(this.#deps.config.nodeName);
  }

  /** An image that is new to us was pulled or imported since the last list. */
  onImageUsed(imageId: string): void {
    if (!this.#images.some(({ id }) => id === imageId)) this.onImagesChanged();
  }

  onImagesChanged(): void {
    this.#imagesAreStale = true;
    this.#queue.add(this.#deps.config.nodeName);
  }

  /** The Node, once there has been one. */
  async registered(signal: AbortSignal): Promise<Node> {
    return this.current ?? (await abortable(this.#registration.promise, signal));
  }

  run(signal: AbortSignal): Promise<void> {
    const { nodeName } = this.#deps.config;
    const follow = async (running: AbortSignal): Promise<void> => {
      await this.#informer.synced(running);
      this.#isSynced = true;
      this.#plugins.subscribe(() => this.#queue.add(nodeName));
      this.#deps.network.uplink.subscribe(() => this.#queue.add(nodeName));
      this.#informer.subscribe(({ current }) => {
        if (current !== undefined) this.#registration.resolve(current);
        this.#queue.add(nodeName);
      });
      this.#queue.add(nodeName);
    };
    this.#queue.add(nodeName);
    return runAll(
      [
        (own) => this.#informer.run(own),
        follow,
        (own) => this.#queue.run((_, running) => this.#reconcile(running), own),
        (own) => keepLease(this.#deps, (wait) => this.registered(wait), own),
      ],
      signal,
    );
  }

  async #reconcile(signal: AbortSignal): Promise<Result> {
    const { config, host, runtime, network, clock } = this.#deps;
    const [node, isSynced] = [this.current, this.#isSynced];
    const isDue = clock.monotonicMs() - this.#reportedMs >= REPORT_INTERVAL_MS;
    const [obstacle] = await Promise.all([
      this.findObstacle(node?.spec.podCIDRs ?? [], signal),
      isSynced && this.#listImages(signal),
    ]);
    const result = { requeueAfterMs: obstacle === undefined ? CHECK_INTERVAL_MS : UNREADY_CHECK_INTERVAL_MS };
    if (!isSynced) return result;
    const own = renderNodeAddresses(config.nodeName, network.uplink.addresses, config.externalIps);
    const facts = {
      addresses: config.kubelet.cloudProvider ? undefined : [...own, ...(config.dnsNames ?? [])],
      ...{ host, obstacle, runtime: runtime.version, features: this.features, pressures: this.pressures },
      devices: { capacity: this.#plugins.capacity(), allocatable: this.#plugins.allocatable() },
      images: summariseImages(this.#images),
    };
    const status = renderNodeStatus(node?.status ?? {}, facts, formatTime(clock.nowMs()));
    if (node === undefined) await this.#register(status, signal);
    else {
      const isBehind = node.metadata.resourceVersion === this.#writtenOver;
      if (isDue || (!isBehind && !isReported(node, status))) await this.#report(node, status, signal);
      await this.#describe(node, signal);
    }
    return result;
  }

  async #register(status: NodeStatus, signal: AbortSignal): Promise<void> {
    const { client, config, network, clock, log } = this.#deps;
    const annotations = nodeAnnotations(config, network.uplink.addresses);
    const metadata = { name: config.nodeName, labels: nodeLabels(config), annotations };
    const created = await ignoring(
      "AlreadyExists",
      client.create(NODES, { metadata, spec: newNodeSpec(config), status }, { signal }),
    );
    if (created === undefined) return;
    this.#reportedMs = clock.monotonicMs();
    log.info("registered the node", { name: config.nodeName });
  }

  async #report(node: Node, status: NodeStatus, signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#deps;
    const { name, resourceVersion } = node.metadata;
    // Merged, the list would keep an address that the node has lost.
    const addresses = status.addresses && [...status.addresses, { $patch: "replace" }];
    const stored = await client.patch(
      NODES,
      { name },
      { type: "strategic", body: { status: { ...status, addresses } } },
      { subresource: "status", signal },
    );
    this.#reportedMs = clock.monotonicMs();
    this.#writtenOver = stored.metadata.resourceVersion === resourceVersion ? undefined : resourceVersion;
    this.#tellChanges(node, status);
  }

  #tellChanges({ metadata: { name }, status: old }: Node, status: NodeStatus): void {
    const { events, log } = this.#deps;
    // kubectl looks for a node's Events under its name in place of a UID.
    const subject = { kind: "Node", name, uid: name };
    const bootId = status.nodeInfo.bootID;
    if (old.nodeInfo.bootID && old.nodeInfo.bootID !== bootId) {
      const message = `Node ${name} has been rebooted, boot id: ${bootId}`;
      events.record(subject, { type: "Warning", reason: "Rebooted", message });
    }
    for (const condition of status.conditions ?? []) {
      if (condition.status === findCondition(old.conditions, condition.type)?.status) continue;
      const reason = (condition.reason ?? "").replace(/^Kubelet/, "Node");
      events.record(subject, { type: "Normal", reason, message: `Node ${name} status is now: ${reason}` });
      if (reason === "NodeReady") log.info("the node is ready");
      else if (reason === "NodeNotReady") log.info("the node is not ready", { why: condition.message });
    }
  }

  async #describe({ metadata }: Node, signal: AbortSignal): Promise<void> {
    const { client, config, network } = this.#deps;
    // Once for each start, so that a changed flag takes effect, and an operator's later edit stands.
    const labels = this.#isLabelled ? {} : nodeLabels(config);
    const annotations = nodeAnnotations(config, network.uplink.addresses);
    if (!hasLabels(labels, metadata.labels) || !hasLabels(annotations, metadata.annotations)) {
      await client.patch(NODES, metadata, { type: "merge", body: { metadata: { labels, annotations } } }, { signal });
    }
    this.#isLabelled = true;
  }

  async #listImages(signal: AbortSignal): Promise<void> {
    const nowMs = this.#deps.clock.monotonicMs();
    if (!this.#imagesAreStale && nowMs - this.#listedMs < IMAGES_INTERVAL_MS) return;
    this.#listedMs = nowMs;
    this.#imagesAreStale = false;
    try {
      this.#images = (await this.#deps.runtime.cri.listImages({}, { signal, timeoutMs: CHECK_INTERVAL_MS })).images;
    } catch {
      // That the runtime is away shows in the Ready condition.
      this.#imagesAreStale = true;
    }
  }
}
