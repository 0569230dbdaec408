import { NODES, type Node, PODS, type Pod, SERVICES } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import type { Key } from "../../../api/object.ts";
import { type Change, Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { runAll } from "../../../lifecycle/run.ts";
import { applyCgroup, QOS_CGROUPS } from "../../host/cgroups.ts";
import type { RuntimeNotice } from "../../runtime/notices.ts";
import type { NodePods } from "../../server/pods.ts";
import type { KubeletDeps } from "../deps.ts";
import type { NodeKeeper } from "../node/keeper.ts";
import { cpuSharesOf, qosOf, requestedMillicores } from "../spec/resources.ts";
import { findRejection } from "./admission.ts";
import type { WorkerDeps } from "./context.ts";
import { ObjectWatches } from "./objects.ts";
import { listPodsOnHost, removePod } from "./removal.ts";
import type { Verdict } from "./status.ts";
import { PodWorker, wasAdmitted } from "./worker.ts";

// The queue's other keys are pods' UIDs.
const FIND_ORPHANS = "(orphans)";
const SHARE_CPU = "(cpu shares)";
// Such a pod is the API's picture of one that a kubelet runs from a file.
const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

/** Keeps a worker for each pod that is bound to this node, and removes what belongs to no pod. */
export class PodManager implements NodePods {
  readonly #deps: KubeletDeps;
  readonly #node: NodeKeeper;
  readonly #pods: Informer<Pod>;
  readonly #queue: WorkQueue;
  readonly #workers = new Map<string, PodWorker>();
  readonly #orphans = new Set<string>();
  /** The pods that hold resources, by UID. */
  readonly #admitted = new Map<string, Pod>();

  constructor(deps: KubeletDeps, node: NodeKeeper) {
    this.#deps = deps;
    this.#node = node;
    this.#pods = new Informer(deps, PODS, { fieldSelector: `spec.nodeName=${deps.config.nodeName}` });
    this.#queue = new WorkQueue({
      ...deps,
      workers: Number.POSITIVE_INFINITY,
      backoff: { initialMs: 100, maxMs: 10_000 },
    });
  }

  get(key: Key): Pod | undefined {
    return this.#workers.get(this.#pods.get(key)?.metadata.uid ?? "")?.pod;
  }

  list(): Pod[] {
    return this.#pods.list().flatMap(({ metadata }) => this.get(metadata) ?? []);
  }

  async run(signal: AbortSignal): Promise<void> {
    const services = new Informer(this.#deps, SERVICES);
    const watches = new ObjectWatches(this.#deps);
    const work = async (running: AbortSignal): Promise<void> => {
      // Until the whole list is in, any pod on the host would pass for an orphan.
      await this.#pods.synced(running);
      const workerDeps: WorkerDeps = {
        ...this.#deps,
        watches,
        services: (own) => services.synced(own).then(() => services.list()),
        isNetworkReady: () => this.#node.isNetworkReady,
        admit: (pod, own) => this.#admit(pod, own),
        onFinished: (uid) => this.#release(uid),
        onImageUsed: (id) => this.#node.onImageUsed(id),
        wake: (uid) => this.#queue.add(uid),
        signal: running,
      };
      await using stack = new AsyncDisposableStack();
      stack.defer(async () => void (await Promise.all(this.#workers.values().map((worker) => worker.close()))));
      stack.defer(this.#pods.subscribe((change) => this.#onPodChange(change, workerDeps)));
      stack.defer(this.#deps.runtime.subscribe((notice) => this.#onNotice(notice)));
      stack.defer(this.#node.onNetworkReady(() => this.#workers.keys().forEach(workerDeps.wake)));
      this.#queue.add(FIND_ORPHANS);
      await this.#queue.run((key, own) => this.#reconcile(key, own), running);
    };
    await runAll([(own) => this.#pods.run(own), (own) => services.run(own), work], signal);
  }

  #onPodChange({ current, object: pod }: Change<Pod>, workerDeps: WorkerDeps): void {
    const { uid, annotations } = pod.metadata;
    if (own(annotations, MIRROR_ANNOTATION) !== undefined) return;
    if (!this.#workers.has(uid)) {
      this.#workers.set(uid, new PodWorker(workerDeps, pod));
      if (wasAdmitted(pod)) this.#hold(pod);
    }
    // The scheduler has already given a forgotten pod's room to others.
    if (current === undefined) this.#release(uid);
    this.#workers.get(uid)?.onPodChange(pod, { isGone: current === undefined });
  }

  #onNotice(notice: RuntimeNotice): void {
    if (notice.kind === "resync") this.#queue.add(FIND_ORPHANS);
    for (const [uid, worker] of this.#workers) {
      const isConcerned = notice.kind === "resync" || (notice.podUid ? notice.podUid === uid : worker.owns(notice.id));
      if (isConcerned) worker.onRuntimeChange();
    }
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<Result | undefined> {
    const worker = this.#workers.get(key);
    if (worker?.isDone) {
      await worker.close();
      this.#workers.delete(key);
    } else if (worker !== undefined) {
      const delayMs = await worker.step(signal);
      if (Number.isFinite(delayMs)) return { requeueAfterMs: delayMs };
    } else if (key === FIND_ORPHANS) {
      await this.#findOrphans(signal);
    } else if (key === SHARE_CPU) {
      await this.#shareCpu();
    } else if (this.#orphans.has(key)) {
      await removePod(this.#deps, key, signal);
      this.#orphans.delete(key);
      this.#deps.log.info("removed what was left of a deleted pod", { uid: key });
    }
    return undefined;
  }

  async #findOrphans(signal: AbortSignal): Promise<void> {
    for (const uid of await listPodsOnHost(this.#deps, signal)) {
      if (this.#workers.has(uid)) continue;
      this.#orphans.add(uid);
      this.#queue.add(uid);
    }
  }

  async #admit(pod: Pod, signal: AbortSignal): Promise<Verdict | undefined> {
    const { client, config, host } = this.#deps;
    const admitOn = (node: Node): Verdict | undefined => {
      const allocatable = { ...node.status.capacity, ...host.allocatable };
      const active = [...this.#admitted.values()];
      const rejection = findRejection(pod, { node, allocatable, hasAppArmor: host.machine.hasAppArmor, active });
      if (rejection === undefined) this.#hold(pod);
      return rejection;
    };
    // A rejection is final, so it must not rest on a copy of the Node that is older than the scheduler's.
    return (
      admitOn(await this.#node.registered(signal)) &&
      admitOn(await client.get(NODES, { name: config.nodeName }, { signal }))
    );
  }

  #hold(pod: Pod): void {
    this.#admitted.set(pod.metadata.uid, pod);
    if (qosOf(pod) === "Burstable") this.#queue.add(SHARE_CPU);
  }

  #release(uid: string): void {
    const pod = this.#admitted.get(uid);
    this.#admitted.delete(uid);
    if (pod !== undefined && qosOf(pod) === "Burstable") this.#queue.add(SHARE_CPU);
  }

  // Burstable pods share one group, which competes with each Guaranteed pod by the sum of their requests.
  async #shareCpu(): Promise<void> {
    const burstable = [...this.#admitted.values()].filter((pod) => qosOf(pod) === "Burstable");
    const cpuShares = cpuSharesOf(burstable.reduce((sum, pod) => sum + requestedMillicores(pod), 0n));
    await applyCgroup(this.#deps.host.cgroups, QOS_CGROUPS.Burstable, { cpuShares });
  }
}
