import type { JsonObject } from "../../../api/json.ts";
import type { Struct } from "../../../api/schema.ts";
import type { ApiServerGate } from "../../../config/apiserver-arguments.ts";
import type { Scope } from "./scope.ts";

/** The field that each gate stands for, wherever its struct appears. */
const GATED_FIELDS: Partial<Record<ApiServerGate, { structId: string; field: string }>> = {
  JobManagedBy: { structId: "batch.v1.JobSpec", field: "managedBy" },
  PodLevelResources: { structId: "core.v1.PodSpec", field: "resources" },
  SELinuxChangePolicy: { structId: "core.v1.PodSecurityContext", field: "seLinuxChangePolicy" },
  UserNamespacesSupport: { structId: "core.v1.PodSpec", field: "hostUsers" },
};

/** Drops the fields of the features that the operator has turned off, unless the stored object has them already. */
export function dropFieldsOfDisabledGates({ cluster, kind }: Scope, object: object, old?: object): void {
  for (const gate of cluster.settings.disabledGates) {
    const gated = GATED_FIELDS[gate];
    if (gated === undefined) continue;
    const holdersIn = (root: object | undefined) => holdersOf(kind.struct, root as JsonObject, gated.structId);
    if (holdersIn(old).some((holder) => holder[gated.field] !== undefined)) continue;
    for (const holder of holdersIn(object)) delete holder[gated.field];
  }
}

// None of these structs is ever inside a list or a map.
function holdersOf(struct: Struct, value: JsonObject | undefined, structId: string): JsonObject[] {
  if (value === undefined || value === null) return [];
  if (struct.id === structId) return [value];
  return [...struct.properties.values()]
    .filter(({ scalar, shape }) => scalar === undefined && shape === undefined)
    .flatMap((field) => holdersOf(field.struct, value[field.name] as JsonObject | undefined, structId));
}
