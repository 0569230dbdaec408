import { type FieldError, forbidden, invalid, notSupported } from "../../../api/field-error.ts";
import { DEPLOYMENTS, type Deployment, type DeploymentStrategy } from "../../../api/generated/apps-v1.ts";
import { clone, semanticEqual } from "../../../api/json.ts";
import { formatSelector } from "../../../api/labels.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkNonNegative } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { readyOfDesiredColumn, templateAndSelectorColumns, untypedCountColumn } from "./columns.ts";
import { countsSubresource } from "./counts.ts";
import { integerAnnotation, setIntegerAnnotation } from "./integer-annotation.ts";
import { checkShare, checkShareOfWhole, isZeroShare } from "./rollout.ts";
import { scaleSubresource } from "./scale.ts";
import { checkSelectorAndTemplate, raiseGeneration, workloadRules } from "./workload.ts";

const ROLLBACK_ANNOTATION = "deprecated.deployment.rollback.to";

const rules = workloadRules<Deployment>({});
const counts = countsSubresource<Deployment>("updatedReplicas", "readyReplicas", "availableReplicas");

export const deploymentStrategy: Strategy<Deployment> = {
  ...rules,
  resource: DEPLOYMENTS,
  allowsAnyPrefixOnUpdate: true,
  setDefaults,
  prepareForUpdate(deployment, old) {
    rules.prepareForUpdate(deployment, old);
    // The controller copies annotations to the ReplicaSet, so they too are something for it to observe.
    if (!semanticEqual(deployment.metadata.annotations, old.metadata.annotations)) raiseGeneration(deployment, old);
  },
  validate: (deployment) => checkDeployment(deployment, undefined),
  validateUpdate: (deployment, old) => [
    ...checkDeployment(deployment, old),
    ...checkImmutable("spec.selector", deployment.spec.selector, old.spec.selector),
  ],
  columns: [
    nameColumn,
    readyOfDesiredColumn,
    untypedCountColumn(
      "Up-to-date",
      "Pods that are made from the newest template.",
      ({ status }) => status.updatedReplicas,
    ),
    untypedCountColumn(
      "Available",
      "Pods that have been ready for long enough.",
      ({ status }) => status.availableReplicas,
    ),
    ageColumn,
    ...templateAndSelectorColumns,
  ],
  subresources: {
    status: {
      ...counts,
      ignoredFields: ["spec", "metadata.labels"],
      prepareForUpdate(deployment, old) {
        counts.prepareForUpdate(deployment, old);
        deployment.metadata.labels = clone(old.metadata.labels);
        setIntegerAnnotation(deployment, ROLLBACK_ANNOTATION, rollbackOf(old));
      },
    },
    scale: scaleSubresource(({ spec }) => formatSelector(spec.selector ?? {})),
  },
};

function rollbackOf(deployment: Deployment): bigint | undefined {
  const isSet = deployment.metadata.annotations?.[ROLLBACK_ANNOTATION];
  return isSet ? integerAnnotation(deployment, ROLLBACK_ANNOTATION) : undefined;
}

function setDefaults(deployment: Deployment): void {
  const { spec } = deployment;
  setIntegerAnnotation(deployment, ROLLBACK_ANNOTATION, rollbackOf(deployment));
  spec.replicas ??= 1;
  spec.strategy.type ||= "RollingUpdate";
  if (spec.strategy.type === "RollingUpdate") {
    const { maxUnavailable = "25%", maxSurge = "25%" } = spec.strategy.rollingUpdate ?? {};
    spec.strategy.rollingUpdate = { maxUnavailable, maxSurge };
  }
  spec.revisionHistoryLimit ??= 10;
  spec.progressDeadlineSeconds ??= 600;
  setTemplateDefaults(spec.template);
}

function checkDeployment(deployment: Deployment, old: Deployment | undefined): FieldError[] {
  const { spec } = deployment;
  const { minReadySeconds = 0, progressDeadlineSeconds = 0 } = spec;
  return [
    ...checkNonNegative("spec.replicas", spec.replicas),
    ...checkSelectorAndTemplate(spec, old?.spec),
    ...checkStrategy("spec.strategy", spec.strategy),
    ...checkNonNegative("spec.minReadySeconds", minReadySeconds),
    ...checkNonNegative("spec.revisionHistoryLimit", spec.revisionHistoryLimit),
    ...checkNonNegative("spec.rollback.version", Number(rollbackOf(deployment) ?? 0)),
    ...checkNonNegative("spec.progressDeadlineSeconds", progressDeadlineSeconds),
    ...when(
      progressDeadlineSeconds <= minReadySeconds,
      invalid(
        "spec.progressDeadlineSeconds",
        progressDeadlineSeconds,
        "must be more than minReadySeconds, or no pod could become available in time",
      ),
    ),
  ];
}

function checkStrategy(path: string, { type, rollingUpdate }: DeploymentStrategy): FieldError[] {
  const at = `${path}.rollingUpdate`;
  if (type === "Recreate") {
    return when(rollingUpdate, forbidden(at, "is only for the type RollingUpdate: set it to null"));
  }
  if (type !== "RollingUpdate") return [notSupported(path, type, ["Recreate", "RollingUpdate"])];
  const { maxUnavailable, maxSurge } = rollingUpdate ?? {};
  return [
    ...checkShareOfWhole(`${at}.maxUnavailable`, maxUnavailable),
    ...checkShare(`${at}.maxSurge`, maxSurge),
    ...when(
      isZeroShare(maxUnavailable) && isZeroShare(maxSurge),
      invalid(`${at}.maxUnavailable`, maxUnavailable, "cannot be 0 while maxSurge is 0, or no pod could be replaced"),
    ),
  ];
}
