import { clone, type JsonObject, semanticEqual } from "../../../../api/json.ts";
import { apiVersionOf, type KubeObject } from "../../../../api/object.ts";
import { toObject } from "../../registry/decode.ts";
import { convertObject } from "../../registry/equivalents.ts";
import { lensOf, subresourceShape } from "../../registry/lens.ts";
import { conformTo, type ServedKind, type Shape } from "../../registry/served-kind.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { readConnectOptions, writeConnectOptions } from "./connect-options.ts";

export interface ShownObjects {
  object: JsonObject | null;
  oldObject: JsonObject | null;
}

/** The request's objects as webhooks and expressions see them, in the version that matched. */
export async function showObjects(request: AdmissionRequest, matched: ServedKind): Promise<ShownObjects> {
  const shape = shapeIn(request, matched);
  const { connection, object, old, scope } = request;
  if (connection !== undefined)
    return { object: canonical(shape, readConnectOptions(connection, shape.struct)), oldObject: null };
  const show = async (given: KubeObject | undefined): Promise<JsonObject | null> => {
    if (given === undefined) return null;
    // Even to its own version, since the way through the stored one can add defaults.
    const needsConversion = shape === matched && (matched !== scope.kind || matched.strategy.storedAs !== undefined);
    const converted = needsConversion ? await convertObject(given, { from: scope.kind, to: matched }, request) : given;
    return canonical(shape, converted);
  };
  return { object: await show(object), oldObject: await show(old) };
}

/**
 * Puts a patched document, in the version that matched, in place of the request's object, pruned and defaulted.
 * Resolves with whether that changed anything.
 */
export async function replaceObject(
  request: AdmissionRequest,
  matched: ServedKind,
  document: unknown,
): Promise<boolean> {
  const { connection, object, scope, warn } = request;
  const shape = shapeIn(request, matched);
  if (connection !== undefined) {
    const before = readConnectOptions(connection, shape.struct);
    writeConnectOptions(connection, shape.struct, conformTo(shape, document));
    return !semanticEqual(before, readConnectOptions(connection, shape.struct));
  }
  if (object === undefined) throw new Error("the request has no object to replace");
  let next = toObject({ value: document, complaints: [] }, shape, { fieldValidation: "Ignore", warn });
  if (shape === matched && matched !== scope.kind) {
    next = clone(await convertObject(next, { from: matched, to: scope.kind }, request));
    next.metadata.name ??= "";
  }
  if (semanticEqual(object, next)) return false;
  // In place, since the handlers hold on to the object.
  for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
  Object.defineProperties(object, Object.getOwnPropertyDescriptors(next));
  return true;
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
