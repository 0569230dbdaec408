import { own } from "../api/json.ts";
import { apiVersionOf } from "../api/object.ts";
import { RESOURCE_FACTS } from "../api/schema.ts";
import type { ResourceFacts } from "../api/schema-table.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { readFeatureGates } from "./feature-gates.ts";
import { readSwitch, splitList, splitPair } from "./values.ts";

/** What `--kube-apiserver-arg` sets. */
export interface ApiServerArguments {
  admissionPlugins: { enable: string[]; disable: string[] };
  serviceAccountIssuer: string | undefined;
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

const FLAG = "--kube-apiserver-arg";
const NAMES = [
  "disable-admission-plugins",
  "enable-admission-plugins",
  "enable-aggregator-routing",
  "feature-gates",
  "runtime-config",
  "service-account-issuer",
] as const;

export function readApiServerArguments(texts: readonly string[]): ApiServerArguments {
  const pairs = texts.map((text) => splitPair(text.replace(/^--/, "")));
  for (const [name, value] of pairs) {
    if (!NAMES.some((known) => known === name)) throw unsupported(name, `it takes ${NAMES.join(", ")}`);
    if (value === undefined) throw new OperatorError(`${FLAG} ${name} has no value`, { fix: `give ${name}=VALUE` });
  }
  const valuesOf = (wanted: (typeof NAMES)[number]): string[] =>
    pairs.flatMap(([name, value = ""]) => (name === wanted ? [value] : []));
  if (valuesOf("enable-aggregator-routing").some((value) => !readSwitch(`${FLAG} enable-aggregator-routing`, value))) {
    throw unsupported("enable-aggregator-routing=false", "the API server always goes to a Service's endpoints");
  }
  return {
    admissionPlugins: {
      enable: splitList(valuesOf("enable-admission-plugins")),
      disable: splitList(valuesOf("disable-admission-plugins")),
    },
    serviceAccountIssuer: valuesOf("service-account-issuer")[0],
    disabledGates: readFeatureGates(`${FLAG} feature-gates`, splitList(valuesOf("feature-gates")), GATES),
    isEnabled: readRuntimeConfig(splitList(valuesOf("runtime-config"))),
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

function unsupported(what: string, fix: string): OperatorError {
  return new OperatorError(`${FLAG} ${what} is not supported`, { fix: `leave it out: ${fix}` });
}
