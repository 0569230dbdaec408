import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Informer } from "../../../client/informer.ts";

const lookUps = new WeakMap<Informer<Pod>, (nodeName: string) => Pod[]>();

/** The pods of each node, from one index that is built on first use and shared by all who ask. */
export function podsByNode(pods: Informer<Pod>): (nodeName: string) => Pod[] {
  const lookUp = lookUps.get(pods) ?? pods.index(({ spec }) => (spec.nodeName ? [spec.nodeName] : []));
  lookUps.set(pods, lookUp);
  return lookUp;
}
