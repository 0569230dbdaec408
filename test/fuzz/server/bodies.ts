import { encodeProtobuf } from "../../../internal/api/codec/protobuf.ts";
import { apiVersionOf } from "../../../internal/api/object.ts";
import { RESOURCE_FACTS } from "../../../internal/api/schema.ts";
import { objectFrom } from "../../differential/support/generated-cases.ts";
import type { Seeds } from "../../differential/support/seeds.ts";
import type { Target } from "../engine/fuzz.ts";
import { BYTES } from "../engine/text.ts";
import { TREE, YAML_TEXT } from "../engine/tree.ts";
import type { Caller } from "./caller.ts";

// Once stored, these would have the server call an address, or judge the other kinds' requests.
const NEVER_STORED = /Webhook|APIService|AdmissionPolicy|CustomResourceDefinition|ResourceQuota|LimitRange/;
const MERGE_TYPES = ["merge-patch+json", "strategic-merge-patch+json"];

/** Every way to write one kind. What is mutated goes as a dry run, so that no case depends on another. */
export async function* targetsOfKind(caller: Caller, seeds: Seeds): AsyncGenerator<Target> {
  const { resource } = seeds;
  const { group, version, plural, kind, namespaced } = resource;
  const root = `${group === "" ? "/api" : "/apis"}/${apiVersionOf(resource)}`;
  const path = `${root}${namespaced ? "/namespaces/default" : ""}/${plural}`;
  const write = (method: string, to: string, type: string, query = "") => {
    const headers = { "content-type": `application/${type}` };
    return (body) => {
      const text = type.endsWith("json") ? JSON.stringify(body) : body;
      return caller.call(method, `${to}?dryRun=All${query}`, { body: text, headers });
    };
  };
  const objects = await accepted(
    Object.keys(seeds.objects).map((name) => objectFrom(seeds, name, "default")),
    write("POST", path, "json"),
  );
  const target = (name, mutator, samples, run, share = 0.01) => {
    return { name: `${kind} ${version}: ${name}`, mutator, seeds: samples, run, share };
  };
  yield target("create", TREE, objects, write("POST", path, "json"), 0.04);
  yield target(
    "create in protobuf",
    BYTES,
    objects.map(encodeProtobuf),
    write("POST", path, "vnd.kubernetes.protobuf"),
  );

  const facts = RESOURCE_FACTS.find((it) => it.plural === plural && it.group === group && it.version === version);
  if (!facts.verbs.includes("update") || NEVER_STORED.test(kind)) return;
  const [largest] = objects.toSorted((a, b) => JSON.stringify(b).length - JSON.stringify(a).length);
  const stored = JSON.parse(await caller.call("POST", path, { body: largest }));
  const own = `${path}/${stored.metadata.name}`;
  const current = { ...stored, metadata: { ...stored.metadata, managedFields: undefined, resourceVersion: undefined } };
  const update = write("PUT", own, "json");
  // Some kinds need a resourceVersion, and the server itself changes others.
  yield target("update", TREE, (await accepted([current, stored], update)).slice(0, 1), update);
  yield target("apply", YAML_TEXT, [current], write("PATCH", own, "apply-patch+yaml", "&fieldManager=a&force=true"));
  for (const type of MERGE_TYPES) yield target(type, TREE, [current], write("PATCH", own, type), 0.005);
  if (facts.subresources.some(({ name }) => name === "status")) {
    const run = write("PATCH", `${own}/status`, "merge-patch+json");
    yield target(
      "status",
      TREE,
      (await accepted([{ status: largest.status ?? {} }, { status: {} }], run)).slice(0, 1),
      run,
    );
  }
  await caller.call("DELETE", own);
}

// Some seeds need other objects first.
async function accepted(candidates: object[], send: (body: object) => Promise<unknown>): Promise<object[]> {
  const outcomes = await Promise.allSettled(candidates.map(send));
  const taken = candidates.filter((_, index) => outcomes[index].status === "fulfilled");
  if (taken.length === 0) throw outcomes[0].reason;
  return taken;
}
