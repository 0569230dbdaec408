import { deepEqual, isRecord } from "../../../internal/api/json.ts";
import type { Difference } from "../support/compare.ts";

export const differences: Difference[] = [
  {
    // Upstream tells the two apart in a JSON request, but not in protobuf or once the object is stored.
    name: "An empty list or map counts as unset",
    excuses({ request: { body: sent, label = "" }, outcome }, proa) {
      if (!isRecord(sent)) return;
      const { endpoints, ports, spec } = sent;
      const [, emptied] = /(\S+) = \[\]$/.exec(label) ?? [];
      const isForbidden = deepEqual(outcome.body?.causes, [`${emptied} FieldValueForbidden`]);
      if ((isForbidden || deepEqual(spec?.overhead, {})) && proa.outcome.code < 300) return true;
      const isSlice = outcome.body?.kind === "EndpointSlice" && [endpoints, ports].some(isEmpty);
      if (isSlice || (outcome.body?.kind === "LimitRange" && isEmpty(spec?.limits)))
        ignoreManagers(outcome, proa.outcome);
    },
  },
  {
    // Upstream fails to work out who owns such an item, logs "SHOULD NOT HAPPEN", and drops all of managedFields.
    name: "A ServiceAccount's secret without a name does not wipe managedFields",
    excuses({ outcome }, proa) {
      if (outcome.body?.secrets?.some(({ name }) => !name)) ignoreManagers(outcome, proa.outcome);
    },
  },
  {
    // Upstream believes the request, so an exported pod that is edited and created again keeps a class that is wrong.
    name: "A new pod's QoS class always comes from its resources",
    excuses({ request, outcome }, proa) {
      if (request.method !== "POST" || !request.body?.status?.qosClass) return;
      for (const { body } of [outcome, proa.outcome]) delete body?.status?.qosClass;
    },
  },
  {
    // Upstream gives an IPAddress a cell that has no column, and leaves one annotation out of a DaemonSet's row.
    name: "A table's row fits its columns and its object",
    excuses({ outcome: { body } }, proa) {
      for (const row of body?.rows ?? []) row.cells.splice(body.columnDefinitions?.length ?? Infinity);
      for (const { object } of proa.outcome.body?.rows ?? []) {
        if (object?.kind !== "PartialObjectMetadata" || !object.metadata.annotations) continue;
        delete object.metadata.annotations["deprecated.daemonset.template.generation"];
        if (Object.keys(object.metadata.annotations).length === 0) delete object.metadata.annotations;
      }
    },
  },
];

function isEmpty(list): boolean {
  return list?.length === 0;
}

function ignoreManagers(...outcomes): void {
  for (const { body } of outcomes) delete body?.metadata?.managedFields;
}
