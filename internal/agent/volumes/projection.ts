import type {
  ConfigMap,
  ConfigMapProjection,
  DownwardAPIVolumeFile,
  Pod,
  Secret,
  ServiceAccountTokenProjection,
  Volume,
  VolumeProjection,
} from "../../api/generated/core-v1.ts";
import { allContainers } from "../../api/pod.ts";
import type { Payload, ProjectedFile } from "./atomic-writer.ts";
import { podFieldValue, type ResourceList, resourceFieldValue } from "./downward-api.ts";

/** What one pod may read of its namespace. A missing object is undefined. */
export interface PodObjects {
  configMap(name: string): Promise<ConfigMap | undefined>;
  secret(name: string): Promise<Secret | undefined>;
}

export interface ProjectionSources {
  objects: PodObjects;
  token(projection: ServiceAccountTokenProjection): Promise<string>;
  allocatable: ResourceList;
}

export interface Projection {
  sources: readonly VolumeProjection[];
  defaultMode?: number;
}

type Entry = [path: string, file: ProjectedFile];

const DEFAULT_MODE = 0o644;

/** A ConfigMap, Secret or downwardAPI volume is a projected volume with one source. Others have no projection. */
export function projectionOf({ configMap, secret, downwardAPI, projected }: Volume): Projection | undefined {
  if (configMap) return { sources: [{ configMap }], defaultMode: configMap.defaultMode };
  if (secret) return { sources: [{ secret: { ...secret, name: secret.secretName } }], defaultMode: secret.defaultMode };
  if (downwardAPI) return { sources: [{ downwardAPI }], defaultMode: downwardAPI.defaultMode };
  return projected && { sources: projected.sources ?? [], defaultMode: projected.defaultMode };
}

/** Of two sources that name one path, the later wins. */
export async function collectPayload(pod: Pod, projection: Projection, from: ProjectionSources): Promise<Payload> {
  const mode = projection.defaultMode ?? DEFAULT_MODE;
  const lists = projection.sources.map(async ({ configMap, secret, downwardAPI, serviceAccountToken }) => {
    if (configMap) {
      const found = await from.objects.configMap(configMap.name ?? "");
      return selectKeys("configmap", configMap, found && configMapValues(found), mode);
    }
    if (secret) {
      const found = await from.objects.secret(secret.name ?? "");
      return selectKeys("secret", secret, found && new Map(decoded(found.data, "base64")), mode);
    }
    if (serviceAccountToken) {
      return [tokenEntry(pod, serviceAccountToken.path, await from.token(serviceAccountToken), mode)];
    }
    return (downwardAPI?.items ?? []).map((item) => downwardEntry(pod, item, from.allocatable, mode));
  });
  return new Map((await Promise.all(lists)).flat());
}

function configMapValues({ data, binaryData }: ConfigMap): Map<string, Buffer> {
  return new Map([...decoded(data, "utf8"), ...decoded(binaryData, "base64")]);
}

function decoded(values: Record<string, string> | undefined, encoding: BufferEncoding): [string, Buffer][] {
  return Object.entries(values ?? {}).map(([key, text]) => [key, Buffer.from(text ?? "", encoding)]);
}

function selectKeys(
  kind: string,
  { name, items = [], optional }: ConfigMapProjection,
  values: Map<string, Buffer> | undefined,
  mode: number,
): Entry[] {
  if (values === undefined) {
    if (optional) return [];
    throw new Error(`${kind} "${name}" not found`);
  }
  if (items.length === 0) return [...values].map(([key, content]) => [key, { content, mode }]);
  return items.flatMap((item): Entry[] => {
    const content = values.get(item.key);
    if (content !== undefined) return [[item.path, { content, mode: item.mode ?? mode }]];
    if (optional) return [];
    throw new Error(`${kind} "${name}" has no key "${item.key}"`);
  });
}

function downwardEntry(pod: Pod, item: DownwardAPIVolumeFile, allocatable: ResourceList, mode: number): Entry {
  const text = item.resourceFieldRef
    ? resourceFieldValue(pod, item.resourceFieldRef, allocatable)
    : podFieldValue(pod, item.fieldRef?.fieldPath ?? "");
  return [item.path, { content: Buffer.from(text), mode: item.mode ?? mode }];
}

// Where the pod says who will read the token, nobody else may.
function tokenEntry({ spec }: Pod, path: string, token: string, mode: number): Entry {
  const users = new Set(
    allContainers({ ...spec, ephemeralContainers: [] }).map(
      ({ securityContext }) => securityContext?.runAsUser ?? spec.securityContext?.runAsUser,
    ),
  );
  const [uid] = users.size === 1 ? users : [];
  const isPrivate = uid !== undefined || spec.securityContext?.fsGroup !== undefined;
  return [path, { content: Buffer.from(token), mode: isPrivate ? 0o600 : mode, uid }];
}
