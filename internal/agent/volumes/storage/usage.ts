import type { Clock } from "../../../clock/clock.ts";
import { Turns } from "../../../lifecycle/turns.ts";
import type { Logger } from "../../../log/logger.ts";
import type { PodIdentity } from "../../host/paths.ts";
import type { Storage, StorageUsage } from "./types.ts";

export interface VolumeUsage extends StorageUsage {
  name: string;
  pvcRef?: { name: string; namespace: string };
}

interface Gauge extends Pick<VolumeUsage, "name" | "pvcRef"> {
  measure: NonNullable<Storage["measure"]>;
  last?: { atMs: number; usage: Promise<StorageUsage | undefined> };
}

const FRESH_MS = 30_000;
const TIMEOUT_MS = 5000;
const AT_ONCE = 8;

/** How full the pods' storage is. Nothing is measured until someone asks. */
export class UsageMeter {
  readonly #deps: { clock: Clock; log: Logger };
  readonly #byPod = new Map<string, Gauge[]>();
  readonly #turns = new Turns(AT_ONCE);

  constructor(deps: { clock: Clock; log: Logger }) {
    this.#deps = deps;
  }

  add({ uid, namespace }: PodIdentity, { name, claimName }: { name: string; claimName?: string }, storage: Storage) {
    if (storage.measure === undefined) return;
    const pvcRef = claimName === undefined ? undefined : { name: claimName, namespace };
    this.#byPod.set(uid, [...(this.#byPod.get(uid) ?? []), { name, pvcRef, measure: storage.measure }]);
  }

  forget(uid: string): void {
    this.#byPod.delete(uid);
  }

  /** By the pod's UID. A volume that does not answer in time is left out. */
  async read(): Promise<Map<string, VolumeUsage[]>> {
    const pods = Array.from(this.#byPod, async ([uid, gauges]) => {
      return [uid, (await Promise.all(gauges.map((gauge) => this.#read(gauge)))).flat()] as const;
    });
    return new Map(await Promise.all(pods));
  }

  async #read(gauge: Gauge): Promise<VolumeUsage[]> {
    const { clock, log } = this.#deps;
    const { name, pvcRef, measure } = gauge;
    if (gauge.last === undefined || clock.monotonicMs() - gauge.last.atMs > FRESH_MS) {
      const usage = this.#turns
        .take(() => measure(AbortSignal.timeout(TIMEOUT_MS)))
        .catch((error: unknown) => void log.warn("cannot measure a volume", { name, claim: pvcRef?.name, error }));
      gauge.last = { atMs: clock.monotonicMs(), usage };
    }
    const usage = await gauge.last.usage;
    return usage ? [{ name, pvcRef, ...usage }] : [];
  }
}
