import type { MutatingWebhook } from "../../../../api/generated/admissionregistration-v1.ts";
import { forbiddenError } from "../../../../api/status.ts";
import type { Registry } from "../../registry/registry.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import { nameOf } from "../configured/attributes.ts";
import { matchRequest } from "../configured/matching.ts";
import { type ShownObjects, showObjects } from "../configured/objects.ts";
import type { AdmissionRequest } from "../plugin.ts";

/** A validating webhook is the same, without `reinvocationPolicy`. */
export type Webhook = MutatingWebhook;

/** A webhook that is to be called, with what it is to see. */
export interface Invocation {
  webhook: Webhook;
  matched: ServedKind;
  objects: ShownObjects;
}

/** Undefined if the webhook is not for this request. */
export async function selectWebhook(
  request: AdmissionRequest,
  registry: Registry,
  webhook: Webhook,
): Promise<Invocation | undefined> {
  const { rules: resourceRules = [], matchPolicy, namespaceSelector, objectSelector, matchConditions } = webhook;
  const matching = { resourceRules, matchPolicy, namespaceSelector, objectSelector };
  const matched = await matchRequest(request, registry, matching);
  if (matched === undefined) return undefined;
  const objects = await showObjects(request, matched);
  if (matchConditions === undefined) return { webhook, matched, objects };
  // CEL is loaded only for a webhook that has conditions.
  const { checkConditions, subjectOf } = await import("../configured/conditions.ts");
  const verdict = await checkConditions(matchConditions, subjectOf(request, matched, objects));
  if (verdict === true) return { webhook, matched, objects };
  if (verdict === false || webhook.failurePolicy === "Ignore") return undefined;
  throw forbiddenError(request.resource, nameOf(request), verdict.error);
}
