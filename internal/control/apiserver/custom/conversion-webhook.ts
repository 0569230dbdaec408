import { randomUUID } from "node:crypto";
import { describeFieldError } from "../../../api/field-error.ts";
import type { WebhookConversion } from "../../../api/generated/apiextensions-v1.ts";
import { clone, isRecord, type JsonObject } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { StatusError } from "../../../api/status.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { checkAnnotations, checkLabels } from "../../resources/validation/labels.ts";
import { postReview } from "../outbound/webhook-client.ts";
import type { Caller } from "../registry/served-kind.ts";

const TIMEOUT_SECONDS = 30;
const REVIEW_VERSIONS = ["v1", "v1beta1"];

/** The objects in another version, in the same order. Of their metadata, only labels and annotations can change. */
export async function convertByWebhook(
  { clientConfig = {}, conversionReviewVersions }: WebhookConversion,
  { objects, desiredAPIVersion }: { objects: KubeObject[]; desiredAPIVersion: string },
  { cluster, signal }: Caller,
): Promise<KubeObject[]> {
  const version = conversionReviewVersions?.find((it) => REVIEW_VERSIONS.includes(it)) ?? "v1beta1";
  const request = { uid: randomUUID(), desiredAPIVersion, objects };
  const review = { kind: "ConversionReview", apiVersion: `apiextensions.k8s.io/${version}`, request };
  try {
    const answer = await postReview(cluster, { clientConfig, review, timeoutSeconds: TIMEOUT_SECONDS, signal });
    const converted = objectsIn(answer, version === "v1" ? review : undefined);
    if (converted.length !== objects.length) {
      throw new Error(`it returned ${converted.length} objects, expected ${objects.length}`);
    }
    return objects.map((original, index) => accept(converted[index], original, desiredAPIVersion));
  } catch (error) {
    signal.throwIfAborted();
    const subject = `${objects[0]?.apiVersion}, Kind=${objects[0]?.kind}`;
    throw new StatusError(500, "", `conversion webhook for ${subject} failed: ${messageOf(error)}`);
  }
}

/** Since `v1`, an answer must show which review it belongs to. */
function objectsIn(
  answer: unknown,
  review?: { kind: string; apiVersion: string; request: { uid: string } },
): unknown[] {
  const { kind, apiVersion, response } = isRecord(answer) ? answer : ({} as JsonObject);
  if (review !== undefined && (kind !== review.kind || apiVersion !== review.apiVersion)) {
    throw new Error(`expected a ${review.kind} of ${review.apiVersion}`);
  }
  if (!isRecord(response)) throw new Error("no response provided");
  if (review !== undefined && response.uid !== review.request.uid) {
    throw new Error(`expected response.uid="${review.request.uid}", got ${JSON.stringify(response.uid ?? "")}`);
  }
  const { status, message } = isRecord(response.result) ? response.result : ({} as JsonObject);
  if (status !== "Success") throw new Error(String(message || `response.result.status was not "Success"`));
  return Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
}

function accept(converted: unknown, original: KubeObject, apiVersion: string): KubeObject {
  if (!isRecord(converted)) throw new Error("it returned something that is no object");
  const metadata = isRecord(converted.metadata) ? converted.metadata : {};
  const { name, namespace, uid } = original.metadata ?? {};
  const fixed = [
    ["apiVersion", converted.apiVersion, apiVersion],
    ["kind", converted.kind, original.kind],
    ["name", metadata.name, name],
    ["namespace", metadata.namespace, namespace],
    ["uid", metadata.uid, uid],
  ];
  for (const [field, found, wanted] of fixed) {
    if ((found ?? "") !== (wanted ?? "")) throw new Error(`an object's ${field} must be "${wanted ?? ""}"`);
  }
  const [labels, annotations] = [textMap(metadata.labels), textMap(metadata.annotations)];
  const [fault] = [...checkLabels("metadata.labels", labels), ...checkAnnotations("metadata.annotations", annotations)];
  if (fault !== undefined) throw new Error(`${fault.field}: ${describeFieldError(fault)}`);
  return { ...converted, metadata: clone({ ...original.metadata, labels, annotations }) };
}

function textMap(value: unknown): Record<string, string> | undefined {
  if (value === undefined || value === null) return undefined;
  if (!isRecord(value) || Object.values(value).some((it) => typeof it !== "string")) {
    throw new Error("labels and annotations must be maps of strings");
  }
  return Object.keys(value).length === 0 ? undefined : (value as Record<string, string>);
}
