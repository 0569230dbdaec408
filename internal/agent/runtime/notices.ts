import { setMaxListeners } from "node:events";
import { type Backoff, backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import type { Logger } from "../../log/logger.ts";
import { type Cri, socketPathOf } from "./cri.ts";

export type RuntimeNotice =
  /** A sandbox or container has stopped, and CRI already says so; or it was removed, and then its pod is unknown. */
  | { kind: "changed"; id: string; podUid?: string }
  /** Notices may have been missed, as when containerd restarts: look at everything. */
  | { kind: "resync" };

export interface WatchOptions {
  cri: Cri;
  endpoint: string;
  runtimeName: string;
  clock: Clock;
  log: Logger;
}

export interface RuntimeWatch extends AsyncDisposable {
  subscribe(listener: (notice: RuntimeNotice) => void): () => void;
}

interface Watching extends WatchOptions {
  notify(notice: RuntimeNotice): void;
}

export const POD_UID_LABEL = "io.kubernetes.pod.uid";
const RECONNECT_BACKOFF: Backoff = { initialMs: 50, maxMs: 2000 };
const SETTLE_BACKOFF: Backoff = { initialMs: 4, maxMs: 1000 };
const RELIST_INTERVAL_MS = 5000;

/** Follows containerd's events. Another runtime is listed every few seconds instead. */
export function watchRuntime(options: WatchOptions): RuntimeWatch {
  const { runtimeName, clock, log } = options;
  const listeners = new Set<(notice: RuntimeNotice) => void>();
  const closing = new AbortController();
  const follow = runtimeName === "containerd" ? followEvents : followLists;
  let failures = 0;
  const notify = (notice: RuntimeNotice): void => {
    failures = 0;
    for (const listener of listeners) listener(notice);
  };
  const keepFollowing = async (): Promise<void> => {
    while (!closing.signal.aborted) {
      await follow({ ...options, notify }, closing.signal).catch((error: unknown) => {
        if (failures === 0 && !closing.signal.aborted) log.warn("lost the container runtime", { error });
      });
      await sleep(clock, backoffMs(RECONNECT_BACKOFF, ++failures), closing.signal).catch(() => {});
    }
  };
  const following = keepFollowing();
  return {
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    [Symbol.asyncDispose]() {
      closing.abort();
      return following;
    },
  };
}

async function followEvents(watching: Watching, closing: AbortSignal): Promise<void> {
  const { connectContainerd, decodeEvent } = await import("./containerd-api.ts");
  const broken = new AbortController();
  const signal = AbortSignal.any([closing, broken.signal]);
  setMaxListeners(0, signal);
  using containerd = connectContainerd(socketPathOf(watching.endpoint));
  using stack = new DisposableStack();
  stack.defer(() => broken.abort());
  const fail = (error: unknown): void => broken.abort(error);

  const filters = ["/tasks/exit", "/containers/delete"].map((topic) => `namespace=="k8s.io",topic=="${topic}"`);
  const read = async (): Promise<void> => {
    for await (const envelope of containerd.events.subscribe({ filters }, { signal })) {
      const event = decodeEvent(envelope);
      if (event?.kind === "deleted") watching.notify({ kind: "changed", id: event.id });
      else if (event?.kind === "exited") reportStop(event.id, watching, signal).catch(fail);
    }
  };
  // Nothing confirms a subscription. An answer to a later call on its connection shows that it has arrived.
  const resync = async (): Promise<void> => {
    await containerd.runtime.version({}, { signal });
    await watching.cri.version({}, { signal });
    watching.notify({ kind: "resync" });
  };
  await Promise.all([read(), resync()]);
}

// CRI hears of an exit when we do, and changes the state only after it has cleaned up.
async function reportStop(id: string, { cri, clock, notify }: Watching, signal: AbortSignal): Promise<void> {
  for (let looks = 1; ; looks++) {
    const found = (await listStates(cri, { id }, signal)).get(id);
    if (found === undefined || !found.isLive) return notify({ kind: "changed", id, podUid: found?.podUid });
    await sleep(clock, backoffMs(SETTLE_BACKOFF, looks), signal);
  }
}

async function followLists({ cri, clock, notify }: Watching, signal: AbortSignal): Promise<void> {
  let before = await listStates(cri, {}, signal);
  notify({ kind: "resync" });
  for (;;) {
    await sleep(clock, RELIST_INTERVAL_MS, signal);
    const now = await listStates(cri, {}, signal);
    for (const [id, { podUid }] of new Map([...before, ...now])) {
      if (before.get(id)?.isLive !== now.get(id)?.isLive) notify({ kind: "changed", id, podUid });
    }
    before = now;
  }
}

async function listStates(cri: Cri, filter: { id?: string }, signal: AbortSignal) {
  const [{ items }, { containers }] = await Promise.all([
    cri.listPodSandbox({ filter }, { signal }),
    cri.listContainers({ filter }, { signal }),
  ]);
  return new Map(
    [...items, ...containers].map(({ id, state, labels }) => [
      id,
      { isLive: state !== "SANDBOX_NOTREADY" && state !== "CONTAINER_EXITED", podUid: labels[POD_UID_LABEL] },
    ]),
  );
}
