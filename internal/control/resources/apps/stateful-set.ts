import { type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import {
  STATEFUL_SETS,
  type StatefulSet,
  type StatefulSetSpec,
  type StatefulSetUpdateStrategy,
} from "../../../api/generated/apps-v1.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { dnsLabelErrors } from "../../../api/names.ts";
import { setTemplateDefaults } from "../../../api/pod-defaults/pod.ts";
import { setClaimSpecDefaults } from "../../../api/pod-defaults/volumes.ts";
import { roundResourceLists } from "../../../api/resource-lists.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { checkClaimSpec, claimSpecWarnings } from "../core/persistent-volume-claim-spec.ts";
import { checkPodTemplate, checkTemplateMetadata } from "../pod/checks/spec.ts";
import { sameSpec } from "../pod/equality.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkName, checkNonNegative } from "../validation/basics.ts";
import { fields, oneOf, when } from "../validation/combinators.ts";
import { containerColumns, readyOfDesiredColumn } from "./columns.ts";
import { countsSubresource } from "./counts.ts";
import { scaleSubresource } from "./scale.ts";
import { checkKeepsRunning, checkSelector, checkSelects, isMalformed, podWarnings, workloadRules } from "./workload.ts";

const rules = workloadRules<StatefulSet>({ replicas: 0, availableReplicas: 0 });

export const statefulSetStrategy: Strategy<StatefulSet> = {
  ...rules,
  resource: STATEFUL_SETS,
  allowsAnyPrefixOnUpdate: true,
  nameErrors: dnsLabelErrors,
  setDefaults,
  prepareForCreate(set) {
    dropMaxUnavailable(set, undefined);
    rules.prepareForCreate(set);
  },
  prepareForUpdate(set, old) {
    dropMaxUnavailable(set, old);
    rules.prepareForUpdate(set, old);
  },
  validate: ({ spec }) => [
    ...checkSpec(spec, (template) => checkPodTemplate("spec.template", template)),
    ...(spec.serviceName ? checkName("spec.serviceName", spec.serviceName, dnsLabelErrors) : []),
    ...checkEach("spec.volumeClaimTemplates", spec.volumeClaimTemplates, (path, claim) =>
      checkClaimSpec(`${path}.spec`, claim.spec),
    ),
  ],
  validateUpdate: ({ spec }, old) => [
    ...checkSpec(spec, (template) => checkChangedTemplate(template, podTemplateOf(old.spec))),
    ...when(!sameSpec(fixedPart(spec), fixedPart(old.spec)), forbidden("spec", FIXED_SPEC)),
  ],
  warnings: (set, old) => [
    ...podWarnings(set, old),
    ...(set.spec.volumeClaimTemplates ?? []).flatMap(({ spec }, index) =>
      claimSpecWarnings(`spec.volumeClaimTemplates[${index}]`, spec),
    ),
    ...((set.spec.revisionHistoryLimit ?? 0) < 0
      ? ["spec.revisionHistoryLimit: is negative, so every revision is kept; use 0 or more"]
      : []),
  ],
  columns: [nameColumn, readyOfDesiredColumn, ageColumn, ...containerColumns<StatefulSet>(({ spec }) => spec.template)],
  subresources: {
    status: countsSubresource<StatefulSet>("readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"),
    scale: scaleSubresource(({ spec }) => formatSelector(spec.selector ?? {})),
  },
};

function setDefaults({ spec }: StatefulSet): void {
  const { updateStrategy: strategy } = spec;
  spec.podManagementPolicy ||= "OrderedReady";
  if (!strategy.type) {
    strategy.type = "RollingUpdate";
    strategy.rollingUpdate ??= {};
  }
  if (strategy.rollingUpdate) strategy.rollingUpdate.partition ??= 0;
  const { whenDeleted = "Retain", whenScaled = "Retain" } = spec.persistentVolumeClaimRetentionPolicy ?? {};
  spec.persistentVolumeClaimRetentionPolicy = { whenDeleted, whenScaled };
  spec.replicas ??= 1;
  spec.revisionHistoryLimit ??= 10;
  setTemplateDefaults(spec.template);
  for (const claim of spec.volumeClaimTemplates ?? []) {
    claim.apiVersion = "v1";
    claim.kind = "PersistentVolumeClaim";
    claim.status.phase ||= "Pending";
    setClaimSpecDefaults(claim.spec);
    roundResourceLists(claim.status.capacity, claim.status.allocatedResources);
  }
}

// Its feature is off, so only an object that has it already keeps it.
function dropMaxUnavailable({ spec }: StatefulSet, old: StatefulSet | undefined): void {
  if (old?.spec.updateStrategy.rollingUpdate?.maxUnavailable !== undefined) return;
  delete spec.updateStrategy.rollingUpdate?.maxUnavailable;
}

const retention = oneOf("Retain", "Delete");

const checkOwnFields = fields<StatefulSetSpec>({
  podManagementPolicy: (path, policy) =>
    when(policy !== "OrderedReady" && policy !== "Parallel", invalid(path, policy, "must be OrderedReady or Parallel")),
  updateStrategy: checkUpdateStrategy,
  persistentVolumeClaimRetentionPolicy: fields({ whenDeleted: retention, whenScaled: retention }),
  replicas: checkNonNegative,
  minReadySeconds: checkNonNegative,
  ordinals: fields({ start: checkNonNegative }),
});

function checkSpec(spec: StatefulSetSpec, checkTemplate: (template: PodTemplateSpec) => FieldError[]): FieldError[] {
  const { selector, template } = spec;
  return [
    ...checkOwnFields("spec", spec),
    ...checkSelector(selector),
    ...(isMalformed(selector) ? [] : [...checkSelects(selector, template), ...checkTemplate(podTemplateOf(spec))]),
    ...checkKeepsRunning(template),
  ];
}

function checkUpdateStrategy(path: string, { type, rollingUpdate }: StatefulSetUpdateStrategy): FieldError[] {
  const at = `${path}.rollingUpdate`;
  if (type === "RollingUpdate") return checkNonNegative(`${at}.partition`, rollingUpdate?.partition);
  if (type !== "OnDelete") return [invalid(path, type, "the type must be RollingUpdate or OnDelete")];
  return when(rollingUpdate, invalid(at, rollingUpdate, "is only for the type RollingUpdate: set it to null"));
}

/** The template as the controller uses it: it names the host itself, and adds a volume for each claim. */
function podTemplateOf({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const { hostname, subdomain, volumes = [], ...spec } = template.spec;
  const claims = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ""));
  const claimed = [...claims].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  return { ...template, spec: { ...spec, volumes: [...claimed, ...volumes.filter(({ name }) => !claims.has(name))] } };
}

// A StatefulSet's pod spec went unchecked for years, and one that was stored with a fault must stay writable.
function checkChangedTemplate(template: PodTemplateSpec, old: PodTemplateSpec): FieldError[] {
  const errors = checkPodTemplate("spec.template", template, old);
  const wasFaulty = errors.length > 0 && checkPodTemplate("spec.template", old, old).length > 0;
  return wasFaulty ? checkTemplateMetadata("spec.template", template) : errors;
}

// Helm and operators match on the start of this, to decide that the set must be replaced.
const FIXED_SPEC =
  "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', " +
  "'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden";

function fixedPart({ selector, volumeClaimTemplates, serviceName, podManagementPolicy }: StatefulSetSpec): unknown {
  return { selector, volumeClaimTemplates, serviceName, podManagementPolicy };
}
