import { POD_TEMPLATES, type PodTemplate } from "../../../api/generated/core-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { containerColumns } from "../apps/columns.ts";
import { raiseGeneration } from "../apps/workload.ts";
import { checkPodTemplate } from "../pod/checks/spec.ts";
import { sameSpec } from "../pod/equality.ts";
import { dropGatedSpecFields } from "../pod/gated-fields.ts";
import { templateWarnings } from "../pod/warnings.ts";
import { nameColumn, orNone } from "../tables/common.ts";

export const podTemplateStrategy: Strategy<PodTemplate> = {
  resource: POD_TEMPLATES,
  allowsAnyPrefixOnUpdate: true,
  setDefaults: ({ template }) => setTemplateDefaults(template),
  prepareForCreate({ metadata, template }) {
    metadata.generation = 1;
    dropGatedSpecFields(template.spec, undefined);
  },
  prepareForUpdate(object, old) {
    dropGatedSpecFields(object.template.spec, old.template.spec);
    if (!sameSpec(object.template, old.template)) raiseGeneration(object, old);
  },
  validate: ({ template }) => checkPodTemplate("template", template),
  validateUpdate: ({ template }, old) => checkPodTemplate("template", template, old.template),
  warnings: ({ metadata, template }, old) =>
    metadata.generation === old?.metadata.generation ? [] : templateWarnings("template.", template),
  columns: [
    nameColumn,
    ...containerColumns<PodTemplate>(({ template }) => template, false),
    {
      name: "Pod Labels",
      description: "The labels that its pods get.",
      cell: ({ template }) => orNone(formatSelector({ matchLabels: template.metadata.labels })),
    },
  ],
  deletion: { returnsObject: true },
};
