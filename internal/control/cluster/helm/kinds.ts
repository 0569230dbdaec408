import type { Condition } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, NamespacedMeta, Resource } from "../../../api/object.ts";
import { field, type OwnKind, struct } from "../definitions.ts";

/** What a HelmChartConfig can add to a HelmChart. */
export interface Overrides {
  valuesContent?: string;
  values?: object;
  valuesSecrets?: { name: string; keys?: string[]; ignoreUpdates?: boolean }[];
  failurePolicy?: "" | "reinstall" | "abort" | "retry";
  serverSide?: "true" | "false" | "auto";
  forceConflicts?: boolean;
}

export interface ChartSpec extends Overrides {
  chart?: string;
  chartContent?: string;
  repo?: string;
  version?: string;
  targetNamespace?: string;
  createNamespace?: boolean;
  set?: Record<string, string | number>;
  timeout?: string;
  backOffLimit?: number;
  takeOwnership?: boolean;
  driver?: "secret" | "configmap";
  repoCA?: string;
  repoCAConfigMap?: { name?: string };
  authSecret?: { name?: string };
  authPassCredentials?: boolean;
  dockerRegistrySecret?: { name?: string };
  insecureSkipTLSVerify?: boolean;
  plainHTTP?: boolean;
  helmVersion?: string;
  jobImage?: string;
  podSecurityContext?: object;
  securityContext?: object;
}

/** Where helm keeps a release's records. */
export interface Place {
  namespace: string;
  driver: "secret" | "configmap";
}

/** The last run of helm that was begun. */
export interface Attempt extends Place {
  checksum: string;
  outcome: "Running" | "Succeeded" | "Failed";
}

export interface HelmChart extends KubeObject {
  metadata: NamespacedMeta;
  spec?: ChartSpec;
  status?: { conditions?: Condition[]; attempt?: Attempt };
}

export interface HelmChartConfig extends KubeObject {
  spec?: Overrides;
}

const GROUP = { group: "helm.cattle.io", version: "v1", namespaced: true };
export const HELM_CHARTS: Resource<HelmChart> = { ...GROUP, plural: "helmcharts", kind: "HelmChart" };
export const HELM_CHART_CONFIGS: Resource<HelmChartConfig> = {
  ...GROUP,
  plural: "helmchartconfigs",
  kind: "HelmChartConfig",
};

const TEXT = { type: "string" };
const NO_POD = "Has no effect, since helm runs in no pod.";
const anyObject = (description: string) => ({
  type: "object",
  description,
  "x-kubernetes-preserve-unknown-fields": true,
});
const reference = (description: string) => struct(description, { name: TEXT });

const OVERRIDES = {
  valuesContent: field("string", "Values, as the text of a YAML file."),
  values: anyObject("Values that go over those of valuesContent."),
  valuesSecrets: {
    type: "array",
    description: "Values in Secrets of this namespace, which go over the others in the order given.",
    items: {
      type: "object",
      required: ["name"],
      properties: {
        name: TEXT,
        keys: { type: "array", description: "The keys that each hold a YAML file.", items: TEXT },
        ignoreUpdates: field("boolean", "The Secret may be absent, and a change to it causes no upgrade."),
      },
    },
  },
  failurePolicy: field(
    "string",
    "What becomes of a failed release: reinstall (the default) uninstalls it first, retry upgrades it, abort leaves it.",
    { enum: ["", "reinstall", "abort", "retry"] },
  ),
  serverSide: field("string", "Helm 4's --server-side. The default is false.", { enum: ["true", "false", "auto"] }),
  forceConflicts: field("boolean", "Helm 4's --force-conflicts, for use with serverSide."),
};

const CHART_SPEC = struct("The chart, and how to install it.", {
  ...OVERRIDES,
  chart: field("string", "A chart's name in repo, the URL of an archive, or an oci:// reference."),
  chartContent: field("string", "A chart archive in base64. It takes the place of chart."),
  repo: field("string", "The URL of a chart repository."),
  version: field("string", "The chart's version, or a range. The default is the latest."),
  targetNamespace: field("string", "The release's namespace. The default is this object's."),
  createNamespace: field("boolean", "Make that namespace if it is absent."),
  set: {
    type: "object",
    description: "Single values by their paths, which go over all others.",
    additionalProperties: { "x-kubernetes-int-or-string": true },
  },
  timeout: field("string", "How long helm waits for each step, such as a hook. The default is 300s."),
  backOffLimit: field("integer", "How often a failure is retried. The default is 1000.", { minimum: 0 }),
  takeOwnership: field("boolean", "Adopt objects that exist already."),
  driver: field("string", "What holds the release's records.", { enum: ["secret", "configmap"] }),
  repoCA: field("string", "CA certificates to trust for the download, in PEM."),
  repoCAConfigMap: reference("A ConfigMap with more of them."),
  authSecret: reference("A Secret with the username and password for the repository or registry."),
  authPassCredentials: field("boolean", "Send those also to other hosts that the repository points to."),
  dockerRegistrySecret: reference("A Secret with a .dockerconfigjson for the registry."),
  insecureSkipTLSVerify: field("boolean", "Do not verify the certificate of the repository or registry."),
  plainHTTP: field("boolean", "Reach the registry without TLS."),
  bootstrap: field("boolean", "Always holds: helm needs neither a node nor the pods' network."),
  helmVersion: field("string", "v3 or v4. Either means the helm that the host has."),
  jobImage: field("string", NO_POD),
  podSecurityContext: anyObject(NO_POD),
  securityContext: anyObject(NO_POD),
});

const CHART_STATUS = struct("What came of it.", {
  conditions: {
    type: "array",
    description: "Ready, Failed and FieldsIgnored.",
    items: {
      type: "object",
      properties: {
        ...Object.fromEntries(["type", "status", "reason", "message", "lastTransitionTime"].map((it) => [it, TEXT])),
        observedGeneration: { type: "integer" },
      },
    },
  },
  attempt: struct("The last run of helm that was begun.", {
    namespace: TEXT,
    driver: TEXT,
    checksum: TEXT,
    outcome: TEXT,
  }),
});

export const HELM_KINDS: OwnKind[] = [
  {
    resource: HELM_CHART_CONFIGS,
    description: "Further settings for the HelmChart of the same name and namespace.",
    columns: {},
    properties: { spec: struct("These go over the HelmChart's own.", OVERRIDES) },
  },
  {
    resource: HELM_CHARTS,
    description: "A Helm release of this name, which the server installs, upgrades and uninstalls.",
    columns: {
      Chart: ".spec.chart",
      Version: ".spec.version",
      TargetNamespace: ".spec.targetNamespace",
      Status: '.status.conditions[?(@.type=="Ready")].reason',
    },
    hasStatusSubresource: true,
    properties: { spec: CHART_SPEC, status: CHART_STATUS },
  },
];
