import { clone, type JsonObject } from "../../../../api/json.ts";
import { apiVersionOf, type KubeObject } from "../../../../api/object.ts";
import { readFlag, readPorts } from "../../../../streams/query.ts";
import { toObject } from "../../registry/decode.ts";
import { convertObject } from "../../registry/equivalents.ts";
import { lensOf, subresourceShape } from "../../registry/lens.ts";
import { conformTo, type ServedKind, type Shape } from "../../registry/served-kind.ts";
import type { ConnectRequest } from "../../registry/strategy.ts";
import type { AdmissionRequest } from "../plugin.ts";

export interface ShownObjects {
  object: JsonObject | null;
  oldObject: JsonObject | null;
}

/** The request's objects as webhooks and expressions see them, in the version that matched. */
export async function showObjects(request: AdmissionRequest, matched: ServedKind): Promise<ShownObjects> {
  const shape = shapeIn(request, matched);
  const { connection, object, old, scope } = request;
  if (connection !== undefined) return { object: canonical(shape, connectOptions(connection)), oldObject: null };
  const show = async (given: KubeObject | undefined): Promise<JsonObject | null> => {
    if (given === undefined) return null;
    const needsConversion = shape === matched && matched !== scope.kind;
    const converted = needsConversion ? await convertObject(given, { from: scope.kind, to: matched }, request) : given;
    return canonical(shape, converted);
  };
  return { object: await show(object), oldObject: await show(old) };
}

/** Puts a patched document, in the version that matched, in place of the request's object, pruned and defaulted. */
export async function replaceObject(request: AdmissionRequest, matched: ServedKind, document: unknown): Promise<void> {
  const { object, scope, warn } = request;
  if (object === undefined) throw new Error("the request has no object to replace");
  const shape = shapeIn(request, matched);
  let next = toObject({ value: document, complaints: [] }, shape, { fieldValidation: "Ignore", warn });
  if (shape === matched && matched !== scope.kind) {
    next = clone(await convertObject(next, { from: matched, to: scope.kind }, request));
    next.metadata.name ??= "";
  }
  // In place, since the handlers hold on to the object.
  for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
  Object.defineProperties(object, Object.getOwnPropertyDescriptors(next));
}

/** What the request's URL takes, in that version of its resource: the kind itself, or one such as `Scale`. */
export function shapeIn(request: AdmissionRequest, kind: ServedKind): Shape {
  const scope = { ...request.scope, kind };
  const subresource = request.subresource === "" ? undefined : kind.strategy.subresources?.[request.subresource];
  if (subresource?.type === "action") return { ...subresourceShape(scope), setDefaults: subresource.setDefaults };
  return subresource?.type === "connect" ? subresourceShape(scope) : lensOf(scope).shape;
}

function canonical(shape: Shape, object: object): JsonObject {
  const { resource } = shape;
  return { ...conformTo(shape, { ...object, kind: resource.kind, apiVersion: apiVersionOf(resource) }) };
}

/** All that any stream takes. Each kind of options keeps its own part. */
function connectOptions({ query, path }: ConnectRequest): JsonObject {
  return {
    ...Object.fromEntries(["stdin", "stdout", "stderr", "tty"].map((name) => [name, readFlag(query, name)])),
    container: query.get("container"),
    command: query.getAll("command"),
    ports: query.has("ports") ? readPorts(query, "ports") : undefined,
    path: decodePath(path),
  };
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
