import { type FieldError, immutable, invalid } from "../../../api/field-error.ts";
import { CSI_NODES, type CSINode, type CSINodeDriver } from "../../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkCsiDriverName } from "../pod/checks/disks.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkName, checkNonNegative, uniqueness } from "../validation/basics.ts";
import { present, when } from "../validation/combinators.ts";

const MAX_NODE_ID_BYTES = 256;

export const csiNodeStrategy: Strategy<CSINode> = {
  resource: CSI_NODES,
  requiresResourceVersion: true,
  validate: checkCsiNode,
  validateUpdate(node, old) {
    const before = new Map(old.spec.drivers?.map((driver) => [driver.name, driver]));
    const changed = node.spec.drivers?.filter((driver) => !semanticEqual(driver, before.get(driver.name) ?? driver));
    return [...checkCsiNode(node), ...(changed ?? []).map((driver) => immutable("spec.drivers", driver))];
  },
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    {
      name: "Drivers",
      type: "integer",
      description: "How many CSI drivers the node has.",
      cell: ({ spec }) => spec.drivers?.length ?? 0,
    },
    ageColumn,
  ],
};

function checkCsiNode({ spec }: CSINode): FieldError[] {
  const unique = uniqueness();
  return checkEach("spec.drivers", spec.drivers, (path, driver) => [
    ...checkDriver(path, driver),
    ...unique(`${path}.name`, driver.name),
  ]);
}

function checkDriver(path: string, { name, nodeID, allocatable, topologyKeys }: CSINodeDriver): FieldError[] {
  const unique = uniqueness();
  return [
    ...checkCsiDriverName(`${path}.name`, name),
    ...present(`${path}.nodeID`, nodeID),
    ...when(
      Buffer.byteLength(nodeID) > MAX_NODE_ID_BYTES,
      invalid(`${path}.nodeID`, nodeID, `must be no more than ${MAX_NODE_ID_BYTES} bytes`),
    ),
    ...checkNonNegative(`${path}.allocatable.count`, allocatable?.count),
    // Upstream reports these under the driver's own path.
    ...(topologyKeys ?? []).flatMap((key) => [
      ...present(path, key),
      ...unique(path, key),
      ...checkName(path, key, qualifiedNameErrors),
    ]),
  ];
}
