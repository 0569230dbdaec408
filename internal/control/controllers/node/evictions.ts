import { NODES } from "../../../api/generated/core-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import { formatTime } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import type { ControllerContext } from "../context.ts";
import { evictionFactsOf, isNodeReady, planEvictions } from "./eviction-plan.ts";
import type { Heartbeats } from "./heartbeats.ts";
import { writeTaints } from "./taints.ts";

const ALL_NODES = "nodes";

/** Puts NoExecute taints on nodes that are down, no faster than each zone allows, and lifts them again. */
export class NodeEvictions {
  readonly #context: ControllerContext;
  readonly #heartbeats: Heartbeats;
  readonly #queue: WorkQueue;
  readonly #lastTaintMs = new Map<string, number>();
  #isBlackout = false;
  #heldUntilMs = 0;

  constructor(context: ControllerContext, heartbeats: Heartbeats) {
    this.#context = context;
    this.#heartbeats = heartbeats;
    this.#queue = new WorkQueue(context);
  }

  wake(): void {
    this.#queue.add(ALL_NODES);
  }

  run(signal: AbortSignal): Promise<void> {
    this.#context.informers.of(NODES).subscribe(({ old, current }) => {
      if (!deepEqual(old && evictionFactsOf(old), current && evictionFactsOf(current))) this.wake();
    });
    return this.#queue.run(() => this.#reconcile(signal), signal);
  }

  async #reconcile(signal: AbortSignal): Promise<Result | undefined> {
    const { client, clock, informers, log, settings } = this.#context;
    const nodes = informers.of(NODES).list();
    const { isBlackout, immediate, next } = planEvictions(nodes, settings, formatTime(clock.nowMs()));
    // Nodes come back one by one, and the first must not be a reason to empty the rest.
    if (this.#isBlackout && !isBlackout) this.#heldUntilMs = clock.monotonicMs() + settings.nodeGraceMs;
    this.#isBlackout = isBlackout;
    await allEnded(immediate.map(({ node, taints }) => writeTaints(client, node, taints, signal)));
    // They fall silent one by one too: if all that are left are overdue, a blackout is beginning.
    const ready = nodes.filter(isNodeReady).map(({ metadata }) => this.#heartbeats.livenessOf(metadata.name));
    if (ready.length > 0 && !ready.includes("heard")) return;
    for (const { node, taints, zone, intervalMs } of next) {
      const dueMs = Math.max(this.#heldUntilMs, (this.#lastTaintMs.get(zone) ?? -Infinity) + intervalMs);
      if (dueMs > clock.monotonicMs()) {
        this.#queue.addAfter(ALL_NODES, dueMs - clock.monotonicMs());
        continue;
      }
      await writeTaints(client, node, taints, signal);
      this.#lastTaintMs.set(zone, clock.monotonicMs());
      log.info("a node is down: its pods will be evicted as their tolerations end", { node: node.metadata.name });
    }
  }
}
