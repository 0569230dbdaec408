import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { CONFIG_MAPS, NAMESPACES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { OWNER_LABEL } from "../support/owner.ts";
import { createMap, NEW_CONFIG_MAPS, refusalBy, sharedAdmission, VALIDATING } from "./admission-webhooks.ts";
import { defineKind, kindOf } from "./definitions.ts";

const { hook, register } = sharedAdmission();
const BAD = { verdict: "bad" };
const IS_BAD = refusalBy("judge", "it is bad");
const labelled = (name) => ({ objectSelector: { matchLabels: { case: name } } });

conforms("d8b122", "a webhook refuses pods and ConfigMaps, but for those of a namespace that it spares", async (t) => {
  const namespaceSelector = {
    matchLabels: { [OWNER_LABEL]: t.namespace },
    matchExpressions: [{ key: "spared", operator: "NotIn", values: ["yes"] }],
  };
  const pods = rule("CREATE", "v1", "pods");
  const rules = [pods, rule("CREATE UPDATE DELETE", "v1", "configmaps")];
  const patient = await register(t, VALIDATING, [hook(t, "judge", rules, { namespaceSelector })]);
  const spec = { containers: [container("main")] };
  await expect(t.createPod("bad", spec, { labels: BAD })).rejects.toThrow(IS_BAD);
  await expect(createMap(t, BAD)).rejects.toThrow(IS_BAD);

  await t.create(CONFIG_MAPS, "good", { data: { verdict: "good" } });
  await expect(t.update(CONFIG_MAPS, "good", (map) => Object.assign(map, { data: BAD }))).rejects.toThrow(IS_BAD);
  const patch = { type: "strategic", body: { data: BAD } };
  await expect(t.client.patch(CONFIG_MAPS, t.keyOf(CONFIG_MAPS, "good"), patch)).rejects.toThrow(IS_BAD);
  expect((await t.get(CONFIG_MAPS, "good")).data).toEqual({ verdict: "good" });

  const namespace = t.unique("spared");
  await t.create(NAMESPACES, namespace, { metadata: { labels: { [OWNER_LABEL]: t.namespace, spared: "yes" } } });
  expect(await createMap(t, BAD, { namespace })).toEqual(BAD);

  await register(t, VALIDATING, [hook(t, "judge", [pods], { timeoutSeconds: 2 })], { name: "impatient" });
  await t.delete(VALIDATING, patient);
  await t.eventually(() => createMap(t, BAD));
  await expect(t.createPod("hanging", spec, { labels: { verdict: "hang" } })).rejects.toThrow(
    /failed calling webhook "judge.proa.test".*deadline exceeded/,
  );
  expect(await t.list(PODS)).toEqual([]);
});

conforms("670b59", "a webhook refuses an attach", async (t) => {
  await register(t, VALIDATING, [hook(t, "refuse", [rule("CONNECT", "v1", "pods/attach")])]);
  await t.startPod("target", { containers: [container("main", "", { stdin: true })] });
  await expect(t.kubectl(["attach", "target", "--stdin", "--container=main"])).rejects.toThrow(
    refusalBy("refuse", "no CONNECT PodAttachOptions attach"),
  );
  expect(await t.exec("target", "echo allowed")).toBe("allowed\n");
});

conforms("4f6a51", "a webhook refuses to create, update and delete custom objects", async (t) => {
  const widgets = await defineKind(t);
  await register(t, VALIDATING, [
    hook(t, "judge", [rule("CREATE UPDATE DELETE", `${widgets.group}/v1`, widgets.plural)]),
  ]);
  const judgeAs = (verdict) => t.update(widgets, "one", (widget) => Object.assign(widget, { data: { verdict } }));
  await expect(t.create(widgets, "one", { data: BAD })).rejects.toThrow(IS_BAD);
  await t.create(widgets, "one", { data: { verdict: "keep" } });
  await expect(judgeAs("bad")).rejects.toThrow(IS_BAD);
  await expect(t.delete(widgets, "one")).rejects.toThrow(refusalBy("judge", "it is to be kept"));
  expect((await t.get(widgets, "one")).data).toEqual({ verdict: "keep" });
  await judgeAs("good");
  await t.delete(widgets, "one");
  expect(await t.list(widgets)).toEqual([]);
});

conforms("1f8e28", "a webhook refuses a definition", async (t) => {
  const labels = { [OWNER_LABEL]: t.namespace };
  const rules = [rule("CREATE", "apiextensions.k8s.io/v1", "customresourcedefinitions")];
  await register(t, VALIDATING, [hook(t, "refuse", rules, { objectSelector: { matchLabels: labels } })]);
  const { name, body } = kindOf(t, { labels });
  await expect(t.create(CUSTOM_RESOURCE_DEFINITIONS, name, body)).rejects.toThrow(
    refusalBy("refuse", "no CREATE CustomResourceDefinition"),
  );
  expect(await t.get(CUSTOM_RESOURCE_DEFINITIONS, name)).toBeUndefined();
});

conforms(
  "91ce76",
  "a webhook that cannot be trusted refuses all if it fails closed, and nothing if open",
  async (t) => {
    const untrusted = async (failurePolicy) => {
      const rest = { name: `${failurePolicy.toLowerCase()}.proa.test`, failurePolicy, ...labelled(failurePolicy) };
      const { clientConfig, ...webhook } = await hook(t, "judge", [NEW_CONFIG_MAPS], rest);
      return { ...webhook, clientConfig: { service: clientConfig.service } };
    };
    await register(t, VALIDATING, ["Fail", "Ignore"].map(untrusted));
    await expect(createMap(t, { verdict: "good" }, { labels: { case: "Fail" } })).rejects.toMatchObject({
      code: 500,
      reason: "InternalError",
      message: expect.stringMatching(/failed calling webhook "fail.proa.test".*certificate/),
    });
    expect(await createMap(t, BAD, { labels: { case: "Ignore" } })).toEqual(BAD);
  },
);

conforms(
  "5f1fad",
  "a slow webhook is waited for as long as it asks, and its failure policy then decides",
  async (t) => {
    const cases = {
      strict: { timeoutSeconds: 1, failurePolicy: "Fail" },
      lenient: { timeoutSeconds: 1, failurePolicy: "Ignore" },
      patient: { timeoutSeconds: 10, failurePolicy: "Fail" },
      unset: { timeoutSeconds: undefined, failurePolicy: "Fail" },
    };
    const hooks = Object.entries(cases).map(([name, rest]) =>
      hook(t, "slow", [NEW_CONFIG_MAPS], { name: `${name}.proa.test`, ...labelled(name), ...rest }),
    );
    const { webhooks } = await t.get(VALIDATING, await register(t, VALIDATING, hooks));
    expect(webhooks[3].timeoutSeconds).toBe(10);
    const create = (name) => createMap(t, { name }, { labels: { case: name } });
    await Promise.all([
      expect(create("strict")).rejects.toThrow(/failed calling webhook "strict.proa.test".*\/slow\?timeout=1s/),
      ...["lenient", "patient", "unset"].map((name) => expect(create(name)).resolves.toEqual({ name })),
    ]);
  },
);

conforms("103c0f", "a validating webhook's rules follow an update and a patch", async (t) => {
  const name = await register(t, VALIDATING, [hook(t, "judge", [NEW_CONFIG_MAPS])]);
  await expect(createMap(t, BAD)).rejects.toThrow(IS_BAD);
  await t.update(VALIDATING, name, ({ webhooks }) => Object.assign(webhooks[0].rules[0], { operations: ["UPDATE"] }));
  expect(await t.eventually(() => createMap(t, BAD))).toEqual(BAD);
  const body = [{ op: "replace", path: "/webhooks/0/rules/0/operations", value: ["CREATE"] }];
  await t.client.patch(VALIDATING, { name }, { type: "json", body });
  await t.eventually(() => expect(createMap(t, BAD)).rejects.toThrow(IS_BAD));
});

conforms("4fa83e", "validating configurations are listed by label, and stop refusing when deleted by it", async (t) => {
  const labels = { [OWNER_LABEL]: t.namespace };
  const labelSelector = `${OWNER_LABEL}=${t.namespace}`;
  const one = (letter) => register(t, VALIDATING, [hook(t, "judge", [NEW_CONFIG_MAPS])], { name: letter, labels });
  const names = await Promise.all([..."abcdefghij"].map(one));
  expect(namesOf(await t.list(VALIDATING, labelSelector))).toEqual(names);
  await expect(createMap(t, BAD)).rejects.toThrow(IS_BAD);
  await t.client.deleteCollection(VALIDATING, { labelSelector });
  expect(await t.list(VALIDATING, labelSelector)).toEqual([]);
  expect(await t.eventually(() => createMap(t, BAD))).toEqual(BAD);
});
