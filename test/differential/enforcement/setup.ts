import * as admission from "../../../internal/api/generated/admissionregistration-v1.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { openWebhook, rule } from "../../support/admission-webhook.ts";
import { dryCreate, make, until } from "../access/setup.ts";
import { PATCH_TYPES } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";

export const MUTATING = admission.MUTATING_WEBHOOK_CONFIGURATIONS;
export const VALIDATING = admission.VALIDATING_WEBHOOK_CONFIGURATIONS;
export const EVERYTHING = [rule("*", "*/*", "*/*")];
export const NEW_CONFIG_MAPS = [rule("CREATE", "v1", "configmaps")];
/** The two servers' administrators have different names. */
const TESTER = { user: "tester", groups: ["system:masters"] };
/** After a failure's kind, each server says why in its own words. */
const KIND_OF_FAILURE = /^Internal error occurred(?:: failed calling webhook "[^"]+")?/;

const webhooks = new WeakMap();

/** The one on the host of the script's server. */
export function webhookOf({ server }) {
  if (!webhooks.has(server)) webhooks.set(server, openWebhook(server.cluster?.host));
  return webhooks.get(server);
}

/**
 * One case: sends a request, and compares its answer with its whole message and warnings, and whatever `shown` makes of
 * the calls that the webhook got.
 */
export async function attempt(api, label, [method, path, body, patchType], options = {}) {
  const { behaviours, shown, message, as = TESTER, quietBody, ownWarnings } = options;
  const webhook = (behaviours || shown) && (await webhookOf(api));
  await webhook?.control(behaviours);
  const headers = patchType ? { "content-type": PATCH_TYPES[patchType] } : {};
  const answer = await api.quiet.call(method, path, { body, as, headers });
  // Upstream renews its own lease and endpoints all the while.
  const calls = (await webhook?.control())?.filter(({ review }) => review.request.userInfo.username === as.user);
  const outcome = quietBody ? undefined : answer.status < 400 ? answer.json : refusalOf(answer.json, message);
  const warnings = ownWarnings ? warningsOf(answer).length : warningsOf(answer).sort();
  api.note(label, { code: answer.status, outcome, warnings, calls: shown?.(calls) });
  return answer;
}

function refusalOf({ code, reason, message, details }, pattern) {
  const compared = pattern ?? (code === 500 && reason === "InternalError" ? KIND_OF_FAILURE : undefined);
  if (compared !== undefined) return { reason, message: compared.exec(message)?.[0] ?? `unexpected: ${message}` };
  return { reason, message, details };
}

export const pathsCalled = (calls) => calls.map(({ path }) => path);

export function newConfigMap(api, labels = {}, data = { a: "1" }) {
  return [
    "POST",
    `/api/v1/namespaces/${api.namespace}/configmaps?dryRun=All`,
    { metadata: { name: "tried", labels }, data },
  ];
}

/** Upstream reads its configuration from caches. Each gets a last entry that refuses a probe, to tell when it has. */
function probeFor(api, name) {
  const probe = () => dryCreate(api.quiet, SERVICE_ACCOUNTS, { metadata: { labels: { probe: name } } });
  return {
    rules: [rule("CREATE", "v1", "serviceaccounts")],
    objectSelector: { matchLabels: { probe: name } },
    untilRefused: () => until(probe, ({ text }) => text.includes("ready")),
    untilAllowed: () => until(probe, ({ text }) => !text.includes("ready")),
  };
}

/** Puts webhooks in force until the result is disposed of. */
export async function installWebhooks(api, resource, entries, suffix = "") {
  const name = `${api.namespace}-${resource.plural[0]}${suffix}`;
  const { rules, objectSelector, untilRefused, untilAllowed } = probeFor(api, name);
  const ready = (await webhookOf(api)).entry("ready", rules, { objectSelector });
  await make(api, resource, name, { webhooks: [ready, ...entries] });
  await untilRefused();
  return {
    async [Symbol.asyncDispose]() {
      await api.quiet.delete(api.path(resource, name));
      await untilAllowed();
    },
  };
}

/** The same for policies, each a spec with its `name`, and with the specs of its `bindings`. */
export async function installPolicies(api, policies) {
  const { rules, objectSelector, untilRefused, untilAllowed } = probeFor(api, `${api.namespace}-p`);
  const matchConstraints = { resourceRules: rules, objectSelector };
  const ready = { name: "ready", matchConstraints, validations: [{ expression: "false" }] };
  const all = [...policies, ready];
  for (const { name, bindings: _, ...spec } of all) {
    await make(api, admission.VALIDATING_ADMISSION_POLICIES, name, { spec });
  }
  for (const { name: policyName, bindings = [{}] } of all) {
    for (const [index, binding] of bindings.entries()) {
      const spec = { policyName, validationActions: ["Deny"], ...binding };
      await make(api, admission.VALIDATING_ADMISSION_POLICY_BINDINGS, `${policyName}-${index}`, { spec });
    }
  }
  await untilRefused();
  return {
    async [Symbol.asyncDispose]() {
      const { VALIDATING_ADMISSION_POLICY_BINDINGS: bindings, VALIDATING_ADMISSION_POLICIES: policies } = admission;
      for (const resource of [bindings, policies]) {
        // The probe's goes last, so that its end tells of the others'.
        await api.quiet.delete(`${api.path(resource)}?fieldSelector=metadata.name!=ready,metadata.name!=ready-0`);
      }
      for (const resource of [bindings, policies]) await api.quiet.delete(api.path(resource));
      await untilAllowed();
    },
  };
}

/** Defines the namespaced kind Gadget of proa.test, in two versions, unless it is there. */
export async function defineGadgets(api) {
  const whole = { type: "integer" };
  const properties = {
    spec: { type: "object", properties: { replicas: whole, size: { ...whole, maximum: 9, default: 3 } } },
    status: { type: "object", properties: { replicas: whole } },
  };
  const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  const versions = ["v1", "v2"].map((name) => ({
    name,
    served: true,
    storage: name === "v1",
    schema: { openAPIV3Schema: { type: "object", properties } },
    subresources: { status: {}, scale },
  }));
  const spec = { group: "proa.test", scope: "Namespaced", names: { plural: "gadgets", kind: "Gadget" }, versions };
  await api.quiet.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), { metadata: { name: "gadgets.proa.test" }, spec });
  for (const path of ["v1/gadgets", "v2/gadgets", "v1"]) {
    await until(
      () => api.quiet.get(`/apis/proa.test/${path}`),
      ({ status }) => status === 200,
    );
  }
}

export function gadget(version, name, spec, labels) {
  return { apiVersion: `proa.test/${version}`, kind: "Gadget", metadata: { name, labels }, spec };
}
