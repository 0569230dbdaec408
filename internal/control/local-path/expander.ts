import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolumeClaim,
} from "../../api/generated/core-v1.ts";
import { keyText, parseKey } from "../../api/object.ts";
import { compareQuantities } from "../../api/quantity.ts";
import { type Context, change, newQueue, read } from "./context.ts";
import { volumeOf } from "./sources.ts";
import { capacityOf, placeOf, requestOf } from "./volume.ts";

/** Nothing holds a directory to its size, so growing one only changes the figures. */
export function runExpander(context: Context): Promise<void> {
  const queue = newQueue(context);
  context.claims.subscribe(({ current }) => current && wantsMore(current) && queue.add(keyText(current.metadata)));
  return queue.run(async (key) => {
    const claim = await read(context, PERSISTENT_VOLUME_CLAIMS, parseKey(key));
    let volume = claim && wantsMore(claim) ? await volumeOf(context, claim) : undefined;
    if (claim === undefined || volume === undefined || placeOf(volume) === undefined) return;
    if (compareQuantities(requestOf(claim), capacityOf(volume)) > 0) {
      volume = await change(context, PERSISTENT_VOLUMES, volume, { spec: { capacity: { storage: requestOf(claim) } } });
    }
    await change(context, PERSISTENT_VOLUME_CLAIMS, claim, { status: { capacity: { storage: capacityOf(volume) } } });
  }, context.signal);
}

function wantsMore(claim: PersistentVolumeClaim): boolean {
  const { phase, capacity } = claim.status;
  return phase === "Bound" && compareQuantities(requestOf(claim), capacity?.storage ?? "0") > 0;
}
