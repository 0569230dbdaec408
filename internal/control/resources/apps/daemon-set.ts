import { type FieldError, invalid, notSupported, required } from "../../../api/field-error.ts";
import { DAEMON_SETS, type DaemonSet, type DaemonSetUpdateStrategy } from "../../../api/generated/apps-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { sameSpec } from "../pod/equality.ts";
import { ageColumn, nameColumn, orNone } from "../tables/common.ts";
import { checkImmutable, checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { countColumn, templateAndSelectorColumns } from "./columns.ts";
import { countsSubresource } from "./counts.ts";
import { integerAnnotation, setIntegerAnnotation } from "./integer-annotation.ts";
import { checkShareOfWhole, isZeroShare } from "./rollout.ts";
import {
  checkSelector,
  checkSelects,
  checkServiceTemplate,
  isMalformed,
  podWarnings,
  workloadRules,
} from "./workload.ts";

// The server counts changes to the template here, and the controller labels pods with the count.
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

const rules = workloadRules<DaemonSet>({
  currentNumberScheduled: 0,
  numberMisscheduled: 0,
  desiredNumberScheduled: 0,
  numberReady: 0,
});
const counts = countsSubresource<DaemonSet>();

export const daemonSetStrategy: Strategy<DaemonSet> = {
  ...rules,
  resource: DAEMON_SETS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults,
  prepareForCreate(set) {
    rules.prepareForCreate(set);
    if (templateGenerationOf(set) < 1n) setTemplateGeneration(set, 1n);
  },
  prepareForUpdate(set, old) {
    rules.prepareForUpdate(set, old);
    setTemplateGeneration(set, templateGenerationOf(old) + (sameSpec(set.spec.template, old.spec.template) ? 0n : 1n));
  },
  validate: (set) => checkDaemonSet(set, undefined),
  validateUpdate: (set, old) => [
    ...checkDaemonSet(set, old),
    ...checkImmutable("spec.selector", set.spec.selector, old.spec.selector),
  ],
  warnings: (set, old) => (old && templateGenerationOf(set) === templateGenerationOf(old) ? [] : podWarnings(set, old)),
  columns: [
    nameColumn,
    countColumn("Desired", "Nodes that should run the pod.", ({ status }) => status.desiredNumberScheduled),
    countColumn("Current", "Those of them that run it.", ({ status }) => status.currentNumberScheduled),
    countColumn("Ready", "Those where it is ready.", ({ status }) => status.numberReady),
    countColumn("Up-to-date", "Those that run the newest template.", ({ status }) => status.updatedNumberScheduled),
    countColumn("Available", "Those where it has been ready for long enough.", ({ status }) => status.numberAvailable),
    {
      name: "Node Selector",
      description: "The labels that a node needs to run the pod.",
      cell: ({ spec }) => orNone(formatSelector({ matchLabels: spec.template.spec.nodeSelector })),
    },
    ageColumn,
    ...templateAndSelectorColumns,
  ],
  subresources: {
    status: {
      ...counts,
      prepareForUpdate(set, old) {
        counts.prepareForUpdate(set, old);
        setTemplateGeneration(set, templateGenerationOf(old));
      },
    },
  },
};

function setDefaults(set: DaemonSet): void {
  const { updateStrategy: strategy } = set.spec;
  strategy.type ||= "RollingUpdate";
  if (strategy.type === "RollingUpdate") strategy.rollingUpdate ??= {};
  if (strategy.rollingUpdate) {
    strategy.rollingUpdate.maxUnavailable ??= strategy.type === "RollingUpdate" ? 1 : 0;
    strategy.rollingUpdate.maxSurge ??= 0;
  }
  set.spec.revisionHistoryLimit ??= 10;
  setTemplateDefaults(set.spec.template);
  setTemplateGeneration(set, templateGenerationOf(set));
}

function templateGenerationOf(set: DaemonSet): bigint {
  return integerAnnotation(set, TEMPLATE_GENERATION) ?? 0n;
}

function setTemplateGeneration(set: DaemonSet, generation: bigint): void {
  setIntegerAnnotation(set, TEMPLATE_GENERATION, generation);
}

function checkDaemonSet({ spec }: DaemonSet, old: DaemonSet | undefined): FieldError[] {
  const { selector, template } = spec;
  return [
    ...(isMalformed(selector)
      ? checkLabelSelector("spec.selector", selector)
      : [...(selector ? checkSelector(selector) : []), ...checkSelects(selector, template)]),
    ...checkServiceTemplate(template, old?.spec.template),
    ...checkNonNegative("spec.minReadySeconds", spec.minReadySeconds),
    ...checkUpdateStrategy("spec.updateStrategy", spec.updateStrategy),
    ...checkNonNegative("spec.revisionHistoryLimit", spec.revisionHistoryLimit),
  ];
}

function checkUpdateStrategy(path: string, { type, rollingUpdate }: DaemonSetUpdateStrategy): FieldError[] {
  if (type === "OnDelete") return [];
  if (type !== "RollingUpdate") return [notSupported(path, type, ["RollingUpdate", "OnDelete"])];
  const at = `${path}.rollingUpdate`;
  const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
  const [removesFirst, addsFirst] = [!isZeroShare(maxUnavailable), !isZeroShare(maxSurge)];
  return [
    ...checkShareOfWhole(`${at}.maxUnavailable`, maxUnavailable),
    ...checkShareOfWhole(`${at}.maxSurge`, maxSurge),
    ...when(removesFirst && addsFirst, invalid(`${at}.maxSurge`, maxSurge, "needs maxUnavailable to be 0")),
    ...when(!removesFirst && !addsFirst, required(`${at}.maxUnavailable`, "cannot be 0 while maxSurge is 0")),
  ];
}
