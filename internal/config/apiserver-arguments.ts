import { own } from "../api/json.ts";
import { apiVersionOf } from "../api/object.ts";
import { RESOURCE_FACTS } from "../api/schema.ts";
import type { ResourceFacts } from "../api/schema-table.ts";
import { ApiServerSettings, APISERVER_FLAG as FLAG, type NamedFile, unsupported } from "./apiserver-settings.ts";
import { type AuditArguments, readAuditArguments } from "./audit-arguments.ts";
import {
  type AuthenticationArguments,
  readAuthenticationArguments,
  readServiceAccountArguments,
  type ServiceAccountArguments,
} from "./authentication-arguments.ts";
import { type AuthorizationArguments, readAuthorizationArguments } from "./authorization-arguments.ts";
import { readFeatureGates } from "./feature-gates.ts";
import { readServingArguments, type ServingArguments } from "./serving-arguments.ts";
import { readPortRange, readSwitch, splitPair } from "./values.ts";

/** What `--kube-apiserver-arg` sets. */
export interface ApiServerArguments {
  admissionPlugins: { enable: string[]; disable: string[]; configFile: NamedFile | undefined };
  authentication: AuthenticationArguments;
  serviceAccounts: ServiceAccountArguments;
  authorization: AuthorizationArguments;
  audit: AuditArguments;
  serving: ServingArguments;
  /** The operator's own keys. */
  encryption: { file: NamedFile | undefined; reloads: boolean };
  nodePortRange: { first: number; last: number } | undefined;
  disabledGates: ReadonlySet<ApiServerGate>;
  isEnabled(resource: Named): boolean;
}

type Named = Pick<ResourceFacts, "group" | "version" | "plural">;

/** The feature gates that can be turned off. */
const GATES = [
  "JobManagedBy",
  "PodLevelResources",
  "SELinuxChangePolicy",
  "UserNamespacesSupport",
  "WatchList",
] as const;
export type ApiServerGate = (typeof GATES)[number];

export function readApiServerArguments(texts: readonly string[]): ApiServerArguments {
  const settings = new ApiServerSettings(texts);
  const read = readAll(settings);
  settings.refuseOthers(apiServerArgumentNames);
  return read;
}

export function apiServerArgumentNames(): string[] {
  // The other names for OIDC are asked for only once it is on.
  const settings = new ApiServerSettings(["oidc-issuer-url=https://issuer.invalid", "oidc-client-id=any"]);
  readAll(settings);
  return settings.askedNames;
}

function readAll(settings: ApiServerSettings): ApiServerArguments {
  if (settings.one("enable-aggregator-routing", readSwitch) === false) {
    throw unsupported("enable-aggregator-routing=false", "the API server always goes to a Service's endpoints");
  }
  return {
    admissionPlugins: {
      enable: settings.list("enable-admission-plugins") ?? [],
      disable: settings.list("disable-admission-plugins") ?? [],
      configFile: settings.file("admission-control-config-file"),
    },
    authentication: readAuthenticationArguments(settings),
    serviceAccounts: readServiceAccountArguments(settings),
    authorization: readAuthorizationArguments(settings),
    audit: readAuditArguments(settings),
    serving: readServingArguments(settings),
    encryption: {
      file: settings.file("encryption-provider-config"),
      reloads: settings.one("encryption-provider-config-automatic-reload", readSwitch) ?? false,
    },
    nodePortRange: settings.one("service-node-port-range", readPortRange),
    disabledGates: readFeatureGates(`${FLAG} feature-gates`, settings.list("feature-gates") ?? [], GATES),
    isEnabled: readRuntimeConfig(settings.list("runtime-config") ?? []),
  };
}

/** A resource follows its own key, then its version's, then `api/ga`, then `api/all`. */
function readRuntimeConfig(settings: string[]): (facts: Named) => boolean {
  const keysOf = (facts: Named): string[] => {
    const versions =
      facts.group === "" ? [facts.version, `api/${facts.version}`, `/${facts.version}`] : [apiVersionOf(facts)];
    return [...versions.map((version) => `${version}/${facts.plural}`), ...versions, "api/ga", "api/all"];
  };
  const switches = Object.fromEntries(
    settings
      .map(splitPair)
      .map(([key, value]) => [key, readSwitch(`${FLAG} runtime-config ${key}`, value || "true")] as const),
  );
  for (const [key, isOn] of Object.entries(switches)) {
    const isPrerelease = /^api\/(?:alpha|beta)$|\/v\d+(?:alpha|beta)\d+(?:\/|$)/.test(key);
    if (isOn && (isPrerelease || key === "api/all"))
      throw unsupported(`runtime-config ${key}=true`, "proa serves no alpha or beta API");
    if (!isPrerelease && !RESOURCE_FACTS.some((facts) => keysOf(facts).includes(key))) {
      throw unsupported(
        `runtime-config ${key}`,
        'name a version or a resource, as in "batch/v1" or "batch/v1/cronjobs"',
      );
    }
  }
  const isEnabled = (facts: Named): boolean =>
    keysOf(facts)
      .map((key) => own(switches, key))
      .find((isOn) => isOn !== undefined) ?? true;
  const needed = RESOURCE_FACTS.find((facts) => isEssential(facts) && !isEnabled(facts));
  if (needed !== undefined)
    throw unsupported(`runtime-config without ${needed.plural}`, "the API server itself needs them");
  return isEnabled;
}

function isEssential({ group, plural }: ResourceFacts): boolean {
  return (
    ["", "rbac.authorization.k8s.io", "discovery.k8s.io"].includes(group) ||
    ["ipaddresses", "servicecidrs"].includes(plural)
  );
}
