import { CONFIG_MAPS, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import { container } from "../support/containers.ts";

/** The two kinds whose keys become files: how to store some, and how a volume or a projection names them. */
export const CONFIG_MAP = {
  resource: CONFIG_MAPS,
  dataOf: (texts) => texts,
  plain: (name, rest = {}) => ({ configMap: { name, ...rest } }),
  projected: (name, { defaultMode, ...rest } = {}) => projection([{ configMap: { name, ...rest } }], defaultMode),
};
export const SECRET = {
  resource: SECRETS,
  dataOf: (texts) => Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, btoa(text)])),
  plain: (secretName, rest = {}) => ({ secret: { secretName, ...rest } }),
  projected: (name, { defaultMode, ...rest } = {}) => projection([{ secret: { name, ...rest } }], defaultMode),
};

export const projection = (sources, defaultMode?: number) => ({ projected: { sources, defaultMode } });
export const fieldFile = (path, fieldPath, rest = {}) => ({ path, fieldRef: { fieldPath }, ...rest });
export const resourceFile = (resource) => ({ path: resource, resourceFieldRef: { containerName: "main", resource } });

export function store(t, kind, name, texts) {
  return t.create(kind.resource, name, { data: kind.dataOf(texts) });
}

/** A pod's `volumes`, from their sources by name. */
export function volumesOf(sources) {
  return Object.entries(sources).map(([name, source]) => ({ name, ...source }));
}

export function mountsOf(names) {
  return names.map((name) => ({ name, mountPath: `/volumes/${name}` }));
}

/** Prints a line for each file that the mounted volumes show: its path, its mode and its text. */
export const LIST_FILES = `cd /volumes; find -L . -name '..*' -prune -o -type f -print | while read -r path; do
  echo "\${path#./} $(stat -L -c %a "$path") $(cat "$path" | tr '\\n' ,)"; done`;

/** What `LIST_FILES` printed, as `{ "volume/file": "644 text" }`. */
export function filesIn(printed) {
  const lines = printed.split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.match(/^(\S+) (.*)$/).slice(1)));
}

/** Runs a pod that mounts these volumes, and returns their files as `filesIn` does. */
export async function readVolumes(t, name, sources, { resources, ...spec } = {}) {
  const main = container("main", LIST_FILES, { volumeMounts: mountsOf(Object.keys(sources)), resources });
  return filesIn((await t.runPod(name, { volumes: volumesOf(sources), containers: [main], ...spec })).main);
}
