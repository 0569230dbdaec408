import { isRecord } from "../../../internal/api/json.ts";
import type { Resource } from "../../../internal/api/object.ts";
import { type Api, AS_TABLE, type CallOptions } from "./api.ts";

/** Helpers for scripts that try many variants of one object. */

/** Objects are merged, and all else is replaced. */
export function merged(base, ...changes) {
  return changes.reduce(mergedPair, base);
}

function mergedPair(base, change) {
  if (!isRecord(base) || !isRecord(change)) return change;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(change).map(([key, it]) => [key, mergedPair(base[key], it)])),
  };
}

/** Every combination: `{ a: [1, 2], b: [3] }` gives `{ a: 1, b: 3 }` and `{ a: 2, b: 3 }`. */
export function crossed(choices: Record<string, unknown[]>) {
  return Object.entries(choices).reduce(
    (all, [key, values]) =>
      all.flatMap((rest) => values.map((value) => (value === undefined ? rest : { ...rest, [key]: value }))),
    [{}],
  );
}

export const inSpec = (spec) => ({ spec });
export const inStatus = (status) => ({ status });
export const annotated = (annotations) => ({ metadata: { annotations } });

/** Creates the object, and resolves with its path. */
export async function create(api: Api, resource: Resource, name: string, object: object): Promise<string> {
  const { status, text } = await api.post(api.path(resource), merged({ metadata: { name } }, object));
  if (status !== 201) throw new Error(`${name} is refused: ${text}`);
  return api.path(resource, name);
}

/** Creates `base` with each change in turn, as a dry run. */
export async function tryCreates(api: Api, resource: Resource, base: object, changes: object[], options?: CallOptions) {
  for (const change of changes) {
    const body = merged({ metadata: { name: "tried" } }, base, change);
    await api.post(`${api.path(resource)}?dryRun=All`, body, { label: JSON.stringify(change), ...options });
  }
}

/** Sends each as a dry run: a list as a JSON patch, and an object as a strategic merge patch. */
export async function tryPatches(api: Api, path: string, patches: object[], options?: CallOptions) {
  for (const patch of patches)
    await api.patch(`${path}?dryRun=All`, Array.isArray(patch) ? "json" : "strategic", patch, options);
}

export const replacing = (path: string, value: unknown) => [{ op: "add", path, value }];

/** Gives the object each status in turn, and compares its row in a table. */
export async function showStatuses(api: Api, path: string, statuses: object[]) {
  for (const status of statuses) {
    await api.patch(`${path}/status`, "json", replacing("/status", status));
    await showTable(api, path, JSON.stringify(status));
  }
}

export function showTable(api: Api, path: string, label?: string) {
  return api.get(`${path}?includeObject=None`, { headers: AS_TABLE, label });
}

/** Compares the names that each field selector finds, or its refusal. */
export async function trySelectors(api: Api, resource: Resource, selectors: string[]) {
  const mask = ({ body }) => {
    if (body.items) body.items = body.items.map(({ metadata }) => metadata.name);
  };
  for (const selector of selectors)
    await api.get(`${api.path(resource)}?fieldSelector=${encodeURIComponent(selector)}`, { mask });
}
