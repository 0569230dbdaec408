import { COMPONENT_ARGUMENT_NAMES, type ComponentArguments, readComponentArguments } from "./component-arguments.ts";
import { currentControllerName } from "./controller-names.ts";
import { badValue, readDelay, readNamedValues, readPeriod, readSwitch, splitList } from "./values.ts";

const FLAG = "--kube-controller-manager-arg";

type Read = (flag: string, text: string) => number;

/** Each setting's name and default are upstream's. */
const SETTINGS = {
  nodeGraceMs: ["node-monitor-grace-period", readPeriod, "50s"],
  nodeStartupGraceMs: ["node-startup-grace-period", readPeriod, "1m"],
  // Upstream's 5s would wake an idle server between heartbeats.
  nodeMonitorPeriodMs: ["node-monitor-period", readPeriod, "12.5s"],
  nodeEvictionsPerSecond: ["node-eviction-rate", readNumber, "0.1"],
  secondaryNodeEvictionsPerSecond: ["secondary-node-eviction-rate", readNumber, "0.01"],
  largeZoneNodes: ["large-cluster-size-threshold", readInteger, "50"],
  unhealthyZoneShare: ["unhealthy-zone-threshold", readNumber, "0.55"],
  nodePrefixLength: ["node-cidr-mask-size", readPrefixLength, "24"],
  maxTerminatedPods: ["terminated-pod-gc-threshold", readInteger, "12500"],
  signingDurationMs: ["cluster-signing-duration", readPeriod, "8760h"],
  legacyTokenCleanUpMs: ["legacy-service-account-token-clean-up-period", readPeriod, "8760h"],
  autoscalerPeriodMs: ["horizontal-pod-autoscaler-sync-period", readPeriod, "15s"],
  autoscalerTolerance: ["horizontal-pod-autoscaler-tolerance", readNumber, "0.1"],
  downscaleStabilizationMs: ["horizontal-pod-autoscaler-downscale-stabilization", readDelay, "5m"],
  cpuInitializationMs: ["horizontal-pod-autoscaler-cpu-initialization-period", readDelay, "5m"],
  initialReadinessDelayMs: ["horizontal-pod-autoscaler-initial-readiness-delay", readDelay, "30s"],
} satisfies Record<string, [name: string, read: Read, standard: string]>;

const NO_FORCED_DETACH = "disable-force-detach-on-timeout";

const OWN_ACCOUNTS = "use-service-account-credentials";

const NAMES = [
  "controllers",
  NO_FORCED_DETACH,
  "service-account-private-key-file",
  OWN_ACCOUNTS,
  ...COMPONENT_ARGUMENT_NAMES,
  ...Object.values(SETTINGS).map(([name]) => name),
];
const ALIASES = new Map([["node-cidr-mask-size-ipv4", "node-cidr-mask-size"]]);

export type ControllerTuning = Record<keyof typeof SETTINGS, number>;

/** What `--kube-controller-manager-arg` sets. */
export interface ControllerArguments extends ControllerTuning {
  /** Whether each controller runs, by today's names. `*` stands for those that are not named. */
  switches: ReadonlyMap<string, boolean>;
  component: ComponentArguments;
  /** Leaves a volume on a node that is not ready, however long it has been unwanted there. */
  disablesForcedDetach: boolean;
  /** For when the API server is another's. */
  serviceAccountKeyFile: string | undefined;
}

export function readControllerArguments(texts: readonly string[]): ControllerArguments {
  const valuesOf = readNamedValues(FLAG, texts, NAMES, ALIASES);
  if (!readSwitch(`${FLAG} ${OWN_ACCOUNTS}`, valuesOf(OWN_ACCOUNTS).at(-1) ?? "true")) {
    throw badValue(`${FLAG} ${OWN_ACCOUNTS}`, "false", "leave it out: each controller has its own account");
  }
  const tuning = Object.entries(SETTINGS).map(([key, [name, read, standard]]) => [
    key,
    read(`${FLAG} ${name}`, valuesOf(name).at(-1) ?? standard),
  ]);
  const switches = readSwitches(splitList(valuesOf("controllers")));
  return {
    ...(Object.fromEntries(tuning) as ControllerTuning),
    switches,
    component: readComponentArguments(FLAG, valuesOf),
    disablesForcedDetach: readSwitch(`${FLAG} ${NO_FORCED_DETACH}`, valuesOf(NO_FORCED_DETACH).at(-1) ?? "false"),
    serviceAccountKeyFile: valuesOf("service-account-private-key-file").at(-1),
  };
}

/** As upstream has it, the first mention of a controller holds, and without `*` only those named run. */
function readSwitches(items: string[]): Map<string, boolean> {
  const switches = new Map([["*", items.length === 0 || items.includes("*")]]);
  for (const item of items.filter((text) => text !== "*")) {
    const name = currentControllerName(item.replace(/^-/, ""));
    if (name === undefined) {
      throw badValue(`${FLAG} controllers`, item, "give upstream's names, as in *,-endpoints-controller");
    }
    if (!switches.has(name)) switches.set(name, !item.startsWith("-"));
  }
  return switches;
}

function readNumber(flag: string, text: string): number {
  if (/^(?:\d{1,9}(?:\.\d*)?|\.\d+)$/.test(text)) return Number(text);
  throw badValue(flag, text, "give a number of 0 or more, as in 0.1");
}

function readInteger(flag: string, text: string): number {
  if (/^-?\d{1,9}$/.test(text)) return Number(text);
  throw badValue(flag, text, "give a whole number");
}

function readPrefixLength(flag: string, text: string): number {
  if (/^\d\d?$/.test(text) && Number(text) >= 8 && Number(text) <= 30) return Number(text);
  throw badValue(flag, text, "give a prefix length from 8 to 30");
}
