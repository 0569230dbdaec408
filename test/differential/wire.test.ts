import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { decodeProtobuf, encodeProtobuf } from "../../internal/api/codec/protobuf.ts";
import { CONFIG_MAPS, PODS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { apiVersionOf } from "../../internal/api/object.ts";
import { RESOURCE_FACTS } from "../../internal/api/schema.ts";
import { usePair } from "./support/pair.ts";

const pair = usePair();
const PROTOBUF = "application/vnd.kubernetes.protobuf";
const YAML = "application/yaml";
const rootOf = (facts) => `${facts.group === "" ? "/api" : "/apis"}/${apiVersionOf(facts)}`;
const ROOTS = [...new Set(RESOURCE_FACTS.map(rootOf))];
const codeAlone = (outcome) => {
  outcome.body = undefined;
};

describe("discovery", () => {
  test("lists exactly upstream's groups, resources and verbs", () =>
    pair.agree(async (api) => {
      await api.get("/api");
      const { groups } = (await api.get("/apis")).json;
      await api.get("/api/v1");
      for (const { name, versions } of groups) {
        await api.get(`/apis/${name}`);
        for (const { groupVersion } of versions) await api.get(`/apis/${groupVersion}`);
      }
      for (const path of ["/apis/", "/api/v1/", "/apis/apps/", "/apis/apps/v1/"]) await api.get(path);
    }));

  test("in the aggregated form too, with an ETag", () =>
    pair.agree(async (api) => {
      const accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
      for (const path of ["/api", "/apis"]) {
        const { headers } = await api.get(path, { headers: { accept } });
        api.note("type", headers["content-type"]);
        await api.get(path, { headers: { accept, "if-none-match": headers.etag } });
        await api.get(path, { headers: { accept: accept.replace("v2", "v2beta1") } });
      }
    }));

  test("a new cluster holds upstream's own objects", () =>
    pair.agree(async (api) => {
      const listed = RESOURCE_FACTS.filter(({ verbs, plural }) => verbs.includes("watch") && plural !== "events");
      for (const facts of listed) {
        const { items } = (await api.quiet.get(`${rootOf(facts)}/${facts.plural}`)).json;
        const names = items.map(({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join("/"));
        api.note(
          facts.plural,
          names.filter((name) => !name.startsWith("case-")),
        );
      }
    }));
});

describe("OpenAPI", () => {
  const SERVED = new Set(RESOURCE_FACTS.map(apiVersionOf));

  /** Without prose, and without the versions that upstream knows but does not serve. */
  function essenceOf(key, value) {
    if (key === "description" && typeof value === "string") return undefined;
    if (Array.isArray(value?.allOf) && Object.keys(value).length === 1) return value.allOf[0];
    if (key !== "x-kubernetes-group-version-kind" || !Array.isArray(value) || value.length === 1) return value;
    return value
      .map(apiVersionOf)
      .filter((it) => SERVED.has(it))
      .sort();
  }

  async function read(api, path) {
    return JSON.parse((await api.quiet.get(path)).text, essenceOf);
  }

  /** A parameter means the same on a path, on each of its operations, and by reference. */
  function noteOperations(api, { paths, parameters: shared = {} }) {
    const resolved = (parameter) => shared[parameter.$ref?.replace("#/parameters/", "")] ?? parameter;
    const all = {};
    for (const [path, { parameters: common = [], ...operations }] of Object.entries(paths)) {
      if (!path.startsWith("/api")) continue;
      for (const [method, { parameters = [], ...operation }] of Object.entries(operations)) {
        const named = [...common, ...parameters].map(resolved).map((it) => [`${it.in} ${it.name}`, it]);
        all[`${method} ${path}`] = { ...operation, parameters: Object.fromEntries(named) };
      }
    }
    api.note("operations", all);
  }

  test("version 2 has the same definitions and operations", () =>
    pair.agree(async (api) => {
      const document = await read(api, "/openapi/v2");
      const { "io.k8s.apimachinery.pkg.version.Info": _, ...definitions } = document.definitions;
      api.note("definitions", definitions);
      noteOperations(api, document);
    }));

  test("version 3 has the same schemas and operations in each group", () =>
    pair.agree(async (api) => {
      const index = (await api.quiet.get("/openapi/v3")).json.paths;
      for (const root of ROOTS) {
        const document = await read(api, index[root.slice(1)].serverRelativeURL);
        api.note(root, document.components.schemas);
        noteOperations(api, document);
      }
    }));

  test("version 2 comes as protobuf, and both can be cached", () =>
    pair.agree(async (api) => {
      const accepts = ["application/com.github.proto-openapi.spec.v2@v1.0+protobuf", "application/json", "text/plain"];
      for (const [path, accept] of [...accepts.map((it) => ["/openapi/v2", it]), ["/openapi/v3/api/v1", "*/*"]]) {
        const { status, headers } = await api.quiet.get(path, { headers: { accept } });
        const again = await api.quiet.get(path, { headers: { accept, "if-none-match": headers.etag ?? "none" } });
        api.note(`${path} ${accept}`, [status, status === 200 && headers["content-type"], again.status]);
      }
    }));
});

describe("formats", () => {
  const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { on: "yes", n: "0644" } };
  const readers = { [PROTOBUF]: decodeProtobuf, [YAML]: (bytes) => load(`${bytes}`), "application/json": JSON.parse };

  test("each can be written, and each read", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      const bodies = { [PROTOBUF]: encodeProtobuf(configMap), [YAML]: "metadata: {name: a}\ndata: {a: b}" };
      for (const [type, body] of Object.entries(bodies)) {
        await api.post(path, body, { headers: { "content-type": type }, label: type });
        for (const [accept, read] of Object.entries(readers)) {
          for (const target of [path, `${path}/a`, `${path}/absent`]) {
            const { headers, bytes } = await api.quiet.get(target, { headers: { accept } });
            api.note(`${accept} ${target}`, [headers["content-type"], read(bytes)]);
          }
        }
        await api.delete(`${path}/a`);
      }
    }));

  test("an answer that is not stored has metadata to show, but no table", () =>
    pair.agree(async (api) => {
      const [table, metadata] = ["Table", "PartialObjectMetadata"].map(
        (as) => `application/json;as=${as};v=v1;g=meta.k8s.io`,
      );
      const questions = [
        ["/apis/authentication.k8s.io/v1/selfsubjectreviews", {}],
        ["/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", { spec: { resourceAttributes: {} } }],
        [api.path(SERVICE_ACCOUNTS, "default/token"), { spec: {} }],
        [api.path(PODS, "absent/eviction"), { metadata: { name: "absent" } }],
      ];
      for (const [path, body] of questions) {
        for (const accept of [table, `${table},application/json`, metadata]) {
          const { status, json } = await api.quiet.post(path, body, { headers: { accept } });
          api.note(`${accept} ${path.split("/").at(-1)}`, [status, json.kind]);
        }
      }
    }));

  test("negotiation", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(path, configMap);
      const accepts = `*/* application/* text/plain text/html,*/*;q=0.1 application/cbor application/cbor,application/json
        application/yaml;q=0.5,application/json ${PROTOBUF},application/json application/json;stream=watch ;;; application/json;q=x
        ${PROTOBUF};as=Table;v=v1;g=meta.k8s.io ${PROTOBUF};as=Table;v=v1;g=meta.k8s.io,application/json application/json;pretty=1`;
      for (const accept of accepts.split(/\s+/)) {
        const { status, headers } = await api.quiet.get(`${path}/a`, { headers: { accept } });
        api.note(accept, [status, headers["content-type"]]);
      }
      const types = [
        "",
        "text/plain",
        "application/json; charset=utf-8",
        "APPLICATION/JSON",
        PROTOBUF,
        "application/cbor",
      ];
      for (const type of types) {
        const options = { headers: { "content-type": type }, label: type };
        await api.put(`${path}/a`, configMap, options);
        await api.call("PATCH", `${path}/a`, { body: {}, ...options });
      }
      for (const query of ["", "?pretty=true", "?pretty=false"]) {
        api.note(query, (await api.quiet.get(`${path}/absent${query}`)).text);
      }
    }));

  test("protobuf that is cut short or of another kind", () =>
    pair.agree(async (api) => {
      const whole = encodeProtobuf(configMap);
      const cuts = [0, 3, 4, 10, 30, whole.length - 9].map((length) => whole.subarray(0, length));
      for (const [index, body] of [...cuts, encodeProtobuf({ ...configMap, kind: "Secret", data: {} })].entries()) {
        await api.post(api.path(CONFIG_MAPS), body, { headers: { "content-type": PROTOBUF }, label: `${index}` });
      }
    }));
});

describe("paths", () => {
  test("those that lead nowhere, and methods that do not fit", () =>
    pair.agree(async (api) => {
      const path = api.path(CONFIG_MAPS);
      await api.post(path, { metadata: { name: "a" } });
      const paths = `/other /api/v2 /apis/other /apis/apps/v2 /apis/apps/v1/other /api/v1/configmaps/a ${path}/a/status ${path}/a/b/c
        /api/v1/namespaces/${api.namespace}/nodes ${path}/ ${path}/a/ ${path}/a%2Fb ${path}/%25 ${path}/%zz ${path}/A ${path}/%00 ${path}/..
        /api/v1/namespaces/absent/configmaps /api/v1/namespaces/Not_Valid/configmaps /apis/batch/v1beta1/cronjobs /api/v1/constructor
        ${api.path(PODS, "absent/status")} ${api.path(PODS, "absent/binding")} ${api.path(PODS, "absent/__proto__")}`;
      for (const target of paths.split(/\s+/)) await api.get(target, { mask: codeAlone });
      for (const target of [path, `${path}/a`, "/api/v1/configmaps", "/apis", "/api/v1", "/version", "/readyz"]) {
        for (const method of ["HEAD", "OPTIONS", "POST", "PUT", "PATCH"]) {
          await api.call(method, target, { mask: codeAlone });
        }
      }
    }));

  test("health, version and metrics", () =>
    pair.agree(async (api) => {
      for (const root of ["/healthz", "/livez", "/readyz"]) {
        for (const rest of ["", "/ping", "/etcd", "?exclude=etcd"]) await api.get(root + rest);
        await api.get(`${root}/other`, { mask: codeAlone });
        const lines = (await api.quiet.get(`${root}?verbose&exclude=etcd`)).text.trimEnd().split("\n");
        api.note(root, [lines[0], lines.filter((line) => line.includes("etcd ")), lines.at(-1)]);
      }
      const { major, minor, gitVersion, ...rest } = (await api.quiet.get("/version")).json;
      api.note("version", [major, minor, gitVersion.split("+")[0], Object.keys(rest), rest.platform]);
      const { text } = await api.quiet.get("/metrics");
      expect(text).toMatch(/^apiserver_request_total\{.*resource="namespaces".*verb="POST".*\} \d+$/m);
      expect(text).toMatch(/^apiserver_request_duration_seconds_bucket\{/m);
    }));
});
