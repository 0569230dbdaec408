import type { Labels } from "../../../api/labels.ts";
import { GATEWAY_GROUP } from "../names.ts";
import type { LookUps } from "../references.ts";
import type { SiteBuilder } from "../site-builder.ts";
import type { GatewayObjects } from "./types.ts";

export interface GatewayContext extends LookUps {
  objects: GatewayObjects;
  builder: SiteBuilder;
  labelsOf(namespace: string): Labels | undefined;
  /** What else needs this port of the nodes. */
  otherUseOfPort(port: number): string | undefined;
}

/** Whether an object may refer to a core one: always in its own namespace, and elsewhere by a ReferenceGrant. */
export function mayRefer(
  { objects }: GatewayContext,
  from: { kind: string; namespace: string },
  to: { kind: string; namespace: string; name: string },
): boolean {
  const grants = objects.referencegrants.filter(({ metadata }) => metadata.namespace === to.namespace);
  return (
    from.namespace === to.namespace ||
    grants.some(
      ({ spec }) =>
        spec.from.some(
          (it) => it.group === GATEWAY_GROUP && it.kind === from.kind && it.namespace === from.namespace,
        ) && spec.to.some((it) => it.group === "" && it.kind === to.kind && (it.name ?? to.name) === to.name),
    )
  );
}
