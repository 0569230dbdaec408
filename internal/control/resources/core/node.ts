import { duplicate, type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import { NODES, type Node, type NodeSpec, type NodeStatus } from "../../../api/generated/core-v1.ts";
import { clone, semanticEqual } from "../../../api/json.ts";
import { roundResourceLists } from "../../../api/resource-lists.ts";
import { parseLegacyCidr } from "../../../net/legacy.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkLegacyCidr, cidrWarnings } from "../validation/addresses.ts";
import { checkEach, uniqueness } from "../validation/basics.ts";
import { positive, when } from "../validation/combinators.ts";
import { checkResourceQuantity } from "../validation/resources.ts";
import { nodeProxy } from "./connect/proxy.ts";
import { nodeColumns } from "./node-columns.ts";
import { checkNodeAnnotations, checkTaints } from "./node-taints.ts";

export const nodeStrategy: Strategy<Node> = {
  resource: NODES,
  setDefaults({ spec, status }) {
    // The singular wins a disagreement, since an older client changes only that.
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    if (spec.podCIDRs?.[0]) spec.podCIDR = spec.podCIDRs[0];
    if (status.capacity) status.allocatable ??= { ...status.capacity };
    roundResourceLists(status.capacity, status.allocatable);
  },
  // Dynamic kubelet configuration is gone: its two fields stay only on a node that has them.
  prepareForCreate({ spec, status }) {
    delete spec.configSource;
    delete status.config;
  },
  prepareForUpdate(node, old) {
    node.status = clone(old.status);
    if (old.spec.configSource === undefined) delete node.spec.configSource;
  },
  validate: checkNode,
  validateUpdate: (node, old) => [...checkNode(node), ...checkSpecUpdate(node.spec, old.spec), ...checkAddresses(node)],
  warnings: nodeWarnings,
  ignoredFields: ["status"],
  selectableFields: { "spec.unschedulable": ({ spec }) => String(spec.unschedulable === true) },
  columns: nodeColumns,
  subresources: {
    proxy: nodeProxy,
    status: {
      type: "part",
      prepareForUpdate(node, old) {
        node.spec = clone(old.spec);
        if (old.status.config === undefined) delete node.status.config;
      },
      validateUpdate: (node) => [...checkNodeAnnotations(node), ...checkAmounts(node.status), ...checkAddresses(node)],
      ignoredFields: ["spec"],
    },
  },
};

function checkNode(node: Node): FieldError[] {
  return [
    ...checkNodeAnnotations(node),
    // Upstream reports them under metadata.
    ...checkTaints("metadata.taints", node.spec.taints),
    ...checkAmounts(node.status),
    ...checkPodCidrs("spec.podCIDRs", node.spec.podCIDRs),
    ...positive("metadata.nodeSwapStatus.capacity", node.status.nodeInfo.swap?.capacity),
  ];
}

function checkAmounts(status: NodeStatus): FieldError[] {
  return (["capacity", "allocatable"] as const).flatMap((list) =>
    Object.entries(status[list] ?? {}).flatMap(([name, amount]) =>
      checkResourceQuantity(name === "" ? `status.${list}[]` : `status.${list}.${name}`, name, amount),
    ),
  );
}

function checkPodCidrs(path: string, cidrs: string[] = []): FieldError[] {
  const malformed = checkEach(path, cidrs, checkLegacyCidr);
  if (cidrs.length < 2) return malformed;
  const families = new Set(cidrs.map((text) => parseLegacyCidr(text)?.ip.family));
  const isPair = cidrs.length === 2 && families.has(4) && families.has(6);
  return [
    ...malformed,
    ...when(malformed.length > 0, { type: "InternalError", field: path, detail: "a range has no IP family" }),
    ...when(!isPair, invalid(path, cidrs, "may hold only one range of each IP family")),
  ];
}

function checkSpecUpdate(spec: NodeSpec, old: NodeSpec): FieldError[] {
  const changed = (["podCIDRs", "providerID"] as const).filter(
    (field) => old[field] !== undefined && !semanticEqual(spec[field], old[field]),
  );
  return [
    ...changed.map((field) => forbidden(`spec.${field}`, "may not change once set")),
    ...when(spec.externalID !== old.externalID, forbidden("spec.externalID", "field is immutable")),
  ];
}

function checkAddresses({ status }: Node): FieldError[] {
  const unique = uniqueness();
  return checkEach("status.addresses", status.addresses, (path, entry) =>
    unique(path, JSON.stringify([entry.type, entry.address])).map(() => duplicate(path, entry)),
  );
}

function nodeWarnings({ spec }: Node): string[] {
  return [
    ...(spec.configSource ? ["spec.configSource: this feature was removed, and the field has no effect"] : []),
    ...(spec.externalID ? ["spec.externalID: this field is deprecated, and has no effect"] : []),
    ...(spec.podCIDRs ?? []).flatMap((text, index) => cidrWarnings(`spec.podCIDRs[${index}]`, text)),
  ];
}
