import type { Pod } from "../../../api/generated/core-v1.ts";
import { keyText } from "../../../api/object.ts";
import { volumeClaimsOf } from "../../../api/pod-claims.ts";
import type { Informer } from "../../../client/informer.ts";

const lookUps = new WeakMap<Informer<Pod>, (claimKey: string) => Pod[]>();

/** The pods that name each PersistentVolumeClaim, from one index that is shared by all who ask. */
export function podsByClaim(pods: Informer<Pod>): (claimKey: string) => Pod[] {
  const lookUp = lookUps.get(pods) ?? pods.index((pod) => volumeClaimsOf(pod).map(keyText));
  lookUps.set(pods, lookUp);
  return lookUp;
}
