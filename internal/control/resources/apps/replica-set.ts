import type { FieldError } from "../../../api/field-error.ts";
import { REPLICA_SETS, type ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkNonNegative } from "../validation/basics.ts";
import { replicaColumns, templateAndSelectorColumns } from "./columns.ts";
import { countsSubresource } from "./counts.ts";
import { scaleSubresource } from "./scale.ts";
import { checkSelectorAndTemplate, workloadRules } from "./workload.ts";

export const replicaSetStrategy: Strategy<ReplicaSet> = {
  ...workloadRules<ReplicaSet>({ replicas: 0 }),
  resource: REPLICA_SETS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults({ spec }) {
    spec.replicas ??= 1;
    setTemplateDefaults(spec.template);
  },
  validate: (replicaSet) => checkReplicaSet(replicaSet, undefined),
  validateUpdate: (replicaSet, old) => [
    ...checkReplicaSet(replicaSet, old),
    ...checkImmutable("spec.selector", replicaSet.spec.selector, old.spec.selector),
  ],

  columns: [nameColumn, ...replicaColumns, ageColumn, ...templateAndSelectorColumns],
  subresources: {
    status: countsSubresource<ReplicaSet>("fullyLabeledReplicas", "readyReplicas", "availableReplicas"),
    scale: scaleSubresource(({ spec }) => formatSelector(spec.selector ?? {})),
  },
};

function checkReplicaSet({ spec }: ReplicaSet, old: ReplicaSet | undefined): FieldError[] {
  return [
    ...checkNonNegative("spec.replicas", spec.replicas),
    ...checkNonNegative("spec.minReadySeconds", spec.minReadySeconds),
    ...checkSelectorAndTemplate(spec, old?.spec),
  ];
}
