import type { NodeRuntimeHandlerFeatures, NodeStatus } from "../../../api/generated/core-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { StatusResponse } from "../../../grpc/generated/cri.ts";
import { abortable } from "../../../lifecycle/run.ts";
import type { KubeletDeps } from "../deps.ts";

export type RuntimeFeatures = Pick<NodeStatus, "features" | "runtimeHandlers">;

const TIMEOUT_MS = 10_000;
// containerd is back within moments of a crash, and that should take no pod out of its Service.
const RUNTIME_PATIENCE_MS = 30_000;

/** What the container runtime can do, and whether it and the pod network are ready. It needs no API server. */
export class RuntimeCheck {
  readonly #deps: KubeletDeps;
  readonly #firstAnswer = Promise.withResolvers<void>();
  readonly #networkListeners = new Set<() => void>();
  #networkSettings = "";
  #networkObstacle: string | undefined = "the pod network has not been looked at";
  #seenMs: number;
  #hasAnswered = false;
  features: RuntimeFeatures = {};
  /** Those that the bridge has been given, if it is the one that numbers pods. */
  podRanges: readonly string[] = [];

  constructor(deps: KubeletDeps) {
    this.#deps = deps;
    this.#seenMs = deps.clock.monotonicMs();
  }

  get isNetworkReady(): boolean {
    return this.#networkObstacle === undefined;
  }

  onNetworkReady(listener: () => void): () => void {
    this.#networkListeners.add(listener);
    return () => this.#networkListeners.delete(listener);
  }

  /** Until this resolves, `features` says nothing. */
  async inspected(signal: AbortSignal): Promise<void> {
    if (!this.#hasAnswered) await abortable(this.#firstAnswer.promise, signal);
  }

  featuresOf(handler: string): Required<NodeRuntimeHandlerFeatures> {
    const found = this.features.runtimeHandlers?.find(({ name }) => name === handler)?.features;
    return { recursiveReadOnlyMounts: false, userNamespaces: false, ...found };
  }

  /** Gives the pod network these ranges, and says why the node cannot run pods. */
  async findObstacle(podCidrs: readonly string[], signal: AbortSignal): Promise<string | undefined> {
    const { runtime, clock } = this.#deps;
    const [wasReady, rangesBefore] = [this.isNetworkReady, this.podRanges];
    try {
      const setUpFailure = await this.#setUpNetwork(podCidrs, signal).then(() => undefined, messageOf);
      const answer = await runtime.cri.status({}, { signal, timeoutMs: TIMEOUT_MS });
      const [running, network] = ["RuntimeReady", "NetworkReady"].map((name) =>
        answer.status?.conditions.find(({ type }) => type === name),
      );
      if (!running?.status) throw new Error(running?.message);
      this.#seenMs = clock.monotonicMs();
      this.features = featuresIn(answer);
      this.#hasAnswered = true;
      this.#firstAnswer.resolve();
      const cause = this.#networkSettings === "" ? "the Node has no podCIDR yet" : network?.message;
      this.#networkObstacle = setUpFailure ?? (network?.status ? undefined : `the pod network is not ready: ${cause}`);
    } catch (error) {
      signal.throwIfAborted();
      const isLong = clock.monotonicMs() - this.#seenMs > RUNTIME_PATIENCE_MS;
      if (isLong) return `the container runtime is down: ${messageOf(error)}`;
    }
    const isNew = !wasReady || rangesBefore !== this.podRanges;
    if (this.isNetworkReady && isNew) for (const listener of this.#networkListeners) listener();
    return this.#networkObstacle;
  }

  async #setUpNetwork(podCidrs: readonly string[], signal: AbortSignal): Promise<void> {
    const { runtime, network, config } = this.#deps;
    const bridge = config.backend === "none" ? undefined : { podCidrs, mtu: network.podMtu };
    const settings = JSON.stringify([bridge]);
    if (bridge?.podCidrs.length === 0 || settings === this.#networkSettings) return;
    const isInUse = await runtime.configurePodNetwork(bridge, signal);
    this.#networkSettings = settings;
    this.podRanges = isInUse ? podCidrs : [];
  }
}

function featuresIn({ features, runtimeHandlers }: StatusResponse): RuntimeFeatures {
  const handlers = runtimeHandlers.map(({ name, features }) => ({ name, features: features && { ...features } }));
  return {
    features: features && { ...features },
    runtimeHandlers: handlers.sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}
