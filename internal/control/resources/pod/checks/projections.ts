import { type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { between, type Check, each, fields, ifSet, present, when } from "../../validation/combinators.ts";
import { lateRule } from "../../validation/late-rules.ts";
import { checkProjectedPath } from "../../validation/paths.ts";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api.ts";

/** The volumes whose files the kubelet writes from the API's own data. */

const fileMode: Check<number | undefined> = (path, mode = 0) =>
  when(mode < 0 || mode > 0o777, invalid(path, mode, "must be a mode from 0 to 0777 in octal, or 511 in decimal"));
const filePath = ifSet<string>(present, checkProjectedPath);
const items = each(fields<core.KeyToPath>({ key: present, path: filePath, mode: fileMode }));

export const checkSecretVolume = fields<core.SecretVolumeSource>({ secretName: present, defaultMode: fileMode, items });

export const checkConfigMapVolume = fields<core.ConfigMapVolumeSource>({ name: present, defaultMode: fileMode, items });

// Upstream reports each item under the path of the whole source.
export const checkDownwardApiVolume = ifSet<core.DownwardAPIVolumeSource>(
  fields({ defaultMode: fileMode }),
  (path, { items: files = [] }) => files.flatMap((file) => checkDownwardApiFile(path, file)),
);

export const checkProjectedVolume = ifSet<core.ProjectedVolumeSource>(
  fields({ defaultMode: fileMode, sources: each(checkProjection) }),
  (path, { sources }) =>
    (sources ?? []).flatMap(({ serviceAccountToken: token }) => {
      if (token === undefined) return [];
      if (!token.path) return [required(`${path}.path`, "a token needs the path of its file")];
      return lateRule("token path", checkProjectedPath(`${path}.path`, token.path));
    }),
  checkDistinctPaths,
);

function checkDownwardApiFile(path: string, file: core.DownwardAPIVolumeFile): FieldError[] {
  const { fieldRef, resourceFieldRef } = file;
  return [
    ...filePath(`${path}.path`, file.path),
    ...(fieldRef ? checkFieldRef(`${path}.fieldRef`, fieldRef, "file") : []),
    ...(resourceFieldRef && !fieldRef
      ? checkResourceFieldRef(`${path}.resourceFieldRef`, resourceFieldRef, "file")
      : []),
    ...when(fieldRef && resourceFieldRef, invalid(path, file.path, "set fieldRef or resourceFieldRef, not both")),
    ...when(!fieldRef && !resourceFieldRef, required(path, "each item needs fieldRef or resourceFieldRef")),
    ...fileMode(`${path}.mode`, file.mode),
  ];
}

const checkProjectionParts = fields<core.VolumeProjection>({
  secret: fields({ name: present, items }),
  configMap: fields({ name: present, items }),
  downwardAPI: checkDownwardApiVolume,
  serviceAccountToken: fields({ expirationSeconds: between(600, 2 ** 32) }),
});

function checkProjection(path: string, projection: core.VolumeProjection): FieldError[] {
  const count = Object.values(projection).filter((source) => source !== undefined).length;
  return [
    ...checkProjectionParts(path, projection),
    ...when(count > 1, forbidden(path, "may hold only one source: make each an item of its own")),
  ];
}

function checkDistinctPaths(path: string, { sources }: core.ProjectedVolumeSource): FieldError[] {
  const seen = new Set<string>();
  return (sources ?? []).flatMap(filesOf).flatMap((file) => {
    const isTaken = file !== "" && seen.has(file);
    seen.add(file);
    return when(isTaken, invalid(path, file, "two sources write to this path"));
  });
}

/** The paths that a source's `items` name. */
export function filesOf({
  secret,
  configMap,
  downwardAPI,
}: Pick<core.VolumeProjection, "secret" | "configMap" | "downwardAPI">): string[] {
  return [secret, configMap, downwardAPI].flatMap((source) => source?.items?.map(({ path }) => path) ?? []);
}
