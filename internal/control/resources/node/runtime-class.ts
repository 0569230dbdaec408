import type { FieldError } from "../../../api/field-error.ts";
import { RUNTIME_CLASSES, type RuntimeClass } from "../../../api/generated/node-v1.ts";
import { dnsLabelErrors } from "../../../api/names.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkRequirements } from "../pod/checks/resources.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkImmutable, checkName, uniqueness } from "../validation/basics.ts";
import { checkLabels } from "../validation/labels.ts";
import { nodeLabelWarnings } from "../validation/node-selector.ts";
import { checkTolerations } from "../validation/tolerations.ts";

export const runtimeClassStrategy: Strategy<RuntimeClass> = {
  resource: RUNTIME_CLASSES,
  allowsBareFinalizers: true,
  createsOnUpdate: true,
  requiresResourceVersion: true,
  validate: checkRuntimeClass,
  validateUpdate: (runtimeClass, old) => [
    ...checkRuntimeClass(runtimeClass),
    ...checkImmutable("handler", runtimeClass.handler, old.handler),
  ],
  warnings: ({ scheduling }) =>
    Object.keys(scheduling?.nodeSelector ?? {}).flatMap((key) => nodeLabelWarnings("scheduling.nodeSelector", key)),
  columns: [
    nameColumn,
    { name: "Handler", description: "Its name in the container runtime.", cell: ({ handler }) => handler },
    ageColumn,
  ],
};

function checkRuntimeClass({ handler, overhead, scheduling = {} }: RuntimeClass): FieldError[] {
  const unique = uniqueness();
  return [
    ...checkName("handler", handler, dnsLabelErrors),
    ...checkRequirements("overhead", { limits: overhead?.podFixed }),
    ...checkLabels("scheduling.nodeSelector", scheduling.nodeSelector),
    // Upstream spells this path so.
    ...checkTolerations("scheduling.tolerations.tolerations", scheduling.tolerations),
    ...checkEach("scheduling.tolerations", scheduling.tolerations, (path, { key, operator, value, effect }) =>
      unique(path, JSON.stringify({ key, operator, value, effect })),
    ),
  ];
}
