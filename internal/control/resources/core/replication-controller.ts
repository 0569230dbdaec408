import { type FieldError, required } from "../../../api/field-error.ts";
import { REPLICATION_CONTROLLERS, type ReplicationController } from "../../../api/generated/core-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { containerColumns, replicaColumns, selectorColumn } from "../apps/columns.ts";
import { countsSubresource } from "../apps/counts.ts";
import { scaleSubresource } from "../apps/scale.ts";
import { checkSelects, checkServiceTemplate, workloadRules } from "../apps/workload.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";

const rules = workloadRules<ReplicationController>({ replicas: 0 });

export const replicationControllerStrategy: Strategy<ReplicationController> = {
  ...rules,
  resource: REPLICATION_CONTROLLERS,
  setDefaults({ metadata, spec }) {
    spec.replicas ??= 1;
    if (spec.template === undefined) return;
    setTemplateDefaults(spec.template);
    const { labels } = spec.template.metadata;
    if (labels === undefined) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },
  validate: (controller) => checkController(controller, undefined),
  validateUpdate: checkController,
  // On an update, upstream warns of the template that is being replaced.
  warnings: (controller, old) => rules.warnings(old ? { ...controller, spec: old.spec } : controller, old),
  selectableFields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [
    nameColumn,
    ...replicaColumns,
    ageColumn,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => ({ matchLabels: spec.selector })),
  ],
  deletion: { defaultPropagation: "Orphan" },
  subresources: {
    status: countsSubresource<ReplicationController>("fullyLabeledReplicas", "readyReplicas", "availableReplicas"),
    scale: scaleSubresource(({ spec }) => formatSelector({ matchLabels: spec.selector })),
  },
};

function checkController({ spec }: ReplicationController, old: ReplicationController | undefined): FieldError[] {
  const { selector, template } = spec;
  return [
    ...checkNonNegative("spec.minReadySeconds", spec.minReadySeconds),
    ...when(!selector, required("spec.selector", "give it, or labels in the template")),
    ...checkNonNegative("spec.replicas", spec.replicas),
    ...(template
      ? [...checkSelects({ matchLabels: selector }, template), ...checkServiceTemplate(template, old?.spec.template)]
      : [required("spec.template")]),
  ];
}
