import { relative } from "node:path";
import { groupResourceOf } from "../../../api/object.ts";
import { type AppliedObject, addonNameOf } from "./addon.ts";
import { MANIFEST_ENDING } from "./folder.ts";
import type { ManifestObject } from "./parse.ts";

export type Identity = Pick<AppliedObject, "group" | "kind" | "namespace" | "name">;

export function idOf({ group, kind, namespace = "", name }: Identity): string {
  return JSON.stringify([group, kind, namespace, name]);
}

// What a pod or a chart reads as it starts, and would do without or fail on if it came later.
const PREREQUISITES =
  "ResourceQuota LimitRange ServiceAccount Secret ConfigMap ClusterRole Role ClusterRoleBinding RoleBinding PriorityClass RuntimeClass StorageClass IngressClass Service HelmChartConfig".split(
    " ",
  );
// Once these exist, requests fail until the pods behind them run.
const INTERCEPTORS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"];

/** Objects are applied by rank, and within a rank in the order of files and lines. */
export function rankOf({ group, kind }: ManifestObject): number {
  if (kind === "Namespace" || kind === "CustomResourceDefinition") return 0;
  // Nobody may bind a role that is not there yet, so the list's own order counts.
  if (PREREQUISITES.includes(kind)) return 1 + PREREQUISITES.indexOf(kind) / PREREQUISITES.length;
  if (INTERCEPTORS.includes(kind)) return 3;
  const isBuiltIn = !group.includes(".") || group.endsWith(".k8s.io");
  return isBuiltIn ? 2 : 4;
}

/** What the files that are in the folder have a claim to. */
export interface Claims {
  /** Each file's objects, and for one that cannot be read, those that it last had. */
  objects: Identity[];
  /** The same as they exist in the cluster. */
  applied: AppliedObject[];
  brokenTexts: string[];
  /** A file that is still being written may come to have any object. */
  areIncomplete: boolean;
}

/** Of the objects that a file no longer has: those to delete, latest first, and those to keep on its record. */
export function planPruning(
  dropped: readonly AppliedObject[],
  claims: Claims,
): { remove: AppliedObject[]; hold: AppliedObject[] } {
  const isClaimed = matcherOf(claims.objects);
  const appliedIds = new Set(claims.applied.map(idOf));
  const isNeeded = (object: AppliedObject): boolean =>
    claims.areIncomplete ||
    isClaimed(object) ||
    // It may have moved to a file that cannot be read yet.
    claims.brokenTexts.some((text) => text.includes(object.name) && text.includes(object.kind)) ||
    // Deleting these would take the folder's other objects with them.
    (object.kind === "Namespace" && claims.applied.some(({ namespace }) => namespace === object.name)) ||
    (object.kind === "CustomResourceDefinition" && claims.applied.some((it) => groupResourceOf(it) === object.name));
  const unadopted = dropped.filter((object) => !appliedIds.has(idOf(object)));
  const hold = unadopted.filter(isNeeded);
  return { hold, remove: unadopted.filter((object) => !hold.includes(object)).reverse() };
}

/** Whether an object of the cluster is among those of a file, which cannot know if their kind has namespaces. */
export function matcherOf(written: readonly Identity[]): (object: AppliedObject) => boolean {
  const ids = new Set(written.flatMap((object) => [idOf(object), idOf({ ...object, namespace: "" })]));
  return (object) => ids.has(idOf(object));
}

/** Whether `--disable NAME` means this file: by its name without the ending, its Addon's name, or a folder above it. */
export function isNamedBy(name: string, directory: string, path: string): boolean {
  const within = relative(directory, path);
  const stem = within.replace(MANIFEST_ENDING, "");
  return within.startsWith(`${name}/`) || `/${stem}`.endsWith(`/${name}`) || addonNameOf(path) === name;
}
