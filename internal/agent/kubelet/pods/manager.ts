import { PODS, type Pod, SERVICES } from "../../../api/generated/core-v1.ts";
import { type Key, keyText } from "../../../api/object.ts";
import { isMirrorPod } from "../../../api/pod-references.ts";
import { type Change, Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { sleep } from "../../../clock/clock.ts";
import { watchClockSteps } from "../../../clock/steps.ts";
import { runAll } from "../../../lifecycle/run.ts";
import type { CsiVolumes } from "../../csi/volumes.ts";
import { DeviceAssignments } from "../../devices/assignments.ts";
import type { ResourceClaims } from "../../devices/claims.ts";
import type { DevicePlugins } from "../../devices/plugins.ts";
import { UserNamespaces } from "../../host/user-namespaces.ts";
import type { RuntimeNotice } from "../../runtime/notices.ts";
import type { NodePods } from "../../server/pods.ts";
import type { NodeStorage } from "../../volumes/storage/node-storage.ts";
import type { KubeletDeps } from "../deps.ts";
import type { Eviction } from "../eviction/evictor.ts";
import type { NodeKeeper } from "../node/keeper.ts";
import { StaticPods } from "../static/static-pods.ts";
import type { WorkerDeps } from "./context.ts";
import { Ledger } from "./ledger.ts";
import { ObjectWatches } from "./objects.ts";
import { findOrphans } from "./orphans.ts";
import { isStatic } from "./priority.ts";
import { ApiRecord } from "./record.ts";
import { removePod } from "./removal.ts";
import { graceSecondsOf } from "./stop.ts";
import { type Dismissal, PodWorker } from "./worker.ts";

export interface PodManagerDeps extends KubeletDeps {
  node: NodeKeeper;
  plugins: DevicePlugins;
  claims: ResourceClaims;
  csi: CsiVolumes;
  storage: NodeStorage;
  onImageUsed(imageId: string): void;
}

// The queue's other keys are pods' UIDs.
const FIND_ORPHANS = "(orphans)";
const SHARE_CPU = "(cpu shares)";
// Static pods wait this long for the API server, whose mirrors tell what was ready before a restart.
const MIRROR_WAIT_MS = 1000;
const REMOVAL_WAIT_MS = 30_000;
const PREEMPTED = { reason: "Preempting", message: "Preempted in order to admit critical pod" };

/** Keeps a worker for each pod that is bound to this node or is in a file, and removes what belongs to no pod. */
export class PodManager implements NodePods {
  readonly #deps: PodManagerDeps;
  readonly #pods: Informer<Pod>;
  readonly #static: StaticPods;
  readonly #queue: WorkQueue;
  readonly #ledger: Ledger;
  readonly #devices: DeviceAssignments;
  readonly #workers = new Map<string, PodWorker>();
  readonly #orphans = new Set<string>();
  #isHalted: (pod: Pod) => boolean = () => false;

  constructor(deps: PodManagerDeps) {
    this.#deps = deps;
    this.#pods = new Informer(deps, PODS, { fieldSelector: `spec.nodeName=${deps.config.nodeName}` });
    this.#static = new StaticPods({ ...deps, bound: this.#pods });
    this.#devices = new DeviceAssignments(deps.plugins);
    const backoff = { initialMs: 100, maxMs: 10_000 };
    this.#queue = new WorkQueue({ ...deps, workers: Number.POSITIVE_INFINITY, backoff });
    this.#ledger = new Ledger({
      ...deps,
      onChange: () => {
        this.#queue.add(SHARE_CPU);
        for (const [uid, worker] of this.#workers) if (worker.awaitsRoom) this.#queue.add(uid);
      },
      preempt: (uid, signal) => this.#dismiss(uid, { verdict: PREEMPTED, isDisrupted: true }, signal),
    });
  }

  get(key: Key): Pod | undefined {
    const uid = this.#static.uidOf(keyText(key)) ?? this.#pods.get(key)?.metadata.uid;
    return this.#workers.get(uid ?? "")?.pod;
  }

  list(): Pod[] {
    const pods = [...this.#workers.values()].map(({ pod }) => pod);
    return pods.filter(({ metadata }) => this.get(metadata)?.metadata.uid === metadata.uid);
  }

  /** Those that were admitted and have not finished. */
  active(): Pod[] {
    return [...this.#workers].flatMap(([uid, worker]) => (this.#ledger.holds(uid) ? [worker.pod] : []));
  }

  evict(uid: string, { message, graceSeconds, isDisruption }: Eviction, signal: AbortSignal): Promise<void> {
    const verdict = { reason: "Evicted", message };
    return this.#dismiss(uid, { verdict, graceSeconds, isDisrupted: isDisruption }, signal);
  }

  halt(matches: (pod: Pod) => boolean): void {
    this.#isHalted = matches;
    for (const uid of this.#workers.keys()) this.#queue.add(uid);
  }

  halted(): PodWorker[] {
    return [...this.#workers.values()].filter(({ pod }) => this.#isHalted(pod));
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, runtime, node, plugins, csi, claims } = this.#deps;
    const services = new Informer(this.#deps, SERVICES);
    const wakeAll = (): void => this.#workers.keys().forEach((uid) => void this.#queue.add(uid));
    const hurryAll = (): void => this.#workers.values().forEach((worker) => void worker.hurry());
    const onDriverChange = (): void => {
      for (const worker of this.#workers.values()) worker.onDriverChange();
      for (const uid of this.#orphans) this.#queue.add(uid);
    };
    const work = async (running: AbortSignal): Promise<void> => {
      const workerDeps: WorkerDeps = {
        ...this.#deps,
        watches: new ObjectWatches(this.#deps),
        ledger: this.#ledger,
        devices: this.#devices,
        userNamespaces: new UserNamespaces(),
        services: async (pod, own) => {
          if (!isStatic(pod)) await services.synced(own);
          return services.list();
        },
        isHalted: (pod) => this.#isHalted(pod),
        wake: (uid) => this.#queue.add(uid),
        signal: running,
      };
      this.#deps.network.uplink.subscribe(wakeAll);
      await this.#devices.load();
      await Promise.race([this.#pods.synced(running), sleep(clock, MIRROR_WAIT_MS, running)]);
      await using stack = new AsyncDisposableStack();
      stack.defer(async () => void (await Promise.all(this.#workers.values().map((worker) => worker.close()))));
      stack.defer(this.#pods.subscribe((change) => this.#onPodChange(change, workerDeps)));
      stack.defer(runtime.subscribe((notice) => this.#onNotice(notice)));
      stack.defer(node.onNetworkReady(wakeAll));
      stack.defer(plugins.subscribe(hurryAll));
      stack.defer(this.#devices.onRelease(hurryAll));
      stack.defer(csi.subscribe(onDriverChange));
      stack.defer(claims.drivers.subscribe(onDriverChange));
      const keepStaticPods = (own: AbortSignal): Promise<void> =>
        this.#static.run(
          {
            start: (record) => this.#workers.set(record.pod.metadata.uid, new PodWorker(workerDeps, record)),
            update: (pod, change) => this.#workers.get(pod.metadata.uid)?.onPodChange(pod, change),
            onRead: () => this.#queue.add(FIND_ORPHANS),
          },
          own,
        );
      await runAll([keepStaticPods, (own) => this.#queue.run((key, it) => this.#reconcile(key, it), own)], running);
    };
    await runAll(
      [(own) => this.#pods.run(own), (own) => services.run(own), (own) => watchClockSteps(clock, wakeAll, own), work],
      signal,
    );
  }

  #onPodChange({ current, object: pod }: Change<Pod>, workerDeps: WorkerDeps): void {
    const { uid } = pod.metadata;
    if (isMirrorPod(pod)) return;
    if (!this.#workers.has(uid))
      this.#workers.set(uid, new PodWorker(workerDeps, new ApiRecord(this.#deps.client, pod)));
    // The scheduler has already given a forgotten pod's room to others.
    if (current === undefined) this.#ledger.release(uid);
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
    const { clock, metrics, log } = this.#deps;
    const worker = this.#workers.get(key);
    if (worker?.isDone) {
      await worker.close();
      this.#workers.delete(key);
      this.#queue.cancelDelay(key);
      this.#static.onRemoved(key);
      metrics.forget(key);
    } else if (worker !== undefined) {
      const startedMs = clock.monotonicMs();
      const operation = worker.pod.status.startTime ? "sync" : "create";
      const delayMs = await worker.step(signal);
      metrics.onWorkerStep(operation, (clock.monotonicMs() - startedMs) / 1000);
      if (Number.isFinite(delayMs)) return { requeueAfterMs: delayMs };
    } else if (key === FIND_ORPHANS) {
      await this.#pods.synced(signal);
      const isKnown = (uid: string): boolean => this.#workers.has(uid) || this.#static.mayOwn(uid);
      for (const uid of await findOrphans(this.#deps, isKnown, signal)) {
        this.#orphans.add(uid);
        this.#queue.add(uid);
      }
    } else if (key === SHARE_CPU) {
      await this.#ledger.shareCpu();
    } else if (this.#orphans.has(key)) {
      await removePod(this.#deps, key, signal);
      this.#devices.release(key);
      this.#orphans.delete(key);
      log.info("removed what was left of a deleted pod", { uid: key });
    }
    return undefined;
  }

  // A pod that will not go, as on a busy mount, must not hold back the eviction of the next.
  async #dismiss(uid: string, dismissal: Dismissal, signal: AbortSignal): Promise<void> {
    const worker = this.#workers.get(uid);
    if (worker === undefined) return;
    const waitMs = (dismissal.graceSeconds ?? graceSecondsOf(worker.pod)) * 1000 + REMOVAL_WAIT_MS;
    const over = new AbortController();
    const timeUp = sleep(this.#deps.clock, waitMs, AbortSignal.any([signal, over.signal]));
    await Promise.race([worker.dismiss(dismissal), timeUp]).finally(() => over.abort());
  }
}
