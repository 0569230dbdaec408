import { createHash } from "node:crypto";
import { apiVersionOf } from "../../../internal/api/object.ts";
import { RESOURCE_FACTS, structForResource } from "../../../internal/api/schema.ts";
import { fullRun } from "../../support/full-run.ts";
import { type Api, AS_TABLE } from "./api.ts";
import { describeMutation, dotted, type Mutation, mutated, mutationsOf } from "./mutations.ts";
import type { Seeds } from "./seeds.ts";

export const WRONG_TYPE = "wrong type: ";

/** The share of the cases that is run. The seed decides which. */
const SHARE = Number(process.env.PROA_TEST_SHARE ?? (fullRun ? 1 : 0.25));
const SEED = process.env.PROA_TEST_SEED ?? "1";
const SAMPLED_SHARE = 0.05;
const WRONG_TYPE_SHARE_ON_UPDATE = 0.05;
/** Its rules are the same for all kinds but for these fields; ConfigMap's cases cover the rest. */
const OWN_METADATA = /^metadata(?:$|\.(?:name|generateName|namespace|generation|finalizers|labels|annotations)$)/;

/** Creates each seed, changed in every way; then creates it as it is, and updates it and its status in every way. */
export async function runGeneratedCases(api: Api, seeds: Seeds, share = SHARE): Promise<void> {
  const { resource, mask } = seeds;
  const { verbs, subresources } = RESOURCE_FACTS.find(
    ({ plural, group, version }) =>
      plural === resource.plural && group === resource.group && version === resource.version,
  );
  await seeds.prepare?.(api.quiet);
  const seen = new Set<string>();
  for (const [name, seed] of Object.entries(seeds.objects)) {
    const object = objectFrom(seeds, name, api.namespace);
    const mutations = [...mutationsOf(structForResource(resource), { metadata: {}, ...seed }, seen)];
    const tryEach = async (method: string, path: string, base: object, isWanted: (mutation: Mutation) => boolean) => {
      for (const mutation of mutations.filter(isWanted)) {
        const label = `${mutation.isWrongType ? WRONG_TYPE : ""}${name}: ${describeMutation(mutation)}`;
        if (drawn(`${method} ${label}`) >= share * shareOf(seeds, mutation, method)) continue;
        await api.call(method, `${path}?dryRun=All`, { body: mutated(base, mutation), label, mask });
      }
    };
    const options = { label: name, mask };
    const isStatus = ({ path }: Mutation) => path[0] === "status";
    await tryEach("POST", api.path(resource), object, (it) => !isStatus(it) || it.path.length === 1);
    const created = await api.post(api.path(resource), object, options);
    if (created.status !== 201) throw new Error(`the seed ${name} is refused: ${created.text}`);
    if (!verbs.includes("update")) continue;

    const path = api.path(resource, object.metadata.name);
    await seeds.settle?.(api.quiet, path);
    const stored = (await api.get(path, options)).json;
    await api.get(path, { ...options, headers: AS_TABLE });
    const hasStatus = subresources.some((subresource) => subresource.name === "status");
    await tryEach("PUT", path, stored, (it) => !isStatus(it) || !hasStatus || it.path.length === 1);
    if (hasStatus) {
      const withStatus = { ...stored, status: object.status ?? stored.status };
      const isOutline = (it: Mutation) => it.path.length <= 2 && !it.isWrongType;
      await tryEach("PUT", `${path}/status`, withStatus, (it) => isStatus(it) || isOutline(it));
      const updated = await api.put(`${path}/status`, withStatus, options);
      if (updated.status !== 200) throw new Error(`the status of the seed ${name} is refused: ${updated.text}`);
      await tryEach("PUT", `${path}/status`, updated.json, isStatus);
      await api.get(path, { ...options, headers: AS_TABLE });
    }
    const latest = (await api.quiet.get(path)).json;
    await api.put(path, mutated(latest, { path: ["metadata", "labels", "updated"], value: "yes" }), options);
    await api.patch(`${path}?fieldManager=applier&force=true&dryRun=All`, "apply", object, options);
    await api.delete(path, undefined, options);
  }
}

export function objectFrom({ resource, objects }: Seeds, name: string, namespace: string) {
  const seed = JSON.parse(JSON.stringify(objects[name]).replaceAll("$NAMESPACE", namespace));
  const metadata = { name: `${name.toLowerCase()}-${resource.version}`, ...seed.metadata };
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, ...seed, metadata };
}

function shareOf({ resource, sampled = [], unstable = [] }: Seeds, mutation: Mutation, method: string): number {
  const path = dotted(mutation.path, "[]");
  const isIn = (prefix: string) => path === prefix || path.startsWith(`${prefix}.`) || path.startsWith(`${prefix}[`);
  if (unstable.some(isIn)) return 0;
  const isCommonMetadata = isIn("metadata") && !OWN_METADATA.test(path) && resource.kind !== "ConfigMap";
  if (isCommonMetadata || sampled.some(isIn)) return SAMPLED_SHARE;
  return mutation.isWrongType && method !== "POST" ? WRONG_TYPE_SHARE_ON_UPDATE : 1;
}

/** A number in [0, 1) that depends on the case and the seed alone, so that both servers get the same cases. */
function drawn(label: string): number {
  return createHash("sha1").update(`${SEED} ${label}`).digest().readUInt32BE() / 2 ** 32;
}
