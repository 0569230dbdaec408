import { isAbsolute } from "node:path";
import { parseDurationMs } from "../../../api/duration.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { REVIEW_VERSIONS } from "../../../config/authentication-arguments.ts";
import {
  AUTHORIZATION_MODES,
  type AuthorizerSettings,
  abacSettings,
  WEBHOOK_DEFAULTS,
} from "../../../config/authorization-arguments.ts";
import { DocumentFault, oneOf, readDocument, required, type Shaped } from "../../../config/document.ts";

const WEBHOOK = {
  authorizedTTL: "string",
  unauthorizedTTL: "string",
  cacheAuthorizedRequests: "boolean",
  cacheUnauthorizedRequests: "boolean",
  timeout: "string",
  subjectAccessReviewVersion: "string",
  matchConditionSubjectAccessReviewVersion: "string",
  failurePolicy: "string",
  connectionInfo: { type: "string", kubeConfigFile: "string" },
  matchConditions: [{ expression: "string" }],
} as const;

const DOCUMENT = {
  kind: "AuthorizationConfiguration",
  apiVersions: ["v1", "v1beta1", "v1alpha1"].map((version) => `apiserver.config.k8s.io/${version}`),
  shape: { authorizers: [{ type: "string", name: "string", webhook: WEBHOOK }] },
} as const;

export function readAuthorizationConfiguration(
  file: NamedFile,
  policyFile: NamedFile | undefined,
): Promise<AuthorizerSettings[]> {
  return readDocument(file, DOCUMENT, async ({ authorizers }) => {
    const chain: AuthorizerSettings[] = [];
    for (const [index, { type: given, name, webhook }] of required("authorizers", authorizers).entries()) {
      const at = `authorizers[${index}]`;
      const type = oneOf(`${at}.type`, given, AUTHORIZATION_MODES);
      required(`${at}.name`, name);
      if (type === "Webhook") chain.push(await webhookOf(`${at}.webhook`, required(`${at}.webhook`, webhook), file));
      else if (webhook !== undefined) throw new DocumentFault(`${at}.webhook`, "is only for the type Webhook");
      else chain.push(type === "ABAC" ? abacSettings(policyFile) : { type });
    }
    return chain;
  });
}

async function webhookOf(
  place: string,
  given: Shaped<typeof WEBHOOK>,
  { flag }: NamedFile,
): Promise<AuthorizerSettings> {
  const at = (field: string): string => `${place}.${field}`;
  const durationMs = (field: "authorizedTTL" | "unauthorizedTTL" | "timeout"): number => {
    const delayMs = parseDurationMs(given[field] ?? "0") ?? -1;
    if (delayMs < 0) throw new DocumentFault(at(field), "must be a duration, such as 30s");
    return delayMs;
  };
  const timeoutMs = required(at("timeout"), durationMs("timeout"));
  if (timeoutMs > WEBHOOK_DEFAULTS.timeoutMs) throw new DocumentFault(at("timeout"), "must be 30s or less");
  oneOf(at("connectionInfo.type"), given.connectionInfo?.type, ["KubeConfigFile"]);
  const path = given.connectionInfo?.kubeConfigFile ?? "";
  if (!isAbsolute(path)) throw new DocumentFault(at("connectionInfo.kubeConfigFile"), "must be an absolute path");
  const conditions = (given.matchConditions ?? []).map(({ expression }) => expression ?? "");
  if (conditions.length > 0) {
    oneOf(at("matchConditionSubjectAccessReviewVersion"), given.matchConditionSubjectAccessReviewVersion, ["v1"]);
    const { expressions } = await import("../settings-expressions.ts");
    for (const [index, source] of conditions.entries()) expressions.overReview(at(`matchConditions[${index}]`), source);
  }
  const { cacheAuthorizedRequests = true, cacheUnauthorizedRequests = true } = given;
  return {
    type: "Webhook",
    kubeconfig: { path, flag },
    version: oneOf(at("subjectAccessReviewVersion"), given.subjectAccessReviewVersion, REVIEW_VERSIONS),
    allowedTtlMs: cacheAuthorizedRequests ? durationMs("authorizedTTL") || WEBHOOK_DEFAULTS.allowedTtlMs : 0,
    refusedTtlMs: cacheUnauthorizedRequests ? durationMs("unauthorizedTTL") || WEBHOOK_DEFAULTS.refusedTtlMs : 0,
    timeoutMs,
    deniesOnFailure: oneOf(at("failurePolicy"), given.failurePolicy, ["NoOpinion", "Deny"]) === "Deny",
    conditions,
  };
}
