import { test } from "vitest";
import { rule } from "../../support/admission-webhook.ts";
import { requestsIn } from "./requests.ts";
import * as setup from "./setup.ts";

const { attempt, EVERYTHING } = setup;
const selecting = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const when = (...expressions) => ({
  matchConditions: expressions.map((expression, index) => ({ name: `c${index}`, expression })),
});

/** Rules, and the other fields that webhooks and policies share. */
const matchersIn = (namespace) => ({
  all: [EVERYTHING],
  "main-resources": [[rule("*", "*/*", "*")]],
  "any-status": [[rule("*", "*/*", "*/status")]],
  "any-scale": [[rule("UPDATE", "*/*", "*/scale")]],
  pods: [[rule("*", "v1", "pods")]],
  "pods-and-below": [[rule("*", "v1", "pods/*")]],
  connects: [[rule("CONNECT", "*/*", "*/*")]],
  creates: [[rule("CREATE", "*/*", "*/*")]],
  "two-rules": [[rule("DELETE", "v1", "configmaps"), rule("UPDATE CREATE", "apps/*", "deployments")]],
  "cluster-scope": [[rule("*", "*/*", "*/*", { scope: "Cluster" })]],
  "namespace-scope": [[rule("*", "*/*", "*/*", { scope: "Namespaced" })]],
  "unknown-version": [[rule("*", "apps/v9", "deployments")]],
  "autoscalers-v1": [[rule("*", "autoscaling/v1", "*")]],
  "exact-autoscalers": [[rule("*", "autoscaling/v1", "*")], { matchPolicy: "Exact" }],
  "new-events": [[rule("*", "events.k8s.io/v1", "events")]],
  "gadgets-v1": [[rule("*", "proa.test/v1", "gadgets gadgets/scale")]],
  "exact-gadgets": [[rule("*", "proa.test/v2", "gadgets")], { matchPolicy: "Exact" }],
  labelled: [EVERYTHING, { objectSelector: { matchLabels: { tier: "web" } } }],
  unlabelled: [EVERYTHING, { objectSelector: selecting("tier", "DoesNotExist") }],
  here: [EVERYTHING, { namespaceSelector: selecting("kubernetes.io/metadata.name", "In", namespace) }],
  elsewhere: [EVERYTHING, { namespaceSelector: selecting("kubernetes.io/metadata.name", "NotIn", namespace) }],
  live: [EVERYTHING, { namespaceSelector: selecting("stage", "Exists") }],
  "when-named": [EVERYTHING, when("has(request.name)", "request.name == 'web'")],
  "when-dry": [EVERYTHING, when("request.dryRun")],
  "when-old": [EVERYTHING, when("oldObject != null && object != null")],
  "when-broken": [EVERYTHING, { ...when("object.data.k == 'v'"), failurePolicy: "Ignore" }],
});

const POLICY_MATCHING = {
  "by-name": { resourceRules: [rule("*", "*/*", "*/*", { resourceNames: ["a", "g"] })] },
  "but-pods": { resourceRules: EVERYTHING, excludeResourceRules: [rule("*", "v1", "pods/*")] },
  "but-one-name": {
    resourceRules: EVERYTHING,
    excludeResourceRules: [rule("*", "*/*", "*", { resourceNames: ["a"] })],
  },
  "but-equivalents": { resourceRules: EVERYTHING, excludeResourceRules: [rule("*", "autoscaling/v1", "*")] },
};

const FACTS_OF_A_REQUEST = [
  "request.operation + ' ' + request.?name.orValue('-') + ' ' + request.?subResource.orValue('-')",
  "dyn(request).?namespace.orValue('-') + ' ' + (namespaceObject == null ? '-' : namespaceObject.metadata.name)",
  "[request.kind, request.requestKind].map(it, [it.group, it.version, it.kind].join('/')).join(' ')",
  "[request.resource, request.requestResource].map(it, [it.group, it.version, it.resource].join('/')).join(' ')",
  "[object, oldObject].map(it, it == null ? '-' : string(it.apiVersion) + '/' + string(it.kind)).join(' ')",
  "request.options == null ? '-' : string(request.options.kind)",
].map((messageExpression) => ({ expression: "false", messageExpression }));

/** The answers' bodies are compared elsewhere. */
async function attemptAll(api, options) {
  for (const [label, request] of requestsIn(api.namespace))
    await attempt(api, label, request, { ...options, quietBody: true });
}

function reviewsOf(calls) {
  return calls.map(({ path, review }) => {
    // Each server makes up a name of its own.
    if (review.request.object?.metadata?.generateName) review.request.name &&= "(generated)";
    return { path, review };
  });
}

export function matchingSuite(pair) {
  test.for([setup.MUTATING, setup.VALIDATING])("a $kind's webhooks get the same reviews", (resource) =>
    pair.agree(async (api) => {
      await setup.defineGadgets(api);
      const { entry } = await setup.webhookOf(api);
      const older = [
        rule("*", "autoscaling/v1", "*"),
        rule("*", "events.k8s.io/v1", "*"),
        rule("*", "proa.test/v1", "*/*"),
      ];
      const entries = [
        entry("all", EVERYTHING),
        entry("older", older, { admissionReviewVersions: ["v9", "v1beta1", "v1"] }),
      ];
      await using _webhooks = await setup.installWebhooks(api, resource, entries);
      await attemptAll(api, { shown: (calls) => reviewsOf(calls).sort((a, b) => a.path.localeCompare(b.path)) });
    }),
  );

  test("the same webhooks match, and are called in order", () =>
    pair.agree(async (api) => {
      await setup.defineGadgets(api);
      const { entry } = await setup.webhookOf(api);
      const entries = Object.entries(matchersIn(api.namespace)).map(([name, [rules, more]]) =>
        entry(name, rules, more),
      );
      await using _webhooks = await setup.installWebhooks(api, setup.MUTATING, [...entries, entry("no-rules", [])]);
      await attemptAll(api, { shown: (calls) => setup.pathsCalled(calls).join(" ") });
    }));

  test("the same policies and bindings match", () =>
    pair.agree(async (api) => {
      await setup.defineGadgets(api);
      const validations = [{ expression: "false" }];
      const warns = { validationActions: ["Warn"] };
      const shared = Object.entries(matchersIn(api.namespace)).map(([name, [resourceRules, more = {}]]) => {
        const { matchConditions, failurePolicy, ...matching } = more;
        return { name, matchConstraints: { resourceRules, ...matching }, matchConditions, failurePolicy };
      });
      const all = [...shared, ...Object.entries(POLICY_MATCHING).map(([name, it]) => ({ name, matchConstraints: it }))];
      const narrowing = all.map(({ matchConstraints }) => ({ ...warns, matchResources: matchConstraints }));
      const onlyExcluding = { ...warns, matchResources: { excludeResourceRules: [rule("CREATE", "*/*", "*")] } };
      await using _policies = await setup.installPolicies(api, [
        ...all.map((policy) => ({ ...policy, validations, bindings: [warns] })),
        { name: "unbound", matchConstraints: { resourceRules: EVERYTHING }, validations, bindings: [] },
        {
          name: "n",
          matchConstraints: { resourceRules: EVERYTHING },
          validations: [{ expression: "false", message: "-" }],
          bindings: [...narrowing.filter((_, index) => index % 3 === 1), onlyExcluding],
        },
      ]);
      await attemptAll(api, {});
    }));

  test("a policy sees the same request", () =>
    pair.agree(async (api) => {
      await setup.defineGadgets(api);
      const policy = (name, resourceRules) => ({
        name,
        matchConstraints: { resourceRules },
        matchConditions: [{ name: "named", expression: "object == null || !object.?metadata.generateName.hasValue()" }],
        validations: FACTS_OF_A_REQUEST,
        bindings: [{ validationActions: ["Warn"] }],
      });
      const older = [rule("*", "autoscaling/v1", "*"), rule("*", "proa.test/v1", "*/*")];
      await using _policies = await setup.installPolicies(api, [policy("all", EVERYTHING), policy("older", older)]);
      await attemptAll(api, {});
    }));
}
