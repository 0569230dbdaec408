import { describe, test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, NAMESPACES, SECRETS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();
const named = (name, metadata = {}) => ({ metadata: { name, ...metadata }, data: { n: "1" } });
const HOLD = { finalizers: ["example.com/hold"] };
const WHOLE = { message: /.*/ };
const deployment = (name) => ({
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: "web" } },
    template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image: "web:1" }] } },
  },
});

describe("create and update", () => {
  test("the refusals that clients read", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      const { json } = await api.post(path, named("a"));
      await api.post(path, named("a"), WHOLE);
      await api.get(`${path}/absent`, WHOLE);
      await api.get(api.path(DEPLOYMENTS, "absent"), WHOLE);
      await api.put(`${path}/absent`, named("absent"), WHOLE);
      await api.patch(`${path}/absent`, "merge", {}, WHOLE);
      await api.delete(`${path}/absent`, undefined, WHOLE);
      await api.put(`${path}/a`, { ...json, data: { n: "2" } });
      await api.put(`${path}/a`, { ...json, data: { n: "3" } }, WHOLE);
      await api.patch(`${path}/a`, "merge", { metadata: { resourceVersion: json.metadata.resourceVersion } }, WHOLE);
      await api.post("/api/v1/namespaces/absent/configmaps", named("a"), WHOLE);
      await api.post(path, named("A"), { message: /^ConfigMap "A" is invalid: metadata.name: Invalid value: "A"/ });
    }));

  test("the body must fit the URL", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(path, named("a"));
      const misfits = [
        named("b"),
        named("a", { namespace: "other" }),
        named("a", { uid: "00000000-0000-0000-0000-000000000000" }),
        named("a", { resourceVersion: "x" }),
        named("a", { resourceVersion: "0" }),
        { ...named("a"), kind: "Secret" },
        { ...named("a"), kind: "Other" },
        { ...named("a"), kind: "ConfigMap", apiVersion: "v2" },
        { ...named("a"), kind: "ConfigMap", apiVersion: "apps/v1" },
        { ...named("a"), kind: "ConfigMap" },
        { ...named("a"), apiVersion: "v1" },
        { ...named("a"), kind: 1 },
        {},
      ];
      for (const body of [...misfits, "", "null", "[]", "1", '"a"', "{", '{"metadata":{"name":"a"}} x']) {
        await api.put(`${path}/a?dryRun=All`, body);
        await api.post(`${path}?dryRun=All`, body);
      }
      await api.post(path, named("c", { resourceVersion: "5" }));
      await api.post(api.path(NAMESPACES), { metadata: { name: `${api.namespace}-b`, namespace: "other" } });
    }));

  test("a write that changes nothing makes no revision", () =>
    pair.agree(async (api) => {
      const path = api.path(DEPLOYMENTS, "web");
      const applied = { apiVersion: "apps/v1", kind: "Deployment", ...deployment("web") };
      const { json } = await api.patch(`${path}?fieldManager=one`, "apply", applied);
      const answers = [
        await api.put(path, json),
        await api.put(`${path}/status`, json),
        await api.put(path, { ...json, status: { replicas: 5 } }),
        await api.patch(path, "merge", {}),
        await api.patch(path, "strategic", { spec: { replicas: 1 } }),
        await api.patch(path, "json", []),
        await api.patch(`${path}/scale`, "merge", { spec: { replicas: 1 } }),
        await api.patch(`${path}?fieldManager=one`, "apply", applied),
      ];
      api.note(
        "same",
        answers.map((answer) => answer.json.metadata.resourceVersion === json.metadata.resourceVersion),
      );
    }));

  test("generateName", () =>
    pair.agree(async (api) => {
      for (const generateName of ["a-", "a", "x".repeat(70), "x".repeat(300), "A-", "a.", "-", "a/"]) {
        const mask = ({ body }) => {
          body.name &&= body.name.length;
        };
        await api.post(api.path(CONFIG_MAPS), { metadata: { generateName } }, { mask });
        await api.post(api.path(CONFIG_MAPS), { metadata: { generateName, name: `own-${generateName.length}` } });
      }
    }));

  test("a dry run stores nothing and reserves nothing", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(`${path}?dryRun=All`, named("dry"));
      await api.post(path, named("a", HOLD));
      await api.post(path, named("b"));
      await api.post(`${path}?dryRun=All`, named("a"));
      await api.put(`${path}/a?dryRun=All`, { ...named("a"), data: { n: "2" } });
      await api.patch(`${path}/a?dryRun=All`, "merge", { data: { n: "3" } });
      for (const name of ["a", "b"]) {
        await api.delete(`${path}/${name}?dryRun=All`);
        await api.delete(`${path}/${name}`, { dryRun: ["All"], propagationPolicy: "Foreground" });
      }
      await api.delete(`${path}?dryRun=All`);
      await api.get(path);
      const service = { metadata: { name: "web" }, spec: { clusterIP: "10.43.0.77", ports: [{ port: 80 }] } };
      await api.post(`${api.path(SERVICES)}?dryRun=All`, service);
      await api.post(api.path(SERVICES), service);
    }));

  test("options that make no sense", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(path, named("a"));
      const queries = `dryRun=Some dryRun= dryRun=All&dryRun=All dryRun=All&dryRun=x fieldValidation=Other fieldValidation=
        fieldManager=${"x".repeat(129)} fieldManager=a%00b fieldManager=%C3%A9 force=true force=false timeout=5s timeout=x other=1`;
      for (const [index, query] of queries.split(/\s+/).entries()) {
        await api.post(`${path}?${query}`, named(`b${index}`));
        await api.put(`${path}/a?${query}`, named("a"));
        await api.patch(`${path}/a?${query}`, "merge", {});
      }
    }));

  test("fieldValidation finds unknown and repeated fields", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(path, named("a"));
      const bodies = {
        "application/json":
          '{"metadata":{"name":"NAME","Labels":{},"other":1},"data":{"a":"1","a":"2"},"extra":{"b":1}}',
        "application/yaml": "metadata:\n  name: NAME\n  other: 1\ndata: {a: '1'}\nextra: 1\n",
      };
      for (const [type, body] of Object.entries(bodies)) {
        for (const level of ["", "Ignore", "Warn", "Strict"]) {
          const query = `?dryRun=All&fieldValidation=${level}`;
          const options = { headers: { "content-type": type }, message: /strict decoding error: / };
          const created = await api.post(path + query, body.replace("NAME", "b"), options);
          api.note("complaints", `${created.headers.warning} ${created.json.message}`.match(/\w+ field \S+"/g));
          await api.put(`${path}/a${query}`, body.replace("NAME", "a"), options);
          for (const patch of type.endsWith("json") ? ["merge", "strategic"] : []) {
            await api.patch(`${path}/a${query}`, patch, body.replace("NAME", "a"));
          }
        }
      }
    }));
});

describe("deletion", () => {
  test("finalizers hold an object until the last is gone", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS, "a");
      await api.post(api.path(CONFIG_MAPS), named("a", { finalizers: ["example.com/one", "example.com/two"] }));
      await api.delete(path);
      await api.delete(path, { gracePeriodSeconds: 0 });
      await api.post(api.path(CONFIG_MAPS), named("a"), WHOLE);
      const change = (metadata) => api.patch(path, "merge", { metadata });
      await change({ finalizers: ["example.com/one", "example.com/three"] });
      await change({ deletionTimestamp: null });
      await change({ deletionGracePeriodSeconds: 5 });
      await change({ finalizers: ["example.com/one"] });
      await change({ finalizers: null, labels: { last: "write" } });
      await api.get(path);
    }));

  test("every policy, on an object with every finalizer", () =>
    pair.agree(async (api) => {
      const policies = ["Orphan", "Foreground", "Background", "Other", ""].map((it) => ({ propagationPolicy: it }));
      const legacy = [{ orphanDependents: true }, { orphanDependents: false }];
      const both = { orphanDependents: true, propagationPolicy: "Orphan" };
      let count = 0;
      for (const finalizers of [[], ["orphan"], ["foregroundDeletion"], ["example.com/hold"]]) {
        for (const options of [{}, ...policies, ...legacy, both, { gracePeriodSeconds: 30 }]) {
          const object = deployment(`web-${count++}`);
          await api.quiet.post(api.path(DEPLOYMENTS), { ...object, metadata: { ...object.metadata, finalizers } });
          const path = api.path(DEPLOYMENTS, object.metadata.name);
          await api.delete(path, options);
          await api.delete(`${path}?propagationPolicy=Background`);
          await api.get(path);
        }
      }
    }));

  test("preconditions, and options that make no sense", () =>
    pair.agree(async (api) => {
      const path = api.path(SECRETS, "a");
      const { metadata } = (await api.post(api.path(SECRETS), { metadata: { name: "a" } })).json;
      const dry = (options) =>
        api.delete(path, { ...options, dryRun: ["All"] }, { label: Object.keys(options).join() });
      for (const uid of ["other", ""]) await dry({ preconditions: { uid } });
      for (const resourceVersion of ["1", "", "x"]) await dry({ preconditions: { resourceVersion } });
      await dry({ kind: "Secret", apiVersion: "v1" });
      await dry({ kind: "DeleteOptions", apiVersion: "meta.k8s.io/v1" });
      await dry({ kind: "DeleteOptions", apiVersion: "apps/v1" });
      await dry({ gracePeriodSeconds: "x" });
      await dry({ ignoreStoreReadErrorWithClusterBreakingPotential: true });
      await api.delete(path, { dryRun: ["Some"] });
      await api.delete(path, "{");
      await api.delete(path, "{}", { headers: { "content-type": "text/plain" } });
      await api.delete(`${path}?gracePeriodSeconds=x`);
      await api.delete(path, { preconditions: { uid: metadata.uid, resourceVersion: metadata.resourceVersion } });
    }));

  test("a collection", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      for (const name of ["a", "b", "c", "d", "e"]) {
        await api.post(path, named(name, { labels: { name }, ...(name === "b" && HOLD) }));
      }
      const queries = ["labelSelector=(", "labelSelector=name=none", "labelSelector=name in (a,b)"];
      for (const query of [...queries, "fieldSelector=metadata.name=c", "limit=2", "propagationPolicy=Orphan"]) {
        await api.delete(`${path}?${encodeURI(query)}`);
        await api.get(path);
      }
      await api.delete("/api/v1/configmaps");
      await api.delete(api.path(NAMESPACES));
    }));
});
