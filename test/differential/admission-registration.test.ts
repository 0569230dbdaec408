import { describe, test } from "vitest";
import {
  VALIDATING_ADMISSION_POLICY_BINDINGS as BINDINGS,
  MUTATING_WEBHOOK_CONFIGURATIONS,
  VALIDATING_ADMISSION_POLICIES as POLICIES,
  VALIDATING_WEBHOOK_CONFIGURATIONS,
} from "../../internal/api/generated/admissionregistration-v1.ts";
import { standaloneExpressions } from "../../internal/cel/conformance.suite.ts";
import { fullRun } from "../support/full-run.ts";
import { grant, make, ruleOf } from "./access/setup.ts";
import { expectSameEstimates } from "./cel/estimates.ts";
import { CONVERSIONS, LIMITS, SYNTAX, TYPING } from "./cel/language.ts";
import { FORMATS, LISTS, NETWORKS, QUANTITIES, STRINGS, URLS, VERSIONS } from "./cel/libraries.ts";
import { lines } from "./cel/lines.ts";
import { expectSameRunCosts } from "./cel/run-costs.ts";
import { expectSameVerdicts } from "./cel/typed-data.ts";
import { expectSameValues } from "./cel/values.ts";
import { binding, policy, rule, webhook } from "./seeds/admission-registration.ts";
import { Api } from "./support/api.ts";
import { usePair } from "./support/pair.ts";
import { create, inSpec, replacing, showTable, tryCreates, tryPatches } from "./support/variants.ts";

const pair = usePair();
const numbered = (count: number, make: (name: string) => object) =>
  Array.from({ length: count }, (_, index) => make(`n${index}`));
const conditions = (count: number) => numbered(count, (name) => ({ name, expression: "true" }));
const tryPolicies = (api, specs: object[], options?) =>
  tryCreates(api, POLICIES, inSpec(policy), specs.map(inSpec), options);

describe.for([VALIDATING_WEBHOOK_CONFIGURATIONS, MUTATING_WEBHOOK_CONFIGURATIONS])("$kind", (resource) => {
  const tryWebhooks = (changes: object[]) => {
    const objects = changes.map((change) => ({ webhooks: [{ ...webhook, ...change }] }));
    return pair.agree((api) => tryCreates(api, resource, {}, objects));
  };

  test("URLs", () => {
    const tails = "|a|a:1|a:b|[::1]:1/x|[::1|u@a|@a|a/?|a/?q|a#|a#f|a/%zz|a b|a/b c|/x".split("|");
    const urls = [...tails.map((it) => `https://${it}`), "http://a", "HTTPS://a", "a", "//a", ":", "https:a", "1:a"];
    return tryWebhooks(urls.map((url) => ({ clientConfig: { url } })));
  });

  test("a Service's path", () => {
    const paths = ["/", "//", "/a/", "/a//", "/a//b", "a", "ab", "/A", "/a_b", "/a.b/c-d", "/a?b"];
    return tryWebhooks(paths.map((path) => ({ clientConfig: { service: { namespace: "a", name: "b", path } } })));
  });

  test("wildcards in rules", () => {
    const lists =
      "* pods|pods *|* pods/log|*/* pods|pods/* pods/log|pods/log pods/*|*/log pods/log|*/* */*|a/b/c a/*|/ /";
    const changes = [
      ...lists.split("|").map((it) => ({ resources: it.split(" ") })),
      ...[
        { operations: ["*", "CREATE"] },
        { operations: ["PATCH"] },
        { apiGroups: ["*", ""] },
        { apiVersions: ["v1", "*"] },
      ],
    ];
    return tryWebhooks(changes.map((change) => ({ rules: [{ ...rule, ...change }] })));
  });

  test("names, versions, side effects and match conditions", async () => {
    const expressions = [
      "params == null",
      "variables.a",
      "object.a",
      "authorizer.path('/').check('get').allowed()",
      " ",
    ];
    await tryWebhooks([
      ...["a.b", "a.b.c", "A.b.c", "a..c"].map((name) => ({ name })),
      ...[["v2"], ["v2", "v1beta1"], ["v1", "v1"], ["v1", "V2"]].map((it) => ({ admissionReviewVersions: it })),
      ...["Some", "Unknown"].map((sideEffects) => ({ sideEffects })),
      ...[30, 31].map((timeoutSeconds) => ({ timeoutSeconds })),
      ...[conditions(64), conditions(65), [...conditions(1), ...conditions(1)]].map((it) => ({ matchConditions: it })),
      ...expressions.map((expression) => ({ matchConditions: [{ name: "a", expression }] })),
    ]);
    await pair.agree((api) => tryCreates(api, resource, {}, [{ webhooks: [webhook, webhook] }]));
  });
});

describe("a policy", () => {
  test("each place has its own variables and result type", () => {
    const expressions = lines`
      true ¦ 'a' ¦ null ¦ 1 ¦ object.a ¦ object.a == 1 ¦ object.a + 'a' ¦ optional.of(true) ¦ true ? 'a' : null ¦ true ? 'a' : object.a ¦ int('a') == 1
      params == null ¦ string(params) ¦ authorizer.requestResource.check('get').allowed() ¦ authorizer.path('/').check('get').reason()
      variables.yes ¦ variables.text ¦ variables.nope ¦ variables == null
    `;
    const variables = [
      { name: "yes", expression: "true" },
      { name: "text", expression: "'a'" },
    ];
    const places = expressions.map((expression) => ({
      matchConditions: [{ name: "a", expression }],
      validations: [{ expression, messageExpression: expression }],
      auditAnnotations: [{ key: "a", valueExpression: expression }],
    }));
    const paramKind = { apiVersion: "v1", kind: "Secret" };
    return pair.agree((api) => tryPolicies(api, [...places, ...places.map((it) => ({ ...it, variables, paramKind }))]));
  });

  test("a variable keeps a plain type, and sees only those before it", () => {
    const sources = lines`
      1 ¦ 1u ¦ 'a' ¦ null ¦ b'a' ¦ duration('1s') ¦ [1] ¦ [] ¦ {'a': 1} ¦ [request.kind] ¦ request ¦ request.name ¦ request.userInfo.groups ¦ optional.of(1) ¦ quantity('1') ¦ int ¦ nope ¦ variables.a ¦ variables.b
    `;
    const uses = ["variables.a == true", "variables.a == 1", "variables.a[0] == true", "variables.a.x == true"];
    const specs = sources.map((expression) => ({
      variables: [
        { name: "a", expression },
        { name: "b", expression: "variables.a" },
      ],
      validations: uses.map((it) => ({ expression: it })),
    }));
    const named = (name: string) => ({ variables: [{ name, expression: "1" }] });
    const twins = {
      variables: [...named("a").variables, { name: "a", expression: "true" }],
      validations: [{ expression: "variables.a" }],
    };
    const names = ["_a1", "1a", "a-b", "a b", " ", "in", "namespace", "__proto__", "é"];
    return pair.agree((api) => tryPolicies(api, [...specs, ...names.map(named), twins]));
  });

  test("messages, parameters and audit annotations", () => {
    const annotations = (count: number) => numbered(count, (key) => ({ key, valueExpression: "null" }));
    const texts = [{ message: " " }, { message: "a\nb" }, { message: "a\n" }, { messageExpression: " " }];
    const versions = ["a/v1", "/v1", "a/", "/", "a/b/c", "A/v1", "1", "V1"];
    const specs = [
      ...[...texts, { reason: "Unauthorized" }].map((it) => ({
        validations: [{ expression: "true\n&& true", ...it }],
      })),
      ...versions.map((apiVersion) => ({ paramKind: { apiVersion, kind: "A" } })),
      ...["a-B", "1A", "A.b"].map((kind) => ({ paramKind: { apiVersion: "v1", kind } })),
      ...[annotations(20), annotations(21), [...annotations(1), ...annotations(1)]].map((it) => ({
        auditAnnotations: it,
      })),
      ...["a/b", "A_b", "a".repeat(64)].map((key) => ({ auditAnnotations: [{ key, valueExpression: "null" }] })),
      ...[5118, 5119].map((size) => ({ auditAnnotations: [{ key: "a", valueExpression: ` '${"a".repeat(size)}' ` }] })),
      { validations: [], auditAnnotations: annotations(1) },
      ...[["a", "a"], ["a/b"], [".."]].map((resourceNames) => ({
        matchConstraints: { resourceRules: [{ ...rule, resourceNames }] },
      })),
    ];
    return pair.agree((api) => tryPolicies(api, specs));
  });

  test("the path in a status warning", () => {
    const paths = lines`
      .a.b ¦ a[0] ¦ a[*] ¦ a[1:2:3] ¦ a[b] ¦ a[ ¦ a] ¦ a['b'] ¦ a[0, 1] ¦ a[] ¦ a[-] ¦ a..b ¦ a....b ¦ a[?(@.b=='c')] ¦ a[?(@.b ¦ a,b ¦ {a} ¦ a} ¦ $.a ¦ 'a' ¦ 'a ¦ 1.2.3 ¦ - ¦ !a ¦ a!b
    `;
    const patches = paths.map((fieldRef) =>
      replacing("/status/typeChecking", { expressionWarnings: [{ fieldRef, warning: "a" }] }),
    );
    return pair.agree(async (api) =>
      tryPatches(api, `${await create(api, POLICIES, "warned", inSpec(policy))}/status`, patches),
    );
  });
});

describe("a binding", () => {
  test("actions and parameters", () =>
    pair.agree(async (api) => {
      const parameterNotFoundAction = "Deny";
      const references = [{ name: "a" }, { selector: {} }, { name: "a", namespace: "A b" }];
      const specs = [
        ...[
          ["Deny", "Warn"],
          ["Deny", "Audit"],
          ["Warn", "Warn"],
        ].map((validationActions) => ({ validationActions })),
        ...[{}, { name: "a", selector: {} }, { name: "a/b" }].map((it) => ({
          paramRef: { ...it, parameterNotFoundAction },
        })),
      ];
      await tryCreates(api, BINDINGS, inSpec(binding), specs.map(inSpec));
      for (const [index, reference] of references.entries()) {
        const spec = { ...binding, paramRef: { ...reference, parameterNotFoundAction } };
        await showTable(api, await create(api, BINDINGS, `shown-${index}`, { spec }));
      }
    }));

  test("only someone who may read the parameters can refer to them", () =>
    pair.agree(async (api) => {
      const writing = [POLICIES, BINDINGS].map(({ group, plural }) => ruleOf("create patch", `${group} ${plural}`));
      const reading = [ruleOf("get", "configmaps"), ruleOf("list", "services"), ruleOf("get", "secrets", "mine")];
      const as = await grant(api, "author", [...writing, ...reading, ruleOf("get", "proa.test *")], {
        everywhere: true,
      });
      const kinds = ["ConfigMap", "Service", "Secret", "Unknown"].map((kind) => ({ apiVersion: "v1", kind }));
      for (const [index, paramKind] of [...kinds, { apiVersion: "proa.test/v1", kind: "Limit" }, undefined].entries()) {
        const policyName = `parameters-${index}`;
        await tryPolicies(api, [{ paramKind }], { as });
        await make(api, POLICIES, policyName, inSpec({ ...policy, paramKind }));
        await tryPatches(api, api.path(POLICIES, policyName), [inSpec({ failurePolicy: "Ignore" })], { as });
        for (const [count, reference] of [{ name: "mine" }, { name: "theirs" }, { selector: {} }].entries()) {
          const spec = { ...binding, policyName, paramRef: { ...reference, parameterNotFoundAction: "Allow" } };
          await tryCreates(api, BINDINGS, {}, [{ spec }], { as });
          await make(api, BINDINGS, `${policyName}-${count}`, { spec });
          const patches = [{ validationActions: ["Audit"] }, { policyName: "absent" }].map(inSpec);
          await tryPatches(api, api.path(BINDINGS, `${policyName}-${count}`), patches, { as });
        }
      }
    }));
});

describe("CEL", () => {
  const CONFORMANCE = standaloneExpressions({ leftOutOnly: !fullRun });
  const areas = {
    CONFORMANCE,
    SYNTAX,
    LIMITS,
    TYPING,
    CONVERSIONS,
    STRINGS,
    LISTS,
    URLS,
    NETWORKS,
    QUANTITIES,
    VERSIONS,
    FORMATS,
  };
  const BATCH_SIZE = 50;

  describe.for(Object.keys(areas))("%s", (area) => {
    test("the same expressions compile", () =>
      pair.agree(async (api) => {
        for (let first = 0; first < areas[area].length; first += BATCH_SIZE) {
          const batch = areas[area].slice(first, first + BATCH_SIZE);
          const variables = batch.map((expression, index) => ({ name: `v${index}`, expression }));
          const object = { metadata: { name: "tried" }, spec: { ...policy, variables } };
          const { status, json } = await api.quiet.post(`${api.path(POLICIES)}?dryRun=All`, object);
          if (status !== 201 && status !== 422) throw new Error(`${status} for one of ${batch.join(" ¦ ")}`);
          for (const [index, expression] of batch.entries()) {
            const cause = json.details?.causes.find(({ field }) => field === `spec.variables[${index}].expression`);
            api.note(expression.slice(0, 200), cause?.reason ?? "compiles");
          }
        }
      }));

    test("they give the same values", () => expectSameValues(pair.servers.upstream, areas[area]));
  });

  test("a run costs the same", () => expectSameRunCosts(pair.servers.upstream));
  test("data is read the same through a schema", () => expectSameVerdicts(new Api(pair.servers.upstream, "")));
  test("a rule's cost is estimated the same", () => expectSameEstimates(new Api(pair.servers.upstream, "")));
});
