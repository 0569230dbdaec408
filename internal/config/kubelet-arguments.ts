import { parseQuantity, unitsOf } from "../api/quantity.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { PortSettings } from "../net/tls-server.ts";
import { bySignal, readAmount } from "./eviction-arguments.ts";
import { readFeatureGates } from "./feature-gates.ts";
import type { Read } from "./flags.ts";
import { openSslNameOf } from "./serving-arguments.ts";
import { badValue, readDelay, readNamedValues, readPath, readSwitch, splitList, splitPair } from "./values.ts";

export const KUBELET_FLAG = "--kubelet-arg";

interface Setting<T> {
  /** Upstream's flag. */
  name: string;
  /** Its place in upstream's KubeletConfiguration. */
  key: string;
  /** The default, as text. */
  usual: string;
  read: Read<T>;
}

const RESERVABLE = ["cpu", "memory", "ephemeral-storage", "pid"] as const;
export type Reserved = Partial<Record<(typeof RESERVABLE)[number], string>>;

const HARD_THRESHOLDS = [
  "memory.available<100Mi",
  "nodefs.available<5%",
  "nodefs.inodesFree<5%",
  "imagefs.available<5%",
  "imagefs.inodesFree<5%",
];

export const KUBELET_SETTINGS = {
  maxPods: setting("max-pods", "maxPods", "110", wholeNumber(1)),
  podPidsLimit: setting("pod-max-pids", "podPidsLimit", "-1", wholeNumber(-1)),
  staticPodPath: setting("pod-manifest-path", "staticPodPath", "", orUnset(readPath)),
  cgroupDriver: setting("cgroup-driver", "cgroupDriver", "", orUnset(oneOf("cgroupfs", "systemd"))),
  enforcesCpuLimits: setting("cpu-cfs-quota", "cpuCFSQuota", "true", readSwitch),
  kubeReserved: setting("kube-reserved", "kubeReserved", "", readReserved),
  systemReserved: setting("system-reserved", "systemReserved", "", readReserved),
  failsOnSwap: setting("fail-swap-on", "failSwapOn", "false", readSwitch),
  swapBehavior: setting("swap-behavior", "memorySwap.swapBehavior", "NoSwap", oneOf("NoSwap", "LimitedSwap")),
  evictionHard: setting("eviction-hard", "evictionHard", HARD_THRESHOLDS.join(), bySignal("<", readAmount)),
  evictionSoft: setting("eviction-soft", "evictionSoft", "", bySignal("<", readAmount)),
  evictionSoftGraceMs: setting("eviction-soft-grace-period", "evictionSoftGracePeriod", "", bySignal("=", readDelay)),
  evictionMaxGraceSeconds: setting("eviction-max-pod-grace-period", "evictionMaxPodGracePeriod", "0", wholeNumber(-1)),
  evictionMinimumReclaim: setting("eviction-minimum-reclaim", "evictionMinimumReclaim", "", bySignal("=", readAmount)),
  pressureTransitionMs: setting(
    "eviction-pressure-transition-period",
    "evictionPressureTransitionPeriod",
    "5m0s",
    readDelay,
  ),
  imageGcHighPercent: setting("image-gc-high-threshold", "imageGCHighThresholdPercent", "85", wholeNumber(0, 100)),
  imageGcLowPercent: setting("image-gc-low-threshold", "imageGCLowThresholdPercent", "80", wholeNumber(0, 100)),
  imageMinimumAgeMs: setting("minimum-image-ttl-duration", "imageMinimumGCAge", "2m0s", readDelay),
  /** 0 for none. */
  imageMaximumAgeMs: setting("image-maximum-gc-age", "imageMaximumGCAge", "0s", readDelay),
  serializesPulls: setting("serialize-image-pulls", "serializeImagePulls", "false", readSwitch),
  maxParallelPulls: setting("max-parallel-image-pulls", "maxParallelImagePulls", "5", wholeNumber(1)),
  logMaxBytes: setting("container-log-max-size", "containerLogMaxSize", "10Mi", readSize),
  logMaxFiles: setting("container-log-max-files", "containerLogMaxFiles", "5", wholeNumber(2)),
  allowedUnsafeSysctls: setting("allowed-unsafe-sysctls", "allowedUnsafeSysctls", "", readSysctlPatterns),
  seccompDefault: setting("seccomp-default", "seccompDefault", "false", readSwitch),
  /** With `external`, a cloud controller sets the Node's addresses, and no pod runs until it has. */
  cloudProvider: setting("cloud-provider", "cloudProvider", "", orUnset(oneOf("external"))),
  providerId: setting(
    "provider-id",
    "providerID",
    "",
    orUnset((_flag, text) => text),
  ),
  tlsCertFile: setting("tls-cert-file", "tlsCertFile", "", orUnset(readPath)),
  tlsKeyFile: setting("tls-private-key-file", "tlsPrivateKeyFile", "", orUnset(readPath)),
  tlsMinVersion: setting("tls-min-version", "tlsMinVersion", "", orUnset(oneOf("VersionTLS12", "VersionTLS13"))),
  tlsCipherSuites: setting("tls-cipher-suites", "tlsCipherSuites", "", readCipherSuites),
  /** 0 for none. */
  streamIdleMs: setting("streaming-connection-idle-timeout", "streamingConnectionIdleTimeout", "4h0m0s", readIdleDelay),
  protectsKernel: setting("protect-kernel-defaults", "protectKernelDefaults", "false", readSwitch),
  readOnlyPort: setting("read-only-port", "readOnlyPort", "0", only(0, "the kubelet has no port without credentials")),
  allowsAnonymous: setting(
    "anonymous-auth",
    "authentication.anonymous.enabled",
    "false",
    only(false, "every caller must be known"),
  ),
  authorizationMode: setting(
    "authorization-mode",
    "authorization.mode",
    "Webhook",
    only("Webhook", "the API server decides on every call"),
  ),
  clientCaFile: setting("client-ca-file", "authentication.x509.clientCAFile", "", orUnset(readPath)),
};

type Table = typeof KUBELET_SETTINGS;
export type KubeletSettings = { [Name in keyof Table]: ReturnType<Table[Name]["read"]> };

export function readKubeletArguments(texts: readonly string[]): KubeletSettings {
  const names = Object.values(KUBELET_SETTINGS).map(({ name }) => name);
  // `config` has been replaced by the settings in its file.
  const valuesOf = readNamedValues(KUBELET_FLAG, texts, [...names, "config", "feature-gates"], new Map(), names);
  readFeatureGates(`${KUBELET_FLAG} feature-gates`, splitList(valuesOf("feature-gates")), []);
  const entries = Object.entries(KUBELET_SETTINGS).map(([field, { name, usual, read }]) => [
    field,
    read(`${KUBELET_FLAG} ${name}`, valuesOf(name).at(-1) ?? usual),
  ]);
  const settings: KubeletSettings = Object.fromEntries(entries);
  checkTogether(settings);
  return settings;
}

export function kubeletPortSettings({ tlsMinVersion, tlsCipherSuites }: KubeletSettings): PortSettings {
  return {
    minVersion: tlsMinVersion === "VersionTLS13" ? "TLSv1.3" : "TLSv1.2",
    ciphers: tlsCipherSuites.map((name) => openSslNameOf(KUBELET_FLAG, name)).join(":") || undefined,
  };
}

function checkTogether(settings: KubeletSettings): void {
  const refuse = (problem: string, fix: string): never => {
    throw new OperatorError(`${KUBELET_FLAG} ${problem}`, { fix });
  };
  if (settings.imageGcLowPercent >= settings.imageGcHighPercent && settings.imageGcHighPercent > 0) {
    refuse("image-gc-low-threshold is not below image-gc-high-threshold", "set both: the defaults are 80 and 85");
  }
  const graceless = Object.keys(settings.evictionSoft).find((signal) => !(signal in settings.evictionSoftGraceMs));
  if (graceless !== undefined) {
    refuse(`eviction-soft has no grace period for ${graceless}`, `add eviction-soft-grace-period=${graceless}=1m`);
  }
  if ((settings.tlsCertFile === undefined) !== (settings.tlsKeyFile === undefined)) {
    refuse("tls-cert-file and tls-private-key-file go together", "give both, or neither");
  }
}

function setting<T>(name: string, key: string, usual: string, read: Read<T>): Setting<T> {
  return { name, key, usual, read };
}

function orUnset<T>(read: Read<T>): Read<T | undefined> {
  return (flag, text) => (text === "" ? undefined : read(flag, text));
}

function oneOf<const T extends string>(...choices: T[]): Read<T> {
  return (flag, text) => {
    const choice = choices.find((known) => known === text);
    if (choice === undefined) throw badValue(flag, text, `give ${choices.join(" or ")}`);
    return choice;
  };
}

/** For what hardening guides ask, and proa always does. */
function only<T>(value: T, why: string): Read<T> {
  return (flag, text) => {
    if (text === String(value)) return value;
    throw badValue(flag, text, `give ${value}, or leave it out: ${why}`);
  };
}

function readCipherSuites(flag: string, text: string): string[] {
  return splitList([text]).filter((name) => openSslNameOf(flag, name));
}

// A socket's timer overflows past 24 days.
function readIdleDelay(flag: string, text: string): number {
  return Math.min(readDelay(flag, text), 2 ** 31 - 1);
}

function wholeNumber(least: number, most = 2 ** 31 - 1): Read<number> {
  return (flag, text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw badValue(flag, text, `give a whole number from ${least} to ${most}`);
  };
}

function readSize(flag: string, text: string): number {
  if ((parseQuantity(text)?.nanos ?? 0n) > 0n) return Number(unitsOf(text));
  throw badValue(flag, text, "give a size, as in 10Mi");
}

function readReserved(flag: string, text: string): Reserved {
  const pairs = splitList([text]).map((item) => {
    const [name, amount = ""] = splitPair(item);
    if (RESERVABLE.some((known) => known === name) && (parseQuantity(amount)?.nanos ?? -1n) >= 0n)
      return [name, amount];
    throw badValue(flag, item, `give NAME=QUANTITY, as in memory=500Mi, with one of ${RESERVABLE.join(", ")}`);
  });
  return Object.fromEntries(pairs);
}

// Any other sysctl belongs to the whole host.
const NAMESPACED_SYSCTL = /^(?:kernel[./](?:shm[\w]*\*?|msg[\w]*\*?|sem)|(?:fs[./]mqueue|net)[./][\w./-]*\*?)$/;

function readSysctlPatterns(flag: string, text: string): string[] {
  const patterns = splitList([text]);
  const wrong = patterns.find((pattern) => !NAMESPACED_SYSCTL.test(pattern));
  if (wrong === undefined) return patterns;
  throw badValue(flag, wrong, "give names within kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* and net.*");
}
