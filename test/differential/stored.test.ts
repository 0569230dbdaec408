import { expect, test } from "vitest";
import { decodeMessage, encodeInEnvelope, openEnvelope } from "../../internal/api/codec/protobuf.ts";
import { apiVersionOf } from "../../internal/api/object.ts";
import { RESOURCE_FACTS, structForKind, structForResource } from "../../internal/api/schema.ts";
import { define } from "./custom/setup.ts";
import { anything, objectOf, versionOf } from "./extensions/definitions.ts";
import { objectFrom } from "./support/generated-cases.ts";
import { usePair } from "./support/pair.ts";
import { ALL_SEEDS } from "./support/seeds.ts";
import type { Server } from "./support/servers.ts";

// By default upstream does not encrypt. test/e2e/security has it read proa's encrypted Secrets.
const pair = usePair({}, { proaFlags: ["--secrets-encryption=false"] });
const isStored = ({ resource }) =>
  RESOURCE_FACTS.some(({ kind, verbs }) => kind === resource.kind && verbs.includes("watch"));

test.for(ALL_SEEDS.filter(isStored).map((seeds) => [seeds.resource.kind, apiVersionOf(seeds.resource), seeds]))(
  "%s %s is stored under upstream's key, in upstream's encoding",
  ([, , seeds]) =>
    pair.agree(async (api) => {
      await seeds.prepare?.(api.quiet);
      for (const name of Object.keys(seeds.objects)) {
        const object = objectFrom(seeds, name, api.namespace);
        const path = api.path(seeds.resource, object.metadata.name);
        await api.post(api.path(seeds.resource), object, { label: name, mask: seeds.mask });
        await seeds.settle?.(api.quiet, path);
        const { metadata } = (await api.quiet.get(path)).json;
        const { key, value } = await writtenAt(api.server, metadata.resourceVersion);
        const { body, again } = decoded(value, seeds.resource);
        const outcome = { code: 200, warnings: [], body };
        seeds.mask?.(outcome);
        expect(again.equals(value)).toBe(true);
        api.note(name, { key, object: outcome.body });
        await api.quiet.delete(path);
      }
    }),
);

test.for(["Namespaced", "Cluster"])("a custom object in the scope %s is too, in the storage version", (scope) =>
  pair.agree(async (api) => {
    const versions = ["v1", "v2"].map((name) => versionOf(name, objectOf({ spec: anything })));
    const { at, thing } = await define(api, { scope, versions });
    const { metadata } = (await api.post(at(undefined, "v2"), thing("a", { spec: { z: "<é>", a: [1.5, null] } }, "v2")))
      .json;
    const { key, value } = await writtenAt(api.server, metadata.resourceVersion);
    api.note(key, { key, text: value.toString() });
  }),
);

/** The two differ in their UIDs and times. But equal objects, each of which gives its own bytes again, are equal bytes. */
function decoded(value: Buffer, resource) {
  if (value[0] === 0x7b) return { body: { ...JSON.parse(value), keys: `${value}`.match(/"\w+":/g) }, again: value };
  const { message, ...typeMeta } = openEnvelope(value);
  const struct = structForKind(typeMeta.apiVersion, typeMeta.kind) ?? structForResource(resource);
  const body = decodeMessage(struct, message, typeMeta);
  return { body, again: encodeInEnvelope(struct, body, typeMeta) };
}

const READ_SQLITE = `
  const database = new (require("node:sqlite").DatabaseSync)("/var/lib/proa/server/db/state.db", { readOnly: true });
  const row = database.prepare("SELECT key, value FROM history WHERE revision = ?").get(Number(process.argv[1]));
  console.log(JSON.stringify([row.key, row.value].map((bytes) => Buffer.from(bytes).toString("base64"))));`;

async function writtenAt({ name, cluster }: Server, revision: string) {
  const [key, value] = await (name === "proa" ? fromSqlite : fromEtcd)(cluster.host, revision);
  return { key: atob(key), value: Buffer.from(value, "base64") };
}

async function fromSqlite(host, revision) {
  return JSON.parse((await host.run(process.execPath, ["-e", READ_SQLITE, revision])).stdout);
}

async function fromEtcd(host, revision) {
  const range = { key: btoa("/registry/"), range_end: btoa("/registry0"), revision, min_mod_revision: revision };
  const url = `http://127.0.0.1:${await host.forward(2379)}/v3/kv/range`;
  const { kvs } = await (await fetch(url, { method: "POST", body: JSON.stringify(range) })).json();
  return [kvs[0].key, kvs[0].value];
}
