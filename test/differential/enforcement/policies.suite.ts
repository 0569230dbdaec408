import { test } from "vitest";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { grant, make, ruleOf, until } from "../access/setup.ts";
import { attempt, defineGadgets, gadget, installPolicies, NEW_CONFIG_MAPS, newConfigMap } from "./setup.ts";

const checks = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
const fails = (more) => ({ validations: [{ expression: "false", ...more }] });
const says = (messageExpression, more?) => ({ ...fails({ messageExpression }), ...more });
const variables = (all) => ({ variables: Object.entries(all).map(([name, expression]) => ({ name, expression })) });
const annotates = (valueExpression) => ({ auditAnnotations: [{ key: "k", valueExpression }] });
const when = (...all) => ({
  ...fails(),
  matchConditions: all.map((expression, at) => ({ name: `c${at}`, expression })),
});
const BROKEN = "object.data.none == ''";
const ASKS = "authorizer.path('/').check('get').allowed()";
const doubled = (times) => `[string(object.data.a)]${".map(a, a + a)".repeat(times)}[0]`;

const SPECS = {
  holds: checks("object.data.a == '1'", "oldObject == null"),
  "plain-failure": checks("  object.data.a == '2' "),
  "first-of-two": checks("true", "1 == 2", "2 == 3"),
  message: fails({ message: " fixed words " }),
  forbidden: fails({ reason: "Forbidden" }),
  "too-large": fails({ reason: "RequestEntityTooLarge" }),
  "message-expression": says("' a is ' + string(object.data.a) + ' '"),
  "broken-message": fails({ messageExpression: "string(object.data.none)", message: "instead" }),
  "blank-message": says("' '"),
  "two-line-message": says("'a\\nb'"),
  "long-message": says(doubled(13)),
  broken: checks(BROKEN),
  "broken-then-false": checks(BROKEN, "false"),
  "divides-by-zero": checks("size(object.data) / 0 > 1"),
  "too-costly": checks(`${ASKS} && ${ASKS} && ${ASKS}`),
  "within-budget": checks(...Array(28).fill(ASKS)),
  "over-budget": checks(...Array(29).fill(ASKS)),
  variables: says(
    "variables.c",
    variables({ a: "object.data.a", b: "[variables.a, dyn('x')]", c: "variables.b.join('+')" }),
  ),
  "unused-variable": { ...checks("true"), ...variables({ a: BROKEN }) },
  "broken-variable": { ...checks("variables.b"), ...variables({ a: BROKEN, b: "variables.a" }) },
  "outweighed-variable": { ...checks("variables.a || true"), ...variables({ a: BROKEN }) },
  "variable-run-once": { ...checks(...Array(40).fill("variables.a")), ...variables({ a: ASKS }) },
  "variable-is-there": { ...checks("has(variables.a)"), ...variables({ a: "1" }) },
  "message-cannot-ask": says("string(variables.a)", variables({ a: ASKS })),
  "condition-holds": when("true", "object.data.a == '1'"),
  "condition-false": when(BROKEN, "false"),
  "condition-broken": when(BROKEN),
  "conditions-over-budget": when(...Array(8).fill(ASKS)),
  annotation: annotates("'a is ' + string(object.data.a)"),
  "null-annotation": annotates("null"),
  "broken-annotation": annotates("string(object.data.none)"),
  "annotation-cannot-ask": annotates(`string(${ASKS})`),
  "namespace-object": says(
    "namespaceObject.metadata.labels['kubernetes.io/metadata.name'] + namespaceObject.status.phase",
  ),
  "namespace-is-trimmed": checks(
    "!has(dyn(namespaceObject).metadata.managedFields) && !has(dyn(namespaceObject).kind)",
  ),
  "whole-metadata": checks(
    "has(object.metadata.uid) && has(object.metadata.creationTimestamp) && has(object.metadata.managedFields)",
  ),
  "absent-field": checks("request.subResource == ''"),
};

const ACTIONS = { deny: ["Deny"], warn: ["Warn", "Audit"], audit: ["Audit"] };

/** Each policy is for the ConfigMaps that are labelled with its name. */
function aimed(name, spec, resourceRules = NEW_CONFIG_MAPS) {
  return { name, matchConstraints: { resourceRules, objectSelector: { matchLabels: { to: name } } }, ...spec };
}

const ofKind = (apiVersion, kind) => ({ paramKind: { apiVersion, kind } });
const MAPS = ofKind("v1", "ConfigMap");
const SHOW_PARAMS = says("params == null ? 'none' : [params.apiVersion, params.kind, params.metadata.name].join(' ')");

const paramCases = (namespace) => ({
  "by-name": [MAPS, { name: "one" }],
  "in-namespace": [MAPS, { name: "one", namespace }],
  "in-other-namespace": [MAPS, { name: "one", namespace: "default" }],
  absent: [MAPS, { name: "none" }],
  "by-selector": [MAPS, { selector: { matchLabels: { set: "two" } } }],
  "selects-none": [MAPS, { selector: { matchExpressions: [{ key: "set", operator: "In", values: ["none"] }] } }],
  "no-ref": [MAPS, undefined],
  "cluster-scoped": [ofKind("rbac.authorization.k8s.io/v1", "ClusterRole"), { name: "view" }],
  "cluster-scoped-in-namespace": [ofKind("rbac.authorization.k8s.io/v1", "ClusterRole"), { name: "view", namespace }],
  custom: [ofKind("proa.test/v2", "Gadget"), { name: "g", namespace }],
  "custom-by-selector": [ofKind("proa.test/v1", "Gadget"), { selector: {} }],
  "unknown-kind": [ofKind("v1", "Nothing"), { name: "one" }],
  "unknown-version": [ofKind("proa.test/v3", "Gadget"), { name: "g" }],
});

const QUESTIONS = [
  "requestResource.check('create')",
  "requestResource.check('delete')",
  "group('').resource('secrets').namespace(object.metadata.namespace).name('open').check('get')",
  "group('').resource('secrets').namespace(object.metadata.namespace).check('get')",
  "group('').resource('pods').subresource('log').namespace(object.metadata.namespace).check('get')",
  "group('').resource('configmaps').check('create')",
  "requestResource.fieldSelector('a=b').labelSelector('c').check('create')",
  "requestResource.fieldSelector('garbled').check('create')",
  "path('/healthz').check('get')",
  "path('/metrics').check('get')",
  "serviceAccount('kube-system', 'job-controller').group('').resource('pods').check('create')",
  "serviceAccount('default', 'default').group('').resource('pods').check('create')",
];

export function policiesSuite(pair) {
  test("expressions, messages and actions", () =>
    pair.agree(async (api) => {
      const bindings = Object.entries(ACTIONS).map(([action, validationActions]) => ({
        validationActions,
        matchResources: { objectSelector: { matchLabels: { action } } },
      }));
      const strict = Object.entries(SPECS).map(([name, spec]) => aimed(name, { ...spec, bindings }));
      const lenient = Object.entries(SPECS)
        .filter(([name]) => /broken|over-budget|costly|cannot|plain/.test(name))
        .map(([name, spec]) => aimed(`${name}-ignored`, { ...spec, failurePolicy: "Ignore" }));
      await using _policies = await installPolicies(api, [...strict, ...lenient]);
      for (const { name: to } of strict) {
        for (const action of Object.keys(ACTIONS))
          await attempt(api, `${to}: ${action}`, newConfigMap(api, { to, action }));
      }
      for (const { name: to } of lenient) await attempt(api, to, newConfigMap(api, { to }));
    }));

  test("parameters", () =>
    pair.agree(async (api) => {
      await defineGadgets(api);
      await api.quiet.post(`/apis/proa.test/v1/namespaces/${api.namespace}/gadgets`, gadget("v1", "g", {}));
      await make(api, CONFIG_MAPS, "one");
      for (const name of ["two-a", "two-b"])
        await make(api, CONFIG_MAPS, name, { metadata: { labels: { set: "two" } } });
      const rules = [...NEW_CONFIG_MAPS, rule("CREATE", "rbac.authorization.k8s.io/v1", "clusterroles")];
      const policies = Object.entries(paramCases(api.namespace)).flatMap(([name, [kind, ref]]) =>
        [
          ["Deny", "Fail"],
          ["Allow", "Fail"],
          ["Deny", "Ignore"],
        ].map(([parameterNotFoundAction, failurePolicy]) => {
          const bindings = [{ validationActions: ["Warn"], paramRef: ref && { ...ref, parameterNotFoundAction } }];
          const fullName = `${name}-${parameterNotFoundAction}-${failurePolicy}`.toLowerCase();
          return aimed(fullName, { ...kind, ...SHOW_PARAMS, failurePolicy, bindings }, rules);
        }),
      );
      await using _policies = await installPolicies(api, policies);
      // Upstream learns of a new kind at its own pace, and starts an informer for each.
      for (const to of ["custom", "custom-by-selector", "by-name", "cluster-scoped"]) {
        const [, path, body] = newConfigMap(api, { to: `${to}-deny-fail` });
        await until(
          () => api.quiet.post(path, body),
          ({ status }) => status === 201,
        );
      }
      for (const { name: to } of policies) {
        await attempt(api, to, newConfigMap(api, { to }));
        const role = { metadata: { name: "tried", labels: { to } } };
        await attempt(api, `${to}, outside namespaces`, ["POST", `${api.path(CLUSTER_ROLES)}?dryRun=All`, role]);
      }
    }));

  test("the authorizer", () =>
    pair.agree(async (api) => {
      const rules = [ruleOf("create", "configmaps"), ruleOf("get", "secrets", "open"), ruleOf("get", "pods/log")];
      const user = await grant(api, "writer", rules);
      const policies = QUESTIONS.map((question, index) =>
        aimed(`q${index}`, {
          ...checks("variables.decision.allowed() && !variables.decision.errored()"),
          ...variables({ decision: `authorizer.${question}` }),
        }),
      );
      await using _policies = await installPolicies(api, policies);
      for (const [index, question] of QUESTIONS.entries()) {
        await attempt(api, question, newConfigMap(api, { to: `q${index}` }), { as: user });
      }
    }));
}
