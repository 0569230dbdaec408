import { createHash } from "node:crypto";
import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { compareBytes, isRecord, semanticEqual } from "../../../api/json.ts";
import { SAFE_ALPHABET } from "../../../api/names.ts";

export const HASH_LABEL = "pod-template-hash";
const HASH_LENGTH = 10;
const MAX_NAME_LENGTH = 253;

/** By content and never by hash, so that ReplicaSets which upstream made are recognised. */
export function hasTemplateOf(deployment: Deployment, replicaSet: ReplicaSet): boolean {
  return semanticEqual(withoutHash(deployment.spec.template), withoutHash(replicaSet.spec.template));
}

/** Users' scripts and dashboards hold the names that come of this: it must give the same in every version. */
export function templateHash({ spec, status }: Deployment): string {
  const content = `${canonicalText(withoutHash(spec.template))}#${status.collisionCount ?? 0}`;
  const digest = createHash("sha256").update(content).digest().subarray(0, HASH_LENGTH);
  return Array.from(digest, (byte) => SAFE_ALPHABET[byte % SAFE_ALPHABET.length]).join("");
}

export function newReplicaSetName(deployment: Deployment): string {
  const stem = deployment.metadata.name.slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1).replace(/\.$/, "");
  return `${stem}-${templateHash(deployment)}`;
}

function withoutHash(template: PodTemplateSpec): unknown {
  return {
    ...template,
    metadata: { ...template.metadata, labels: { ...template.metadata?.labels, [HASH_LABEL]: undefined } },
  };
}

// Keys are sorted and empty values left out, so that neither a codec's order nor a new, unset field changes the text.
function canonicalText(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.length === 0 ? "" : `[${value.map(canonicalText).join(",")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.keys(value)
    .sort(compareBytes)
    .flatMap((key) => {
      const text = canonicalText(value[key]);
      return text === "" ? [] : `${JSON.stringify(key)}:${text}`;
    });
  return fields.length === 0 ? "" : `{${fields.join(",")}}`;
}
