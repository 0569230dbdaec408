import type { KubeObject } from "../../../api/object.ts";
import { groupResourceOf } from "../../../api/object.ts";
import type { RequestContext } from "../cluster.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import type { Registry } from "./registry.ts";
import type { ServedKind } from "./served-kind.ts";

/** What webhooks and policies ask about kinds other than the request's own. */

/** The served resources that show the same objects, itself among them: its other versions, and the other Event API. */
export function equivalentsOf(registry: Registry, kind: ServedKind): ServedKind[] {
  if (kind instanceof CustomKind) return kind.definition.servedKinds;
  const storedName = ({ strategy, resource }: ServedKind): string =>
    groupResourceOf(strategy.storedAs?.resource ?? resource);
  return registry.served.filter((other) => storedName(other) === storedName(kind));
}

/** Leaves `object` as it is. The result may share parts with it. */
export async function convertObject(
  object: KubeObject,
  { from, to }: { from: ServedKind; to: ServedKind },
  context: RequestContext,
): Promise<KubeObject> {
  return from.convert(object, to, context);
}

export async function findKind(registry: Registry, apiVersion: string, kind: string): Promise<ServedKind | undefined> {
  const isIt = ({ typeMeta }: ServedKind): boolean => typeMeta.apiVersion === apiVersion && typeMeta.kind === kind;
  return registry.served.find(isIt) ?? registry.custom.served().find(isIt);
}
