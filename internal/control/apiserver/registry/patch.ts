import { DecodeError, type Parsed } from "../../../api/codec/decode-error.ts";
import { invalid } from "../../../api/field-error.ts";
import { isRecord, type JsonObject } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { badRequestError, invalidError, notFoundError } from "../../../api/status.ts";
import { PATCH_MEDIA_TYPES } from "../../../client/transport.ts";
import { applyJsonPatch, readOperations } from "../patch/json-patch.ts";
import { applyMergePatch } from "../patch/merge-patch.ts";
import { applyStrategicMerge } from "../patch/strategic-merge.ts";
import type { Body, ObjectOutcome } from "../request.ts";
import { applyEdit } from "./apply.ts";
import { readText, toObject, unsupportedMediaTypeError } from "./decode.ts";
import { lensOf } from "./lens.ts";
import { checkNameMatchesUrl, settleNamespace } from "./metadata.ts";
import { parseWriteOptions } from "./options.ts";
import { describeWrite, trackUpdate, withoutManagers } from "./ownership.ts";
import type { Scope } from "./scope.ts";
import type { Shape } from "./served-kind.ts";
import { update } from "./update.ts";

const MEDIA_TYPES: readonly string[] = Object.values(PATCH_MEDIA_TYPES);
const CUSTOM_MEDIA_TYPES = MEDIA_TYPES.filter((mediaType) => mediaType !== PATCH_MEDIA_TYPES.strategic);

export async function handlePatch(base: Scope): Promise<ObjectOutcome> {
  const body = await base.request.body();
  const { mediaType } = body;
  const accepted = base.kind.schema === undefined ? MEDIA_TYPES : CUSTOM_MEDIA_TYPES;
  if (!accepted.includes(mediaType)) throw unsupportedMediaTypeError(accepted);
  const options = parseWriteOptions(base.request, "PatchOptions", mediaType);
  const scope = { ...base, dryRun: options.dryRun };
  const lens = lensOf(scope);
  const patch = await readPatch(body);
  scope.request.audit?.noteBody(patch.value);
  if (mediaType === PATCH_MEDIA_TYPES.apply) return update(scope, lens, applyEdit(scope, lens, patch, options));
  const write = describeWrite(scope, lens, options.fieldManager);
  return update(scope, lens, {
    mayCreate: false,
    wanted(shown) {
      if (shown === undefined) throw notFoundError(scope.kind.resource, scope.name);
      const patched = { ...patch, value: applyPatch(mediaType, lens.shape, shown, patch.value) };
      const object = asInvalidPatch(() => toObject(patched, lens.shape, { ...options, warn: scope.warn }));
      settleNamespace(scope, object);
      checkNameMatchesUrl(scope, object);
      trackUpdate(write, shown, object);
      return object;
    },
  });
}

async function readPatch(body: Body): Promise<Parsed> {
  try {
    return await readText(body, body.mediaType === PATCH_MEDIA_TYPES.apply ? "yaml" : "json");
  } catch (error) {
    throw error instanceof DecodeError ? badRequestError(`error decoding patch: ${error.message}`) : error;
  }
}

function applyPatch(mediaType: string, { struct }: Shape, shown: KubeObject, patch: unknown): unknown {
  if (mediaType === PATCH_MEDIA_TYPES.json) return keepingType(shown, applyJsonPatch(shown, readOperations(patch)));
  // A merge can only replace the list of managers, and an absent one is kept, so it need not be copied.
  const live = withoutManagers(shown) as unknown as JsonObject;
  if (mediaType === PATCH_MEDIA_TYPES.merge) return keepingType(shown, applyMergePatch(live, requireObject(patch)));
  // A manifest of another version serves as a strategic patch, since the URL alone says what is patched.
  const { kind, apiVersion } = shown;
  return { ...applyStrategicMerge(struct, live, requireObject(patch ?? {})), kind, apiVersion };
}

function requireObject(patch: unknown): JsonObject {
  if (isRecord(patch)) return patch;
  throw badRequestError("error decoding patch: a merge patch must be an object");
}

function keepingType({ kind, apiVersion }: KubeObject, patched: unknown): unknown {
  if (!isRecord(patched)) return patched;
  const why = `a patch must leave apiVersion as ${apiVersion} and kind as ${kind}`;
  if (!patched.apiVersion) throw badRequestError(why);
  if (patched.apiVersion !== apiVersion || (patched.kind || kind) !== kind) throw invalidPatchError(why);
  return patched;
}

function asInvalidPatch(decode: () => KubeObject): KubeObject {
  try {
    return decode();
  } catch (error) {
    throw error instanceof DecodeError ? invalidPatchError(error.message) : error;
  }
}

function invalidPatchError(why: string): Error {
  return invalidError({ group: "", kind: "" }, "", [invalid("patch", undefined, why)]);
}
