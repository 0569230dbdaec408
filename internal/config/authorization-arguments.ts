import {
  APISERVER_FLAG,
  type ApiServerSettings,
  clashError,
  type NamedFile,
  needsError,
  readChoice,
} from "./apiserver-settings.ts";
import { REVIEW_VERSIONS, type ReviewVersion } from "./authentication-arguments.ts";
import { badValue, readDelay } from "./values.ts";

export const AUTHORIZATION_MODES = ["Node", "RBAC", "ABAC", "Webhook", "AlwaysAllow", "AlwaysDeny"] as const;

export type AuthorizerSettings =
  | { type: "Node" | "RBAC" | "AlwaysAllow" | "AlwaysDeny" }
  | { type: "ABAC"; policyFile: NamedFile }
  | WebhookAuthorizerSettings;

export interface WebhookAuthorizerSettings {
  type: "Webhook";
  kubeconfig: NamedFile;
  version: ReviewVersion;
  allowedTtlMs: number;
  refusedTtlMs: number;
  timeoutMs: number;
  deniesOnFailure: boolean;
  /** In CEL. It is asked only where all hold. */
  conditions: string[];
}

export interface AuthorizationArguments {
  /** If set, it gives the chain. */
  configFile: NamedFile | undefined;
  policyFile: NamedFile | undefined;
  chain: AuthorizerSettings[];
}

export const WEBHOOK_DEFAULTS = { allowedTtlMs: 300_000, refusedTtlMs: 30_000, timeoutMs: 30_000 };

export function readAuthorizationArguments(settings: ApiServerSettings): AuthorizationArguments {
  const [configFile, policyFile, kubeconfig] = ["config", "policy-file", "webhook-config-file"].map((name) =>
    settings.file(`authorization-${name}`),
  );
  const [byFlag] = [...settings.givenWith("authorization-mode"), ...settings.givenWith("authorization-webhook-")];
  if (configFile && byFlag) throw clashError("authorization-config", byFlag);
  const flag = `${APISERVER_FLAG} authorization-mode`;
  const modes = (settings.list("authorization-mode") ?? ["Node", "RBAC"]).map((text) =>
    readChoice(flag, text, AUTHORIZATION_MODES),
  );
  if (modes.length === 0 || new Set(modes).size < modes.length) {
    throw badValue(flag, modes.join(), "name each authorizer once, as in Node,RBAC");
  }
  if (policyFile && !configFile && !modes.includes("ABAC")) {
    throw needsError("authorization-policy-file", "ABAC in authorization-mode");
  }
  if (kubeconfig && !modes.includes("Webhook")) {
    throw needsError("authorization-webhook-config-file", "Webhook in authorization-mode");
  }
  const ttl = (name: string) => settings.one(`authorization-webhook-cache-${name}-ttl`, readDelay);
  const webhook = {
    version: settings.choice("authorization-webhook-version", REVIEW_VERSIONS) ?? "v1beta1",
    allowedTtlMs: ttl("authorized") ?? WEBHOOK_DEFAULTS.allowedTtlMs,
    refusedTtlMs: ttl("unauthorized") ?? WEBHOOK_DEFAULTS.refusedTtlMs,
    timeoutMs: WEBHOOK_DEFAULTS.timeoutMs,
    deniesOnFailure: false,
    conditions: [],
  };
  const chain = modes.map((type): AuthorizerSettings => {
    if (type === "ABAC") return abacSettings(policyFile);
    if (type !== "Webhook") return { type };
    if (kubeconfig) return { type, kubeconfig, ...webhook };
    throw needsError("authorization-mode=Webhook", "authorization-webhook-config-file");
  });
  return { configFile, policyFile, chain };
}

export function abacSettings(policyFile: NamedFile | undefined): AuthorizerSettings {
  if (policyFile) return { type: "ABAC", policyFile };
  throw needsError("authorization-mode=ABAC", "authorization-policy-file");
}
