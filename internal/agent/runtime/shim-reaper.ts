import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename } from "node:path";
import { WorkQueue } from "../../client/work-queue.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { CRI_NAMESPACE } from "./containerd-api.ts";
import type { Cri } from "./cri.ts";
import { CONTAINERD_SOCKET, CONTAINERD_STATE } from "./paths.ts";
import { commandLineOf, listProcesses, send, sharesOurState, withDescendants } from "./processes.ts";

// Long enough for a shim that is ending by itself, and for one look to serve many removals.
const LOOK_AFTER_MS = 3000;
const FINISH_STARTS_MS = 5000;
const BUNDLES = `${CONTAINERD_STATE}/io.containerd.runtime.v2.task/${CRI_NAMESPACE}`;

/**
 * containerd starts a shim through a short-lived helper, and asks it for a task after that. If the call is cancelled or
 * containerd ends in between, the shim lives on with nobody to stop it. So no start is cancelled here, and after each
 * restart, failed start and removal, the shims that serve nothing are killed.
 */
export class ShimReaper implements AsyncDisposable {
  readonly cri: Cri;
  readonly #deps: { cri: Cri; clock: Clock; log: Logger };
  readonly #starts = new Set<Promise<unknown>>();
  readonly #queue: WorkQueue;
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;

  constructor(deps: { cri: Cri; clock: Clock; log: Logger }) {
    const { cri } = deps;
    this.#deps = deps;
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 1000, maxMs: 60_000 } });
    this.#running = this.#queue.run((_, signal) => this.#reap(signal), this.#closing.signal);
    this.cri = {
      ...cri,
      runPodSandbox: this.#seeingThrough(cri.runPodSandbox),
      startContainer: this.#seeingThrough(cri.startContainer),
      removePodSandbox: (request, call) => cri.removePodSandbox(request, call).finally(() => this.lookSoon()),
    };
  }

  lookSoon(): void {
    this.#queue.addAfter("shims", LOOK_AFTER_MS);
  }

  /** Gives the starts that are under way a moment, since containerd is stopped next. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    const waiting = new AbortController();
    await Promise.race([Promise.allSettled(this.#starts), sleep(this.#deps.clock, FINISH_STARTS_MS, waiting.signal)]);
    waiting.abort();
    await this.#running;
  }

  #seeingThrough<Request, Answer>(start: (request: Request, call?: { timeoutMs?: number }) => Promise<Answer>) {
    return async (request: Request, call: { signal?: AbortSignal; timeoutMs?: number } = {}): Promise<Answer> => {
      const { signal, timeoutMs } = call;
      signal?.throwIfAborted();
      const answer = start(request, { timeoutMs });
      const settled = answer.catch(() => this.lookSoon()).finally(() => this.#starts.delete(settled));
      this.#starts.add(settled);
      return await (signal === undefined ? answer : abortable(answer, signal));
    };
  }

  async #reap(signal: AbortSignal) {
    const shims = listProcesses().flatMap((pid) => shimAt(pid) ?? []);
    if (shims.length === 0) return undefined;
    // Whatever start made one of these is over once these are.
    await abortable(Promise.all(this.#starts), signal);
    const served = await listServed(this.#deps.cri, signal);
    let hasKilled = false;
    for (const { pid, id } of shims) {
      if (served.has(id) || (await isAnothers(id)) || shimAt(pid)?.id !== id) continue;
      this.#deps.log.info("ending a shim that serves no pod", { id, pid });
      // Where containerd knows the shim, it then deletes the tasks, and unmounts and removes their bundles.
      for (const member of withDescendants([pid])) send(member, "SIGKILL");
      await rm(socketOf(id), { force: true });
      hasKilled = true;
    }
    // A helper may have started its shim just before it was killed.
    return hasKilled ? { requeueAfterMs: LOOK_AFTER_MS } : undefined;
  }
}

function shimAt(pid: number): { pid: number; id: string } | undefined {
  const [program = "", ...args] = commandLineOf(pid);
  // That last one is a helper which is cleaning up.
  if (!basename(program).startsWith("containerd-shim") || args.at(-1) === "delete") return undefined;
  const flag = (name: string): string | undefined => args.find((_, index) => args[index - 1] === name);
  const id = flag("-id");
  const isOurs = flag("-address") === CONTAINERD_SOCKET && flag("-namespace") === CRI_NAMESPACE && sharesOurState(pid);
  return isOurs && id !== undefined ? { pid, id } : undefined;
}

/** The IDs that a shim may have which has work. */
async function listServed(cri: Cri, signal: AbortSignal): Promise<Set<string>> {
  const [{ items }, { containers }] = await Promise.all([
    cri.listPodSandbox({ filter: { state: { state: "SANDBOX_READY" } } }, { signal }),
    cri.listContainers({}, { signal }),
  ]);
  const live = containers.filter(({ state }) => state === "CONTAINER_RUNNING" || state === "CONTAINER_UNKNOWN");
  return new Set([...items.map(({ id }) => id), ...live.flatMap(({ id, podSandboxId }) => [id, podSandboxId])]);
}

/** Whether someone ran this container with ctr or the like. */
async function isAnothers(id: string): Promise<boolean> {
  const spec = await readTextIfPresent(`${BUNDLES}/${id}/config.json`);
  return spec !== undefined && spec !== "" && !spec.includes('"io.kubernetes.cri.sandbox-id"');
}

function socketOf(id: string): string {
  return `/run/containerd/s/${createHash("sha256").update(`${CONTAINERD_SOCKET}/${CRI_NAMESPACE}/${id}`).digest("hex")}`;
}
