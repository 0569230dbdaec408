import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import {
  type MutatingWebhookConfiguration as Configuration,
  MUTATING_WEBHOOK_CONFIGURATIONS,
  VALIDATING_WEBHOOK_CONFIGURATIONS,
  type MutatingWebhook as Webhook,
} from "../../../api/generated/admissionregistration-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { dns1035LabelErrors, dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import type { Resource } from "../../../api/object.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { startGeneration } from "../networking/generation.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach, checkName, checkOneOf, checkRequired, uniqueness } from "../validation/basics.ts";
import { between, each, fields, oneOf, present, when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { checkClientConfig } from "./client-config.ts";
import { checkExpressions, checkMatchConditions, expressionsOfConditions } from "./expressions.ts";
import { checkFailurePolicy, checkMatchPolicy, checkRule, setMatchingDefaults } from "./matching.ts";

const REVIEW_VERSIONS = ["v1", "v1beta1"];
const HARMLESS = ["None", "NoneOnDryRun"];

export const validatingWebhooksStrategy = webhooksStrategy(VALIDATING_WEBHOOK_CONFIGURATIONS);
export const mutatingWebhooksStrategy = webhooksStrategy(MUTATING_WEBHOOK_CONFIGURATIONS);

function webhooksStrategy(resource: Resource<Configuration>): Strategy<Configuration> {
  return {
    resource,
    allowsBareFinalizers: true,
    requiresResourceVersion: true,
    setDefaults({ webhooks = [] }) {
      for (const webhook of webhooks) {
        setMatchingDefaults(webhook, webhook.rules);
        webhook.failurePolicy ??= "Fail";
        webhook.timeoutSeconds ??= 10;
        if (webhook.clientConfig.service) webhook.clientConfig.service.port ??= 443;
        if (resource === MUTATING_WEBHOOK_CONFIGURATIONS) webhook.reinvocationPolicy ??= "Never";
      }
    },
    prepareForCreate: startGeneration,
    prepareForUpdate({ metadata, webhooks }, old) {
      if (!semanticEqual(webhooks, old.webhooks)) metadata.generation = (old.metadata.generation ?? 0) + 1;
    },
    validate: ({ webhooks }, context) => checkWebhooks(webhooks ?? [], [], context),
    validateUpdate: ({ webhooks }, old, context) => checkWebhooks(webhooks ?? [], old.webhooks ?? [], context),
    columns: [
      nameColumn,
      { name: "Webhooks", type: "integer", description: "How many it has.", cell: (it) => it.webhooks?.length ?? 0 },
      ageColumn,
    ],
  };
}

async function checkWebhooks(webhooks: Webhook[], old: Webhook[], { signal }: RequestContext): Promise<FieldError[]> {
  const expressionsOf = (all: Webhook[]) =>
    all.flatMap(({ matchConditions }, index) => expressionsOfConditions(`webhooks[${index}]`, matchConditions));
  return [
    ...checkEach("webhooks", webhooks, webhookCheck(old)),
    ...(await checkExpressions(expressionsOf(webhooks), { old: expressionsOf(old), hasParams: false, signal })),
  ];
}

/** A configuration that an older Kubernetes stored may go on breaking the rules that it breaks already. */
function webhookCheck(old: Webhook[]) {
  const hadTwins = new Set(old.map(({ name }) => name)).size < old.length;
  const hadSideEffects = old.some(({ sideEffects }) => !HARMLESS.includes(sideEffects ?? ""));
  const hadNoKnownVersion = old.some(({ admissionReviewVersions: it }) => it?.length && !it.some(isKnownVersion));
  const oldSelectors = old.flatMap(({ namespaceSelector, objectSelector }) => [namespaceSelector, objectSelector]);
  const hadBadSelector = oldSelectors.some((selector) => checkLabelSelector("", selector).length > 0);

  const unique = uniqueness();
  const checkSelector = (path: string, selector?: LabelSelector) =>
    checkLabelSelector(path, selector).filter(({ field }) => !(hadBadSelector && /\.values\[\d+\]$/.test(field)));
  return fields<Webhook>({
    name: (path, name) => [
      ...checkRequired(path, name, qualifiedErrors),
      ...(name && !hadTwins ? unique(path, name) : []),
    ],
    clientConfig: checkClientConfig,
    rules: each(checkRule),
    failurePolicy: checkFailurePolicy,
    matchPolicy: checkMatchPolicy,
    namespaceSelector: checkSelector,
    objectSelector: checkSelector,
    sideEffects: (path, value) =>
      value === undefined || value === null
        ? [required(path, `use ${HARMLESS.join(" or ")}`)]
        : checkOneOf(path, value, hadSideEffects ? [...HARMLESS, "Some", "Unknown"] : HARMLESS),
    timeoutSeconds: between(1, 30),
    admissionReviewVersions: (path, versions) => checkReviewVersions(path, versions ?? [], hadNoKnownVersion),
    reinvocationPolicy: oneOf("IfNeeded", "Never"),
    matchConditions: checkMatchConditions,
  });
}

const qualifiedErrors: NameRule = (name) => [
  ...dnsSubdomainErrors(name),
  ...(name.split(".").length < 3 ? ["must have at least three parts, as in 'check.example.com'"] : []),
];

function isKnownVersion(version: string): boolean {
  return REVIEW_VERSIONS.includes(version);
}

export function checkReviewVersions(path: string, versions: string[], mayBeUnknown: boolean): FieldError[] {
  if (versions.length === 0) return present(path, versions);
  const unique = uniqueness();
  return [
    ...checkEach(path, versions, (at, version) =>
      unique(at, version).length > 0
        ? [invalid(at, version, "is listed twice")]
        : checkName(at, version, dns1035LabelErrors),
    ),
    ...when(!mayBeUnknown && !versions.some(isKnownVersion), invalid(path, versions, "must include v1 or v1beta1")),
  ];
}
