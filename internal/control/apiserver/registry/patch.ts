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
import { readText, toObject, unsupportedMediaTypeError } from "./decode.ts";
import { lensOf } from "./lens.ts";
import { checkNameMatchesUrl, settleNamespace } from "./metadata.ts";
import { parseWriteOptions } from "./options.ts";
import type { Scope } from "./scope.ts";
import type { Shape } from "./served-kind.ts";
import { update } from "./update.ts";

const MEDIA_TYPES: readonly string[] = [PATCH_MEDIA_TYPES.json, PATCH_MEDIA_TYPES.merge, PATCH_MEDIA_TYPES.strategic];

export async function handlePatch(base: Scope): Promise<ObjectOutcome> {
  const body = await base.request.body();
  if (!MEDIA_TYPES.includes(body.mediaType)) throw unsupportedMediaTypeError(MEDIA_TYPES);
  const options = parseWriteOptions(base.request, "PatchOptions", body.mediaType);
  const scope = { ...base, dryRun: options.dryRun };
  const lens = lensOf(scope);
  const { value, complaints } = await readPatch(body);
  return update(scope, lens, {
    mayCreate: false,
    wanted(shown) {
      if (shown === undefined) throw notFoundError(scope.kind.resource, scope.name);
      const patched = { value: applyPatch(body.mediaType, lens.shape, shown, value), complaints };
      const object = asInvalidPatch(() => toObject(patched, lens.shape, { ...options, warn: scope.warn }));
      settleNamespace(scope, object);
      checkNameMatchesUrl(scope, object);
      return object;
    },
  });
}

async function readPatch(body: Body): Promise<Parsed> {
  try {
    return await readText(body, "json");
  } catch (error) {
    throw error instanceof DecodeError ? badRequestError(`error decoding patch: ${error.message}`) : error;
  }
}

function applyPatch(mediaType: string, { struct }: Shape, shown: KubeObject, patch: unknown): unknown {
  if (mediaType === PATCH_MEDIA_TYPES.json) return applyJsonPatch(shown, readOperations(patch));
  if (!isRecord(patch)) throw badRequestError("error decoding patch: a merge patch must be an object");
  if (mediaType === PATCH_MEDIA_TYPES.merge) return applyMergePatch(shown, patch);
  return applyStrategicMerge(struct, shown as unknown as JsonObject, patch);
}

function asInvalidPatch(decode: () => KubeObject): KubeObject {
  try {
    return decode();
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw invalidError({ group: "", kind: "" }, "", [invalid("patch", undefined, error.message)]);
  }
}
