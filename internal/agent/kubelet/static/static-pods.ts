import { type FSWatcher, watch } from "node:fs";
import { mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isMirrorPod, MIRROR_ANNOTATION } from "../../../api/pod-references.ts";
import { ignoring } from "../../../api/status.ts";
import type { Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { KubeletDeps } from "../deps.ts";
import type { NodeKeeper } from "../node/keeper.ts";
import { ApiRecord } from "../pods/record.ts";
import { PodFiles } from "./files.ts";
import { StaticRecord } from "./record.ts";

export interface StaticPodsDeps extends KubeletDeps {
  node: Pick<NodeKeeper, "registered">;
  /** The API's pods on this node, mirrors among them. */
  bound: Informer<Pod>;
}

export interface Workers {
  start(record: StaticRecord): void;
  update(pod: Pod, change: { isGone: boolean }): void;
  /** `mayOwn` has narrowed. */
  onRead(): void;
}

// The queue's other keys are pods' namespaces and names.
const READ_FILES = "(files)";
const SETTLE_MS = 100;
// A watch misses a folder that is replaced, and a change behind a link.
const REREAD_MS = 20_000;
const STATIC_UID = /^[\da-f]{32}$/;

/** The pods that this node runs from files, and their mirrors in the API. */
export class StaticPods {
  readonly #deps: StaticPodsDeps;
  readonly #path: string;
  readonly #files: PodFiles;
  readonly #queue: WorkQueue;
  /** By namespace and name. A pod keeps its place until it is off the host, so that two of a name never run at once. */
  readonly #running = new Map<string, { record: StaticRecord; isGone: boolean }>();
  #wanted: Map<string, Pod> | undefined;
  #watcher: FSWatcher | undefined;

  constructor(deps: StaticPodsDeps) {
    const { config, log } = deps;
    this.#deps = deps;
    this.#path = config.kubelet.staticPodPath ?? resolve(config.dataDirectory, "agent/pod-manifests");
    this.#files = new PodFiles(this.#path, config.nodeName, log);
    this.#queue = new WorkQueue({
      ...deps,
      workers: Number.POSITIVE_INFINITY,
      backoff: { initialMs: 100, maxMs: 60_000 },
    });
  }

  uidOf(key: string): string | undefined {
    return this.#running.get(key)?.record.pod.metadata.uid;
  }

  /** Whether a file that has not been read, or cannot be, may hold this pod. */
  mayOwn(uid: string): boolean {
    return STATIC_UID.test(uid) && (this.#wanted === undefined || this.#files.hasBrokenFile);
  }

  onRemoved(uid: string): void {
    for (const key of this.#running.keys()) {
      if (this.uidOf(key) !== uid) continue;
      this.#running.delete(key);
      this.#queue.add(READ_FILES);
    }
  }

  async run(workers: Workers, signal: AbortSignal): Promise<void> {
    if (this.#deps.config.kubelet.staticPodPath === undefined)
      await mkdir(this.#path, { recursive: true, mode: 0o700 });
    using stack = new DisposableStack();
    stack.defer(() => this.#watcher?.close());
    stack.defer(this.#deps.bound.subscribe(({ object }) => isMirrorPod(object) && this.#onMirror(object, workers)));
    this.#queue.add(READ_FILES);
    await this.#queue.run((key, own) => (key === READ_FILES ? this.#read(workers) : this.#mirror(key, own)), signal);
  }

  async #read(workers: Workers): Promise<Result> {
    const { client, bound } = this.#deps;
    const isWatched = this.#watch();
    const wasUnsure = this.#wanted === undefined || this.#files.hasBrokenFile;
    // Of two pods of one name, the first holds.
    const wanted = new Map((await this.#files.read()).reverse().map((pod) => [keyText(pod.metadata), pod]));
    this.#wanted = wanted;
    for (const [key, running] of this.#running) {
      if (running.isGone || wanted.get(key)?.metadata.uid === this.uidOf(key)) continue;
      running.isGone = true;
      workers.update(running.record.pod, running);
    }
    for (const [key, pod] of wanted) {
      if (this.#running.has(key)) continue;
      const record = new StaticRecord(client, pod, this.#mirrorOf(pod));
      this.#running.set(key, { record, isGone: false });
      workers.start(record);
      workers.update(pod, { isGone: false });
      this.#queue.add(key);
    }
    for (const { metadata } of bound.list().filter(isMirrorPod)) this.#queue.add(keyText(metadata));
    if (wasUnsure && !this.#files.hasBrokenFile) workers.onRead();
    const isUnused = isWatched && wanted.size === 0 && this.#deps.config.kubelet.staticPodPath === undefined;
    return isUnused ? {} : { requeueAfterMs: REREAD_MS };
  }

  #watch(): boolean {
    const reread = (): void => this.#queue.addAfter(READ_FILES, SETTLE_MS);
    this.#watcher?.close();
    try {
      this.#watcher = watch(this.#path, reread).on("error", reread);
      return true;
    } catch {
      return false;
    }
  }

  #onMirror({ metadata }: Pod, workers: Workers): void {
    const running = this.#running.get(keyText(metadata));
    this.#queue.add(keyText(metadata));
    if (running === undefined) return;
    running.record.setMirror(this.#mirrorOf(running.record.pod));
    workers.update(running.record.pod, running);
  }

  #mirrorOf({ metadata }: Pod): Pod | undefined {
    const found = this.#deps.bound.get(metadata);
    const isOurs = own(found?.metadata.annotations, MIRROR_ANNOTATION) === metadata.uid;
    return isOurs && found?.metadata.deletionTimestamp === undefined ? found : undefined;
  }

  async #mirror(key: string, signal: AbortSignal): Promise<undefined> {
    const { client, bound, node } = this.#deps;
    await bound.synced(signal);
    const owner = (await node.registered(signal)).metadata;
    const [pod, found] = [this.#running.get(key)?.record.pod, bound.get(key)];
    if (pod !== undefined && this.#mirrorOf(pod) !== undefined) return;
    if (found !== undefined && isMirrorPod(found)) {
      const isSpared = pod === undefined && this.mayOwn(own(found.metadata.annotations, MIRROR_ANNOTATION) ?? "");
      // Its deletion brings us back here.
      if (!isSpared) await new ApiRecord(client, found).delete(signal);
    } else if (pod !== undefined) {
      const { uid, annotations, ...rest } = pod.metadata;
      const metadata = {
        ...rest,
        annotations: { ...annotations, [MIRROR_ANNOTATION]: uid },
        ownerReferences: [{ apiVersion: "v1", kind: "Node", name: owner.name, uid: owner.uid, controller: true }],
      };
      await ignoring("AlreadyExists", client.create(PODS, { metadata, spec: pod.spec }, { signal }));
    }
  }
}
