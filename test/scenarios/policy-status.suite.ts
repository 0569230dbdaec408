import { expect, test } from "vitest";
import { VALIDATING_ADMISSION_POLICIES as POLICIES } from "../../internal/api/generated/admissionregistration-v1.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { rule } from "../support/admission-webhook.ts";

const DEPLOYMENTS = [rule("CREATE", "apps/v1", "deployments")];
const checks = (...expressions) => expressions.map((expression) => ({ expression }));

/** Such as `0.expression Deployment`: the field of each warning, and the kinds that it is about. */
function warningsOf({ status }) {
  return (status.typeChecking?.expressionWarnings ?? []).map(({ fieldRef, warning }) => {
    const kinds = [...warning.matchAll(/^\S+, Kind=(\w+): ERROR: <input>:1:/gm)].map(([, kind]) => kind);
    return [fieldRef.replace(/spec\.validations\[(\d+)\]/, "$1"), ...kinds].join(" ");
  });
}

export function policyStatusScenarios(open) {
  test.for([
    {
      name: "fields that are absent or of another type",
      resourceRules: DEPLOYMENTS,
      validations: [
        ...checks(
          "object.spec.replicas > 1 && object.metadata.labels.a == oldObject.kind",
          "object.replicas > 1",
          "object.spec.replicas > '1'",
          "object.spec.template.spec.containers.all(c, c.image != '' && c.livenessProbe.httpGet.port == 80)",
          "object.metadata.creationTimestamp < timestamp('2030-01-01T00:00:00Z') && object.metadata.namespace != ''",
        ),
        { expression: "true", messageExpression: "string(object.spec.none)" },
      ],
      warnings: ["1.expression Deployment", "2.expression Deployment", "5.messageExpression Deployment"],
    },
    {
      name: "each kind that a rule names",
      resourceRules: [rule("CREATE", "apps/v1", "statefulsets daemonsets"), rule("CREATE", "v1", "pods")],
      validations: checks("object.spec.replicas > 1"),
      warnings: ["0.expression Pod DaemonSet"],
    },
    {
      name: "no wildcard, subresource or unknown resource",
      resourceRules: [rule("CREATE", "apps/*", "deployments"), rule("CREATE", "v1", "pods/status nothings")],
      validations: checks("object.none == 1"),
      warnings: [],
    },
    {
      name: "parameters and variables",
      resourceRules: DEPLOYMENTS,
      paramKind: { apiVersion: "v1", kind: "ConfigMap" },
      variables: [{ name: "count", expression: "object.spec.replicas" }],
      validations: checks("variables.count < int(params.data.most)", "params.most == 1", "variables.count == 'a'"),
      warnings: ["1.expression Deployment", "2.expression Deployment"],
    },
  ])("type checking covers $name", async ({ name: _, resourceRules, warnings, ...spec }) => {
    const s = await open();
    await s.create(POLICIES, s.namespace, { spec: { matchConstraints: { resourceRules }, ...spec } });
    expect(warningsOf(await s.until(POLICIES, s.namespace, { status: { observedGeneration: 1 } }))).toEqual(warnings);
    await s.patch(POLICIES, s.namespace, { spec: { validations: checks("true") } });
    expect(warningsOf(await s.until(POLICIES, s.namespace, { status: { observedGeneration: 2 } }))).toEqual([]);
    await s.delete(POLICIES, s.namespace);
  });

  test("type checking covers custom kinds", async () => {
    const s = await open();
    const group = `${s.namespace}.proa.test`;
    const properties = { spec: { type: "object", properties: { size: { type: "integer" } } } };
    const version = {
      name: "v1",
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: "object", properties } },
    };
    const spec = { group, scope: "Cluster", names: { plural: "dials", kind: "Dial" }, versions: [version] };
    await s.create(CUSTOM_RESOURCE_DEFINITIONS, `dials.${group}`, { spec });
    const policy = {
      matchConstraints: { resourceRules: [rule("CREATE", `${group}/v1`, "dials")] },
      paramKind: { apiVersion: `${group}/v1`, kind: "Dial" },
      validations: checks(
        "object.spec.size < params.spec.size && has(object.metadata.labels)",
        "object.size > 1",
        "params.size > 1",
      ),
    };
    // A generation is checked once, with the kinds that the controller knows of by then.
    const checkAfresh = async () => {
      await s.create(POLICIES, s.namespace, { spec: policy });
      const checked = await s.until(POLICIES, s.namespace, { status: { observedGeneration: 1 } });
      await s.delete(POLICIES, s.namespace);
      return warningsOf(checked);
    };
    await expect.poll(checkAfresh).toEqual(["1.expression Dial", "2.expression Dial"]);
    await s.delete(CUSTOM_RESOURCE_DEFINITIONS, `dials.${group}`);
  });
}
