import { expect, test } from "vitest";
import { ExactInteger } from "../../../internal/api/json.ts";
import { anything, embedded, integer, listOf, mapOf, objectOf, text, versionOf } from "../extensions/definitions.ts";
import { AS_TABLE } from "../support/api.ts";
import { warningsOf } from "../support/outcome.ts";
import type { Pair } from "../support/pair.ts";
import { openWatch } from "../support/watch.ts";
import { define, until, WORDED, withSpec } from "./setup.ts";

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const plain = objectOf({ a: text, b: { ...integer, default: 1 }, list: listOf(text), inner: embedded() });
const counts = objectOf({ replicas: { "x-kubernetes-int-or-string": true }, selector: anything, note: text });
const scale = {
  specReplicasPath: ".spec.replicas",
  statusReplicasPath: ".status.replicas",
  labelSelectorPath: ".status.selector",
};
const scaled = (subresources) => ({
  versions: [versionOf("v1", objectOf({ spec: counts, status: counts, other: text }), { subresources })],
});

function jsonAlone(outcome) {
  if (outcome.code !== 200 || typeof outcome.body === "string") outcome.body = undefined;
}

export function writeCases(pair: Pair) {
  test.for(["Namespaced", "Cluster"])("every verb, in the scope %s", (scope) =>
    pair.agree(async (api) => {
      const { at, thing, group } = await define(api, { scope, names: { listKind: "Many" }, ...withSpec(plain) });
      await api.get(at());
      const created = (await api.post(at(), thing("a", { spec: { a: "x" } }))).json;
      await api.post(at(), thing("a"), WORDED);
      await api.post(at(), thing("", { metadata: { generateName: "z-" } }));
      await api.post(at(), thing("b", { metadata: { labels: { l: "1" }, finalizers: ["a/b"] } }));
      for (const path of [at("a"), at("c"), at("a/status"), at("a/scale"), at("a/other"), at("a", "v2")])
        await api.get(path);
      for (const query of [
        "",
        "labelSelector=l",
        "fieldSelector=metadata.name=a",
        "fieldSelector=spec.a=x",
        "limit=1",
      ]) {
        await api.get(`${at()}?${query}`);
      }
      for (const path of ["things", "things/a", `namespaces/${api.namespace}/things`, "others"]) {
        await api.get(`/apis/${group}/v1/${path}`);
      }
      await api.put(at("a"), thing("a", { spec: { a: "unconditional" } }));
      await api.put(at("a"), created);
      await api.put(at("a"), { ...created, spec: { a: "y" } });
      await api.put(at("a"), { ...created, spec: { a: "stale" } });
      await api.put(at("c"), thing("c"));
      await api.patch(at("a"), "merge", { metadata: { labels: { l: "2" } } });
      await api.patch(at("a"), "merge", { spec: { b: null, list: [] } });
      await api.patch(at("a"), "json", [{ op: "add", path: "/spec/list/0", value: "i" }]);
      await api.patch(at("a"), "json", [{ op: "remove", path: "/spec/absent" }]);
      await api.patch(at("a"), "strategic", { spec: { a: "z" } });
      await api.patch(at("a"), "merge", { metadata: { name: "other" } });
      await api.patch(`${at("a")}?dryRun=All`, "merge", { spec: { a: "dry" } });
      await api.delete(at("a"), { preconditions: { uid: "other" } });
      await api.delete(at("a"));
      await api.delete(at("b"));
      await api.patch(at("b"), "merge", { metadata: { finalizers: ["a/b", "a/c"] } });
      await api.patch(at("b"), "merge", { metadata: { finalizers: null } });
      await api.get(at("b"));
      await api.delete(at());
      await api.get(at());
    }),
  );

  test("bodies that are not quite the kind", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, withSpec(plain));
      const metadata = [
        ...[{ name: "A" }, { name: "a/b" }, { name: "" }, { name: 1 }, { namespace: "other" }, { generation: 5 }],
        ...[
          { labels: { "a b": "c" } },
          { labels: { a: 1 } },
          { labels: {} },
          { annotations: { a: null } },
          { unknown: 1 },
        ],
        ...[{ finalizers: ["bare"] }, { finalizers: ["orphan"] }, { finalizers: ["a b"] }, { ownerReferences: [{}] }],
        ...[{ uid: "mine" }, { creationTimestamp: null }, { deletionTimestamp: "2001-02-03T04:05:06Z" }],
      ];
      const bodies = [
        ...metadata.map((it) => thing("a", { metadata: it })),
        ...["kind", "apiVersion", "metadata"].flatMap((key) =>
          [undefined, null, "", 1].map((it) => ({ ...thing("a"), [key]: it })),
        ),
        ...[{ kind: "Other" }, { apiVersion: "v1" }, { spec: null }, { spec: {} }, { spec: [] }].map((it) =>
          thing("a", it),
        ),
        ...["", "null", "[]", "{", '"a"'],
      ];
      for (const body of bodies) await api.post(`${at()}?dryRun=All`, body);
      const yaml = `apiVersion: ${thing("a").apiVersion}\nkind: Thing\nmetadata: {name: a}\nspec: {a: "no", b: 010}\n`;
      await api.post(at(), yaml, { headers: { "content-type": "application/yaml" } });
      await api.post(at(), yaml, { headers: { "content-type": "text/plain" } });
    }));

  test("unknown and repeated fields", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, withSpec(plain));
      await api.quiet.post(at(), thing("b"));
      const inner = { apiVersion: "v1", kind: "Pod", metadata: { name: "a", odd: 1 }, kept: 1 };
      const odd = { odd: 1, metadata: { odd: 1 }, spec: { z: 1, odd: { deep: 1 }, inner } };
      const repeated = JSON.stringify(thing("a", { spec: { a: "1" } })).replace('"a":"1"', '"a":"0","a":"1"');
      const note = (answer) => api.note("warnings", warningsOf(answer).sort());
      for (const level of ["Ignore", "Warn", "Strict"]) {
        const query = `?dryRun=All&fieldValidation=${level}`;
        note(await api.post(at() + query, thing("a", odd)));
        note(await api.post(at() + query, repeated));
        note(await api.patch(at("b") + query, "merge", odd));
        note(await api.patch(at("b") + query, "json", [{ op: "add", path: "/odd", value: 1 }]));
        await api.patch(`${at("b")}${query}&fieldManager=a`, "apply", thing("b", odd));
      }
    }));

  test("keys and numbers that JavaScript treats specially", () =>
    pair.agree(async (api) => {
      const shaped = {
        type: "object",
        properties: JSON.parse('{"__proto__":{"type":"string","default":"d"},"constructor":{"type":"integer"}}'),
      };
      const { at, thing } = await define(api, withSpec(objectOf({ free: anything, map: mapOf(integer), shaped })));
      const large = new ExactInteger(2n ** 63n - 1n);
      const keys = (value) =>
        Object.fromEntries(["__proto__", "constructor", "toString", "10", "9", "<é😀>"].map((key) => [key, value]));
      const specs = [
        { free: keys({ polluted: true }), map: keys(large), shaped: {} },
        { free: [large, new ExactInteger(-(2n ** 63n)), 1.5, 1e21, 1e-7, 0.1], shaped: { constructor: large } },
        { free: keys(null), map: keys(1), shaped: keys("a") },
        { map: keys(new ExactInteger(2n ** 53n + 1n)) },
      ];
      for (const [index, spec] of specs.entries()) {
        await api.post(at(), thing(`a${index}`, { spec }));
        await api.patch(`${at("applied")}?fieldManager=a`, "apply", thing("applied", { spec }));
        await api.patch(at("a0"), "merge", { spec });
        api.note("digits", (await api.get(at("a0"))).text.match(/-?\d{16,}/g)?.sort());
      }
      api.note("pollution", {}.polluted ?? "none");
    }));

  test("forms of an answer", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, withSpec(plain));
      await api.quiet.post(at(), thing("a"));
      const as = (kind, type = "application/json") => `${type};as=${kind};v=v1;g=meta.k8s.io`;
      const accepts = [
        PROTOBUF,
        `${PROTOBUF}, application/json`,
        "application/yaml",
        "text/html",
        as("Table"),
        as("Table", PROTOBUF),
      ];
      for (const kind of ["PartialObjectMetadata", "PartialObjectMetadataList"])
        accepts.push(as(kind), as(kind, PROTOBUF));
      for (const accept of accepts) {
        for (const path of [at(), at("a")]) {
          const { status, headers } = await api.get(path, { headers: { accept }, label: accept, mask: jsonAlone });
          if (status === 200) api.note(accept, headers["content-type"]);
        }
      }
    }));

  test.for([{}, { status: {} }])("status, with the subresources %j", (subresources) =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, scaled(subresources));
      await api.post(at(), thing("a", { spec: { note: "a" }, status: { note: "a" } }));
      const changes = [
        { status: { note: "b" } },
        { spec: { note: "c" }, status: { note: "c" }, other: "c", metadata: { labels: { a: "c" } } },
        { status: { unknown: 1 } },
        { status: null },
      ];
      for (const path of [at("a/status"), at("a")]) {
        for (const change of changes) await api.patch(path, "merge", change);
        await api.patch(path, "merge", { spec: { note: 1 }, status: { note: 1 } });
        const applied = thing("a", {
          spec: { replicas: 1 },
          status: { replicas: 2 },
          metadata: { labels: { b: "c" } },
        });
        await api.patch(`${path}?fieldManager=applier`, "apply", applied);
        await api.put(path, { ...(await api.quiet.get(at("a"))).json, status: { note: "put" } });
        await api.put(path, thing("a"));
        await api.delete(`${path}?dryRun=All`);
      }
    }),
  );

  test("scale", () =>
    pair.agree(async (api) => {
      const { at, thing } = await define(api, scaled({ status: {}, scale }));
      for (const replicas of [-1, "a", 2 ** 31, 0])
        await api.post(`${at()}?dryRun=All`, thing("a", { spec: { replicas } }));
      await api.post(at(), thing("a", { other: "" }));
      await api.get(at("a/scale"));
      await api.patch(at("a/scale"), "merge", {});
      for (const replicas of [2, 0, -1, null, 3]) {
        await api.patch(at("a/scale"), "merge", { spec: { replicas } });
        await api.get(at("a"));
      }
      for (const status of [{ replicas: -1 }, { selector: 1 }, { replicas: 1, selector: "a=b" }]) {
        await api.patch(at("a/status"), "merge", { status });
      }
      const shown = (await api.get(at("a/scale"))).json;
      await api.get(at("a/scale"), { headers: AS_TABLE });
      await api.put(at("a/scale"), { ...shown, spec: { replicas: 4 }, status: { replicas: 9 } });
      await api.put(at("a/scale"), { ...shown, spec: { replicas: 5 } });
      const bare = { apiVersion: "autoscaling/v1", kind: "Scale", metadata: { name: "a" } };
      await api.put(at("a/scale"), { ...bare, spec: { replicas: 6 } });
      await api.patch(at("a/scale"), "strategic", { spec: { replicas: 7 } });
      await api.patch(`${at("a")}?fieldManager=b&force=true`, "apply", thing("a", { spec: { replicas: 7 } }));
      for (const query of ["fieldManager=a", "fieldManager=a&force=true"]) {
        await api.patch(`${at("a/scale")}?${query}&dryRun=All`, "apply", { ...bare, spec: { replicas: 8 } });
      }
      await api.patch(`${at("a")}?fieldManager=b`, "apply", thing("a", { spec: { replicas: 9 } }));
      await api.get(at("a"));
      await api.get(at("b/scale"));
    }));

  test("a new default shows on stored objects, even an empty one", () =>
    pair.agree(async (api) => {
      const { at, thing, definitionPath } = await define(api, withSpec(objectOf({ list: listOf(text) })));
      await api.post(at(), thing("a", { spec: {} }));
      await api.patch(definitionPath, "merge", { spec: withSpec(objectOf({ list: listOf(text, { default: [] }) })) });
      await until(async () => expect((await api.quiet.get(at("a"))).json.spec).toEqual({ list: [] }));
      await api.patch(at("a"), "merge", { metadata: { labels: { a: "b" } } });
    }));

  test("a watch follows a selection, and ends when the definition changes", () =>
    pair.agree(async (api) => {
      const selectable = withSpec(plain, { selectableFields: [{ jsonPath: ".spec.a" }] });
      const { at, thing, redefine } = await define(api, selectable);
      const from = (await api.quiet.post(at(), thing("first"))).json.metadata.resourceVersion;
      for (const query of ["", "&fieldSelector=spec.a=x", "&labelSelector=l"]) {
        using watch = await openWatch(api, `${at()}?watch=1&resourceVersion=${from}${query}`);
        if (query === "") {
          await api.quiet.post(at(), thing("a", { spec: { a: "x" } }));
          await api.quiet.patch(at("a"), "merge", { spec: { a: "y" }, metadata: { labels: { l: "1" } } });
          await api.quiet.delete(at("a"));
        }
        api.note(query, await watch.until(({ type }) => type === "DELETED"));
      }
      using watch = await openWatch(api, `${at()}?watch=1&resourceVersion=0&fieldSelector=metadata.name=first`);
      api.note("first", await watch.next());
      await redefine(withSpec(objectOf({ c: { ...text, default: "new" } }, { default: {} })));
      api.note(
        "rest",
        (await watch.until()).filter(({ type }) => type !== "ERROR"),
      );
      await api.get(at("first"));
    }));
}
