import { messageOf } from "../../../errors/inspect.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import { removePodCgroup } from "../../host/cgroups.ts";
import type { PodContext } from "./context.ts";
import type { PodRecord } from "./record.ts";
import { removePod } from "./removal.ts";
import type { Tasks } from "./tasks.ts";

export interface Ending {
  /** Its last status is stored. */
  isReported: boolean;
  /** The API no longer has it. */
  isGone: boolean;
  /** Its containers and logs go too, to free the disk. */
  isEvicted: boolean;
}

/** The keys of the tasks that drivers can hold up begin with this. */
export const RELEASING = "release/";

/** Takes a pod that has ended off the host. It keeps its containers and logs until it is deleted. */
export class PodFinisher {
  readonly #context: PodContext;
  readonly #tasks: Tasks;
  readonly #onRuntimeChange: () => void;
  readonly #removal = Promise.withResolvers<void>();
  #stage: "pending" | "released" | "removed" | "deleted" = "pending";

  constructor(context: PodContext, tasks: Tasks, onRuntimeChange: () => void) {
    this.#context = context;
    this.#tasks = tasks;
    this.#onRuntimeChange = onRuntimeChange;
  }

  get isRemoved(): boolean {
    return this.#stage === "removed" || this.#stage === "deleted";
  }

  get removed(): Promise<void> {
    return this.#removal.promise;
  }

  /** A pod's end is not reported before this, since the cluster then gives its devices to others. */
  unprepareClaims(uid: string): void {
    this.#release("claims", "FailedUnprepareDynamicResources", () => this.#context.claims.unprepare(uid));
  }

  /** Takes the next step. Nothing else of the pod's may be under way on the host. */
  advance(record: PodRecord, { isReported, isGone, isEvicted }: Ending): void {
    const { uid, deletionTimestamp } = record.pod.metadata;
    const isDeleted = isGone || deletionTimestamp !== undefined;
    if (isReported && (isDeleted || isEvicted) && !this.isRemoved) {
      this.#release("all", "FailedCleanUp", async (signal) => {
        await removePod(this.#context, uid, signal).finally(this.#onRuntimeChange);
        this.#stage = "removed";
        this.#removal.resolve();
      });
    } else if (this.#stage === "pending" && (isReported || isEvicted)) {
      this.#release("volumes", "FailedCleanUp", async () => {
        await allEnded([this.#context.storage.tearDown(uid), removePodCgroup(this.#context.host.cgroups, uid)]);
        this.#stage = "released";
      });
    } else if (this.#stage === "removed" && isDeleted && !isGone) {
      this.#tasks.run("delete", async (signal) => {
        await record.delete(signal);
        this.#stage = "deleted";
      });
    }
  }

  #release(what: string, reason: string, task: (signal: AbortSignal) => Promise<void>): void {
    this.#tasks.run(`${RELEASING}${what}`, (signal) =>
      task(signal).catch((error: unknown) => {
        if (!signal.aborted) this.#context.report("Warning", reason, messageOf(error));
        throw error;
      }),
    );
  }
}
