import { conform } from "../../../api/codec/conform.ts";
import { DecodeError } from "../../../api/codec/decode-error.ts";
import type { ControllerRevision } from "../../../api/generated/apps-v1.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { goJson } from "../../../api/go-json.ts";
import { deepFreeze, isRecord, parseJson } from "../../../api/json.ts";
import { SAFE_ALPHABET } from "../../../api/names.ts";
import { structOf } from "../../../api/schema.ts";

/** The patch that `kubectl rollout undo` applies, and its hash. For a StatefulSet, both are upstream's. */
export function revisionData(template: PodTemplateSpec, collisionCount: number): { data: unknown; hash: string } {
  const text = goJson({ spec: { template: { ...template, $patch: "replace" } } });
  const digits = Buffer.from(String(fnv32(`${text}${collisionCount}`)));
  const hash = Array.from(digits, (digit) => SAFE_ALPHABET[digit % SAFE_ALPHABET.length]).join("");
  return { data: parseJson(text), hash };
}

const templates = new WeakMap<ControllerRevision, PodTemplateSpec | undefined>();

/** In the form that the API serves, whichever version of Kubernetes wrote it. Undefined if the data holds none. */
export function templateOf(revision: ControllerRevision): PodTemplateSpec | undefined {
  if (!templates.has(revision)) templates.set(revision, deepFreeze(readTemplate(revision.data)));
  return templates.get(revision);
}

function readTemplate(data: unknown): PodTemplateSpec | undefined {
  if (!isRecord(data) || !isRecord(data.spec)) return undefined;
  try {
    return conform<PodTemplateSpec>(structOf("core.v1.PodTemplateSpec"), data.spec.template);
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

/** FNV-1. */
function fnv32(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => Math.imul(hash, 0x01000193) ^ byte, 0x811c9dc5) >>> 0;
}
