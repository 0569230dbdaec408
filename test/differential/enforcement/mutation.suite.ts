import { test } from "vitest";
import { CONFIG_MAPS, LIMIT_RANGES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { containers, dryCreate, make, until } from "../access/setup.ts";
import { requestsIn } from "./requests.ts";
import * as setup from "./setup.ts";

const { attempt, installWebhooks, MUTATING, NEW_CONFIG_MAPS, newConfigMap, pathsCalled, webhookOf } = setup;
const add = (path, value) => ({ op: "add", path, value });
const remove = (path) => ({ op: "remove", path });
const owner = { apiVersion: "v1", kind: "Pod", name: "a", uid: "1" };
const REFUSED = { message: /^Internal error occurred|is invalid|does not match|^$/ };

const OF_CONFIG_MAPS = {
  "adds a label": [add("/metadata/labels", { "a.b/c": "d" })],
  "removes a field that the client set": [remove("/data/a")],
  "moves and copies": [
    { op: "copy", from: "/data/a", path: "/data/b" },
    { op: "move", from: "/data/a", path: "/data/c" },
  ],
  "tests and fails": [{ op: "test", path: "/data/a", value: "other" }],
  "adds an unknown field": [add("/unknown", { a: 1 })],
  "adds a key that objects inherit": [add("/data/__proto__", "x"), add("/data/constructor", "y")],
  "gives a field the wrong type": [add("/data/b", 1)],
  "makes it invalid": [add("/data/a b", "1")],
  renames: [add("/metadata/name", "renamed")],
  "moves it to another namespace": [add("/metadata/namespace", "default")],
  "takes its namespace away": [remove("/metadata/namespace")],
  "takes its metadata away": [remove("/metadata")],
  "sets its uid": [add("/metadata/uid", "mine")],
  "adds a finalizer": [add("/metadata/finalizers", ["proa.test/held"])],
  "repeats an owner": [add("/metadata/ownerReferences", [owner, owner])],
  "clears the managers": [add("/metadata/managedFields", [])],
  "garbles the managers": [add("/metadata/managedFields", [{ manager: "x", operation: "Other" }])],
  "renames a manager": [add("/metadata/managedFields/0/manager", "another")],
};

const OF_OTHERS = {
  "create a pod": [add("/spec/containers/-", { name: "sidecar", image: "sidecar:1" })],
  "patch a status": [add("/status/reason", "Patched"), add("/spec/activeDeadlineSeconds", 5)],
  exec: [add("/container", "other"), add("/command/0", "audited"), add("/stderr", true)],
  proxy: [add("/path", "/else where")],
  bind: [add("/target/name", "other")],
  "delete a pod": [add("/metadata/labels", {})],
  "create a deployment": [remove("/spec/strategy"), add("/spec/replicas", 4)],
  scale: [add("/spec/replicas", 7)],
  "create an autoscaler in v2": [add("/spec/targetCPUUtilizationPercentage", 33)],
  "create an event": [add("/note", "patched")],
  "create a gadget": [remove("/spec/size"), add("/spec/unknown", 1), add("/spec/replicas", 5)],
  "patch a gadget in v2": [add("/spec/size", 8)],
  "scale a gadget": [add("/spec/replicas", 6)],
  "create a namespace": [add("/metadata/labels", { only: "this" })],
};

export function mutationSuite(pair) {
  test("a patch has the same effect on a creation, an update and an apply", () =>
    pair.agree(async (api) => {
      const { entry } = await webhookOf(api);
      await using _webhooks = await installWebhooks(api, MUTATING, [entry("m", [rule("*", "v1", "configmaps")])]);
      await make(api, CONFIG_MAPS, "kept", { data: { a: "0" } });
      const kept = `${api.path(CONFIG_MAPS, "kept")}?dryRun=All&fieldManager=me`;
      const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "kept" }, data: { a: "1" } };
      const requests = {
        create: newConfigMap(api),
        update: ["PUT", kept, body],
        apply: ["PATCH", `${kept}&force=true`, body, "apply"],
      };
      for (const [label, patch] of Object.entries(OF_CONFIG_MAPS)) {
        for (const [verb, request] of Object.entries(requests)) {
          const options = { ...REFUSED, behaviours: { m: { patch } }, ownWarnings: true };
          await attempt(api, `${verb}: ${label}`, request, options);
        }
      }
    }));

  test("and on subresources, equivalent versions and custom kinds", () =>
    pair.agree(async (api) => {
      await setup.defineGadgets(api);
      const versions = ["apps/v1", "autoscaling/v1", "events.k8s.io/v1", "proa.test/v1"];
      const rules = [rule("*", "v1", "pods/* namespaces"), ...versions.map((it) => rule("*", it, "*/*"))];
      const { entry } = await webhookOf(api);
      await using _webhooks = await installWebhooks(api, MUTATING, [entry("m", rules), entry("next", rules)]);
      const shown = (calls) => calls.at(-1).review.request.object;
      const requests = Object.fromEntries(requestsIn(api.namespace));
      for (const [label, patch] of Object.entries(OF_OTHERS)) {
        const quietBody = ["exec", "proxy", "bind"].includes(label);
        await attempt(api, label, requests[label], { ...REFUSED, quietBody, shown, behaviours: { m: { patch } } });
      }
    }));

  test("configurations go by name, and webhooks that ask for it are called again", () =>
    pair.agree(async (api) => {
      const { entry } = await webhookOf(api);
      const again = (name, more?) => entry(name, NEW_CONFIG_MAPS, { reinvocationPolicy: "IfNeeded", ...more });
      const marked = { objectSelector: { matchLabels: { marked: "yes" } } };
      await using _later = await installWebhooks(api, MUTATING, [again("c"), again("late", marked)], "2");
      await using _first = await installWebhooks(
        api,
        MUTATING,
        [again("early", marked), again("a"), entry("b", NEW_CONFIG_MAPS)],
        "1",
      );
      const behaviours = {
        "leaves it": {},
        "sets a key": { patch: [add("/data/key", "set")] },
        "adds each time": { patch: [add("/metadata/finalizers/-", "proa.test/more")] },
      };
      const [method, path, { metadata, data }] = newConfigMap(api, { any: "label" });
      const request = [method, path, { metadata: { ...metadata, finalizers: ["proa.test/first"] }, data }];
      const tryWith = (label, all) => attempt(api, label, request, { behaviours: all, shown: pathsCalled });
      const choices = Object.entries(behaviours);
      for (const [ofA, a] of choices) {
        for (const [ofB, b] of choices) {
          for (const [ofC, c] of choices) await tryWith(`a ${ofA}, b ${ofB}, c ${ofC}`, { a, b, c });
        }
      }
      await tryWith("b labels it for others", { b: { patch: [add("/metadata/labels/marked", "yes")] } });
      await tryWith("b denies", { a: behaviours["sets a key"], b: { response: { allowed: false } } });
    }));

  test("the built-in plugins see what a webhook added, and validation sees the result", () =>
    pair.agree(async (api) => {
      await make(api, LIMIT_RANGES, "limits", { spec: { limits: [{ type: "Container", default: { cpu: "1" } }] } });
      await until(
        () => dryCreate(api.quiet, PODS, { spec: { containers } }),
        ({ json }) => json.spec?.containers[0].resources.limits,
      );
      const { entry } = await webhookOf(api);
      const pods = [rule("CREATE", "v1", "pods")];
      const entries = [entry("inject", pods), entry("look", pods, { reinvocationPolicy: "IfNeeded" })];
      await using _mutating = await installWebhooks(api, MUTATING, entries);
      await using _validating = await installWebhooks(api, setup.VALIDATING, [entry("judge", pods)]);
      const shown = (calls) => calls.map(({ path, review }) => [path, review.request.object.spec.containers]);
      for (const [label, patch] of Object.entries({
        "a container": OF_OTHERS["create a pod"],
        "an init container": [add("/spec/initContainers", [{ name: "init", image: "init" }])],
        "an account that is absent": [add("/spec/serviceAccountName", "absent")],
        "no tolerations": [remove("/spec/tolerations")],
        "a label": [add("/metadata/labels", { a: "b" })],
      })) {
        const request = ["POST", `${api.path(PODS)}?dryRun=All`, { metadata: { name: "web" }, spec: { containers } }];
        await attempt(api, label, request, { behaviours: { inject: { patch } }, shown });
      }
    }));
}
