import { expect, test } from "vitest";
import { decodeProtobuf } from "../../internal/api/codec/protobuf.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { CONTROLLER_REVISIONS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, LIMIT_RANGES, RESOURCE_QUOTAS } from "../../internal/api/generated/core-v1.ts";
import { EVENTS } from "../../internal/api/generated/events-v1.ts";
import { usePair } from "./support/pair.ts";

// Where JavaScript differs from Go. docs/architecture.md names the tests for the rest.
const pair = usePair();
const YAML = { headers: { "content-type": "application/yaml" } };
const PROTOBUF = "application/vnd.kubernetes.protobuf";

test("integers above 2^53 survive every codec and every patch", () =>
  pair.agree(async (api) => {
    const path = api.path(CONTROLLER_REVISIONS);
    const big = "9007199254740993";
    await api.post(path, `{"metadata":{"name":"json"},"revision":${big},"data":{"n":9223372036854775807}}`);
    await api.post(path, `metadata: {name: yaml}\nrevision: ${big}\ndata: {m: -${big}}`, YAML);
    const { bytes } = await api.quiet.get(`${path}/json`, { headers: { accept: PROTOBUF } });
    expect(`${decodeProtobuf(bytes).revision}`).toBe(big);
    await api.put(`${path}/json`, bytes, { headers: { "content-type": PROTOBUF }, label: "protobuf" });
    await api.patch(`${path}/json`, "json", `[{"op":"replace","path":"/revision","value":9007199254740995}]`);
    await api.patch(`${path}/json`, "merge", '{"revision":9007199254740997}');
    await api.patch(`${path}/json`, "strategic", '{"revision":9007199254740999}');
    const applied = `{"apiVersion":"apps/v1","kind":"ControllerRevision","revision":${big}}`;
    await api.patch(`${path}/json?fieldManager=a&force=true`, "apply", applied);
    for (const accept of ["application/json", "application/yaml"]) {
      const { text } = await api.quiet.get(path, { headers: { accept } });
      expect(text.match(/-?\d{16,}/g).sort()).toEqual([`-${big}`, big, big, "9223372036854775807"]);
    }
    for (const number of ["9223372036854775808", "1e3", "1.0", "1.5"]) {
      await api.post(`${path}?dryRun=All`, `{"metadata":{"name":"a"},"revision":${number},"data":{}}`);
    }
  }));

test("quantities are exact", () =>
  pair.agree(async (api) => {
    const texts = `0.1 0.3 1e3 1E3 1.5Gi 0.5Ki 1000m 1024Mi 9007199254740993 9223372036854775807 9223372036854775808 8Ei 9Ei 1e30 1n
      0.1n 1e-20 +1 .5 5. 1k 1K 1ki 0x10 1_000 1e 1m1 Infinity NaN ١ 100000000000000000000m 12345678.9012345678 00012`;
    for (const text of [...texts.split(/\s+/), " 1", "", 0.1, 1e21]) {
      await api.post(`${api.path(RESOURCE_QUOTAS)}?dryRun=All`, {
        metadata: { name: "a" },
        spec: { hard: { cpu: text } },
      });
    }
    const limit = { type: "Pod", min: { memory: "9007199254740993" }, max: { memory: "9007199254740992" } };
    await api.post(api.path(LIMIT_RANGES), { metadata: { name: "a" }, spec: { limits: [limit] } });
  }));

test("__proto__ and constructor are ordinary keys", () =>
  pair.agree(async (api) => {
    const path = api.path(CONFIG_MAPS);
    const data = '{"__proto__":"a","constructor":"b","toString":"c"}';
    await api.post(path, `{"metadata":{"name":"a","labels":{"constructor":"x"}},"data":${data}}`);
    await api.post(path, `{"metadata":{"name":"b","labels":{"__proto__":"x"}}}`);
    await api.post(path, "metadata: {name: c}\ndata: {__proto__: a, constructor: b}", YAML);
    await api.post(path, '{"metadata":{"name":"d"},"__proto__":{"data":{"a":"b"}},"constructor":1}');
    for (const type of ["merge", "strategic"]) {
      await api.patch(`${path}/a`, type, `{"data":{"__proto__":"${type}","constructor":null}}`);
    }
    await api.patch(`${path}/a`, "json", '[{"op":"move","from":"/data/__proto__","path":"/data/valueOf"}]');
    await api.patch(`${path}/a`, "json", '[{"op":"remove","path":"/data/constructor"}]');
    await api.patch(
      `${path}/a?fieldManager=b&force=1`,
      "apply",
      `{"apiVersion":"v1","kind":"ConfigMap","data":${data}}`,
    );
    for (const selector of ["constructor", "!constructor", "toString"])
      await api.get(`${path}?labelSelector=${selector}`);
    const free = '{"metadata":{"name":"a"},"data":{"__proto__":{"polluted":true},"constructor":{"prototype":1}}}';
    await api.post(api.path(CONTROLLER_REVISIONS), free);
    await api.get(api.path(CONTROLLER_REVISIONS, "a"));
  }));

test("lengths count bytes, never UTF-16 units", () =>
  pair.agree(async (api) => {
    const dry = (resource, object) =>
      api.post(`${api.path(resource)}?dryRun=All`, { ...object, metadata: { name: "a", ...object.metadata } });
    const event = { eventTime: "2001-02-03T04:05:06.000007Z", type: "Normal", action: "a", reason: "a" };
    const reporter = { reportingController: "a", reportingInstance: "a", regarding: { namespace: api.namespace } };
    for (const extra of ["", "é"]) {
      await dry(CONFIG_MAPS, { data: { a: "😀".repeat(2 ** 18) + extra } });
      await dry(CONFIG_MAPS, { metadata: { annotations: { abcd: "😀".repeat(2 ** 16 - 1) + extra } } });
      await dry(EVENTS, { ...event, ...reporter, note: "😀".repeat(256) + extra });
      await api.post(`${api.path(CONFIG_MAPS)}?dryRun=All&fieldManager=${encodeURI("😀".repeat(32) + extra)}`, {
        metadata: { name: "a" },
      });
    }
    await api.post(api.path(CONFIG_MAPS), '{"metadata":{"name":"half"},"data":{"a":"\\ud83d x \\u0000"}}');
  }));

test("keys sort by bytes", () =>
  pair.agree(async (api) => {
    const roles = `/apis/rbac.authorization.k8s.io/v1/namespaces/${api.namespace}/roles`;
    for (const name of ["😀", "\uffee", "a", "Z", "10", "9", "é"]) await api.post(roles, { metadata: { name } });
    await api.get(roles);
    let next = "";
    do next = (await api.get(`${roles}?limit=2&continue=${next}`)).json.metadata.continue;
    while (next);
  }));

test("users' patterns are RE2, and run in linear time", () =>
  pair.agree(async (api) => {
    const post = (pattern, text) => {
      const openAPIV3Schema = { type: "object", properties: { a: { type: "string", pattern, default: text } } };
      const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
      const spec = { group: "example.com", scope: "Cluster", names: { plural: "things", kind: "Thing" }, versions };
      const body = { metadata: { name: "things.example.com" }, spec };
      return api.post(`${api.path(CUSTOM_RESOURCE_DEFINITIONS)}?dryRun=All`, body, { label: pattern });
    };
    // A matcher that backtracks would never answer this one.
    expect((await post("^(a+)+$", `${"a".repeat(5000)}!`)).status).toBe(422);
    for (const pattern of ["(?i)^A$", "^[[:alpha:]]$", "^\\pL$", "(?=a)", "(a)\\1"]) await post(pattern, "a");
  }));

test("YAML is read as version 1.1", () =>
  pair.agree(async (api) => {
    const scalars =
      "yes No y ON off ~ null 0644 0o644 089 0x1F 1_000 1e3 1:30 .5 +1 2001-02-03 0b11 1.0 '0644' <<".split(" ");
    const post = (text) => api.post(`${api.path(CONTROLLER_REVISIONS)}?dryRun=All`, text, YAML);
    for (const scalar of scalars) await post(`metadata: {name: a}\ndata:\n  value: ${scalar}\n`);
    await post(
      "metadata: {name: a}\ndata:\n  base: &base {a: 1, b: 2}\n  merged: {<<: *base, b: 3}\n  1: a\n  yes: b\n",
    );
    await post("\uFEFF# a comment\r\n---\r\nmetadata:\r\n  name: a\r\ndata:\r\n  text: |\r\n    one\r\n    two\r\n");
    await post("metadata: {name: a}\ndata: {a: !!binary aGk=, b: !!str 1}\n");
    for (const broken of ["data: *none", "data: &a [*a]", "data: {a: .inf}", "data:\n\ta: 1", "data: {[a]: b}"]) {
      await post(`metadata: {name: a}\n${broken}\n`);
    }
  }));
