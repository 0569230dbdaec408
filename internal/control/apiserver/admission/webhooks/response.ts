import { conform } from "../../../../api/codec/conform.ts";
import type { Status } from "../../../../api/generated/meta-v1.ts";
import { isRecord, type JsonObject } from "../../../../api/json.ts";
import { structOf } from "../../../../api/schema.ts";
import { StatusError } from "../../../../api/status.ts";

export interface Verdict {
  /** Set if the webhook refuses the request. */
  denial?: Status;
  /** A JSON patch's text, or empty. */
  patch: string;
  warnings: string[];
  auditAnnotations: Record<string, string>;
}

export interface Asked {
  uid: string;
  apiVersion: string;
  mayPatch: boolean;
}

const MAX_MESSAGE_LENGTH = 1024 * 1024;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

const isText = (value: unknown): value is string => typeof value === "string";
const isBoolean = (value: unknown): value is boolean => typeof value === "boolean";
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
const isTextMap = (value: unknown): value is Record<string, string> => isRecord(value) && isTexts(Object.values(value));

/** Reads an AdmissionReview. Throws an `Error` that says what is wrong with it. */
export function readVerdict(review: unknown, asked: Asked): Verdict {
  if (!isRecord(review) || !isRecord(review.response)) throw new Error("webhook response was absent");
  const { response } = review;
  const patch = field(response, "patch", isText)?.replace(/[\r\n]/g, "") ?? "";
  if (patch.length % 4 !== 0 || !BASE64.test(patch)) throw new Error("response.patch is not in base64");
  if (asked.apiVersion.endsWith("/v1")) checkStrictly(review, response, asked);
  else if (review.apiVersion && review.apiVersion !== asked.apiVersion) throw wrongKindError(asked);
  const status = conform<Status>(structOf("meta.v1.Status"), response.status ?? {});
  return {
    denial: field(response, "allowed", isBoolean) ? undefined : status,
    patch: asked.mayPatch ? Buffer.from(patch, "base64").toString() : "",
    warnings: field(response, "warnings", isTexts) ?? [],
    auditAnnotations: field(response, "auditAnnotations", isTextMap) ?? {},
  };
}

export function denialError(webhookName: string, { code = 0, reason = "", message, details }: Status): StatusError {
  const why = (message || reason).slice(0, MAX_MESSAGE_LENGTH);
  const denied = `admission webhook "${webhookName}" denied the request`;
  const text = why === "" ? `${denied} without explanation` : `${denied}: ${why}`;
  return new StatusError(code >= 400 && code <= 999 ? code : 400, reason, text, details);
}

/** v1beta1 asks for none of this. */
function checkStrictly(review: JsonObject, response: JsonObject, asked: Asked): void {
  const uid = field(response, "uid", isText) ?? "";
  if (uid !== asked.uid) throw new Error(`expected response.uid="${asked.uid}", got ${quoted(uid)}`);
  if (review.apiVersion !== asked.apiVersion || review.kind !== "AdmissionReview") throw wrongKindError(asked);
  const patchType = field(response, "patchType", isText);
  const hasPatch = Boolean(response.patch);
  if (!hasPatch && patchType === undefined) return;
  if (!asked.mayPatch)
    throw new Error(`validating webhook may not return response.${hasPatch ? "patch" : "patchType"}`);
  if (!hasPatch) throw new Error("webhook returned response.patchType but not response.patch");
  if (patchType === undefined) throw new Error("webhook returned response.patch but not response.patchType");
  if (patchType !== "JSONPatch") throw new Error(`unsupported patch type ${quoted(patchType)}`);
}

function wrongKindError({ apiVersion }: Asked): Error {
  return new Error(`expected webhook response of ${apiVersion}, Kind=AdmissionReview`);
}

function field<T>(response: JsonObject, name: string, isRight: (value: unknown) => value is T): T | undefined {
  const value = response[name] ?? undefined;
  if (value === undefined || isRight(value)) return value;
  throw new Error(`response.${name} has the wrong type`);
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 100));
}
