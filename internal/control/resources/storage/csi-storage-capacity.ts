import type { FieldError } from "../../../api/field-error.ts";
import { CSI_STORAGE_CAPACITIES, type CSIStorageCapacity } from "../../../api/generated/storage-v1.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkImmutable, checkName } from "../validation/basics.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { nodeLabelWarnings } from "../validation/node-selector.ts";
import { checkNonNegativeQuantity } from "../validation/resources.ts";

export const csiStorageCapacityStrategy: Strategy<CSIStorageCapacity> = {
  resource: CSI_STORAGE_CAPACITIES,
  requiresResourceVersion: true,
  validate: checkCapacity,
  validateUpdate: (capacity, old) => [
    ...checkCapacity(capacity),
    ...checkImmutable("nodeTopology", capacity.nodeTopology, old.nodeTopology),
    ...checkImmutable("storageClassName", capacity.storageClassName, old.storageClassName),
  ],
  warnings: ({ nodeTopology: { matchLabels = {}, matchExpressions = [] } = {} }) => [
    ...matchExpressions.flatMap(({ key }, index) =>
      nodeLabelWarnings(`nodeTopology.matchExpressions[${index}].key`, key),
    ),
    ...Object.keys(matchLabels).flatMap((key) => nodeLabelWarnings(`nodeTopology.matchLabels.${key}`, key)),
  ],
};

function checkCapacity({ nodeTopology, storageClassName, capacity = "0" }: CSIStorageCapacity): FieldError[] {
  return [
    ...checkLabelSelector("nodeTopology", nodeTopology),
    ...checkName("storageClassName", storageClassName, dnsSubdomainErrors),
    ...checkNonNegativeQuantity("capacity", capacity),
  ];
}
