import { CUSTOM_RESOURCE_DEFINITIONS } from "../api/generated/apiextensions-v1.ts";
import { INGRESS_CLASSES, INGRESSES, NETWORK_POLICIES } from "../api/generated/networking-v1.ts";
import { CIPHERS, type Cipher } from "../encryption/configuration.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { parseIp } from "../net/ip.ts";
import { type ApiServerArguments, readApiServerArguments } from "./apiserver-arguments.ts";
import { readChoice } from "./apiserver-settings.ts";
import { COMPONENT_ARGUMENT_NAMES, type ComponentArguments, readComponentArguments } from "./component-arguments.ts";
import { type ControllerArguments, readControllerArguments } from "./controller-arguments.ts";
import { Flags, type FlagValues } from "./flags.ts";
import {
  type DisabledNodeParts,
  DNS_PART_NAMES,
  defaultKubeconfig,
  type HostFacts,
  INGRESS_PART_NAMES,
  type NodeConfig,
  refuseProxyArguments,
  resolveNodeConfig,
} from "./node-config.ts";
import { readSchedulerArguments, type SchedulerArguments } from "./scheduler-arguments.ts";
import { readSecretSource, type SecretSource } from "./secret-source.ts";
import type { ServerFlag } from "./server-flags.ts";
import { resolveSnapshotConfig, type SnapshotConfig } from "./snapshot-config.ts";
import { readStoreSettings, type StoreSettings } from "./store-settings.ts";
import {
  badValue,
  readFileMode,
  readIp,
  readNamedValues,
  readPath,
  readPort,
  readPortRange,
  readSwitch,
} from "./values.ts";

export interface ServerConfig extends NodeConfig {
  /** Port 0 stands for any free one, until the server has chosen it. */
  listen: { address: string; port: number };
  /** Whether the store and the components open ports that nobody asked for. */
  opensDefaultPorts: boolean;
  advertise: { address: string; port: number };
  /** Whether that address is the node's, and so changes with it. */
  advertisesNode: boolean;
  tokens: Record<"server" | "agent", SecretSource | undefined>;
  tlsNames: string[];
  /** Without a cipher, the one in use stays. */
  secretsEncryption: { isOn: boolean; cipher: Cipher | undefined };
  store: StoreSettings;
  snapshots: SnapshotConfig;
  kubeconfig: { path: string; mode: number; group: string | undefined };
  nodePortRange: { first: number; last: number };
  apiServer: ApiServerArguments;
  controllers: ControllerArguments;
  scheduler: SchedulerArguments;
  cloud: ComponentArguments;
  /** Set when this server has no API server: the kubeconfig of the one that it works for. */
  remoteKubeconfig: string | undefined;
  disabled: DisabledNodeParts &
    Record<"agent" | "scheduler" | "controllers" | "cloud" | "balancer" | "metrics" | "runtimes" | "helm", boolean>;
  localStorage: { isEnabled: boolean; root: string | undefined };
  /** The names of `--disable` that are no built-in part. */
  disabledManifests: string[];
}

type ServerFlags = Flags<ServerFlag>;

const PARTS = [...DNS_PART_NAMES, ...INGRESS_PART_NAMES, "servicelb", "local-storage", "metrics-server", "runtimes"];
const CLOUD_FLAG = "kube-cloud-controller-manager-arg";
const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;

/** Checks the flags of `proa server` and fills in the defaults. Throws an `OperatorError` for the first that is wrong. */
export function resolveServerConfig(values: FlagValues<ServerFlag>, host: HostFacts): ServerConfig {
  const flags = new Flags(values);
  const apiServer = readApiServerArguments(flags.texts("kube-apiserver-arg"));
  const disabled = readDisabled(flags, apiServer);
  const controllers = readControllerArguments(flags.texts("kube-controller-manager-arg"));
  const remoteKubeconfig = flags.isOn("disable-apiserver")
    ? readRemoteKubeconfig(flags, values, disabled)
    : refuseRemoteSettings(flags, controllers);
  const bindAddress = flags.one("bind-address", readIp) ?? "0.0.0.0";
  const shared = resolveNodeConfig(flags, host, { runsPods: !disabled.agent });
  const port = flags.one("https-listen-port", (flag, text) => (text === "0" ? 0 : readPort(flag, text))) ?? 6443;
  const isBoundToOne = parseIp(bindAddress)?.value !== 0n && !isLoopback(bindAddress);
  const [external] = shared.tunnelsToExternalIps ? shared.node.externalIps : [];
  const advertised = flags.one("advertise-address", readIp) ?? external ?? (isBoundToOne ? bindAddress : undefined);
  const nodePortRange = flags.one("service-node-port-range", readPortRange) ?? { first: 30_000, last: 32_767 };
  refuseProxyArguments(flags);
  const cloudValues = readNamedValues(`--${CLOUD_FLAG}`, flags.texts(CLOUD_FLAG), COMPONENT_ARGUMENT_NAMES);
  return {
    ...shared,
    listen: { address: bindAddress, port },
    opensDefaultPorts: port !== 0,
    advertise: {
      address: advertised ?? shared.node.ips[0] ?? "",
      port: flags.one("advertise-port", readPort) ?? port,
    },
    advertisesNode: advertised === undefined,
    tokens: {
      server: readSecretSource(flags, "token", "token-file"),
      agent: readSecretSource(flags, "agent-token", "agent-token-file"),
    },
    tlsNames: flags.all("tls-san", (_flag, text) => text),
    secretsEncryption: {
      isOn: flags.one("secrets-encryption", readSwitch) ?? true,
      cipher: flags.one("secrets-encryption-provider", (flag, text) => readChoice(flag, text, CIPHERS)),
    },
    store: readStoreSettings(flags, shared.node.ips[0] ?? "127.0.0.1"),
    snapshots: resolveSnapshotConfig(values, shared.dataDirectory),
    kubeconfig: {
      path: flags.one("write-kubeconfig", readPath) ?? defaultKubeconfig(host),
      mode: flags.one("write-kubeconfig-mode", readFileMode) ?? 0o600,
      group: flags.texts("write-kubeconfig-group").at(-1),
    },
    nodePortRange: apiServer.nodePortRange ?? nodePortRange,
    apiServer,
    controllers,
    scheduler: readSchedulerArguments(flags.texts("kube-scheduler-arg")),
    cloud: readComponentArguments(`--${CLOUD_FLAG}`, cloudValues),
    remoteKubeconfig,
    disabled,
    localStorage: {
      isEnabled: !disabledNames(flags).includes("local-storage"),
      root: flags.one("default-local-storage-path", readPath),
    },
    disabledManifests: disabledNames(flags).filter((name) => !PARTS.includes(name)),
  };
}

function isLoopback(address: string): boolean {
  return address === "::1" || address.startsWith("127.");
}

function disabledNames(flags: ServerFlags): string[] {
  return flags.all("disable", (flag, text) => {
    if (!text.startsWith("-") && !MANIFEST_FILE.test(text)) return text;
    throw badValue(flag, text, `give one of ${PARTS.join(", ")}, or a manifest's name without its ending`);
  });
}

function readDisabled(flags: ServerFlags, { isEnabled }: ApiServerArguments): ServerConfig["disabled"] {
  const parts = disabledNames(flags);
  return {
    agent: flags.one("disable-agent", readSwitch) ?? flags.isOn("disable-apiserver"),
    scheduler: flags.isOn("disable-scheduler"),
    controllers: flags.isOn("disable-controller-manager"),
    cloud: flags.isOn("disable-cloud-controller") || flags.isOn("disable-apiserver"),
    balancer: parts.includes("servicelb"),
    proxy: flags.isOn("disable-kube-proxy"),
    // Each would wait for ever for a kind that is not served.
    policy: flags.isOn("disable-network-policy") || !isEnabled(NETWORK_POLICIES),
    ingress:
      parts.some((part) => INGRESS_PART_NAMES.includes(part)) ||
      ![INGRESSES, INGRESS_CLASSES, CUSTOM_RESOURCE_DEFINITIONS].every(isEnabled),
    dns: parts.some((part) => DNS_PART_NAMES.includes(part)),
    metrics: parts.includes("metrics-server"),
    runtimes: parts.includes("runtimes"),
    helm: flags.isOn("disable-helm-controller"),
  };
}

const FLAGS_WITHOUT_API_SERVER: readonly string[] = [
  "alsologtostderr",
  "cluster-cidr",
  "config",
  "debug",
  "disable-agent",
  "disable-apiserver",
  "disable-controller-manager",
  "disable-scheduler",
  "kube-controller-manager-arg",
  "kube-scheduler-arg",
  "kubeconfig",
  "log",
  "log-format",
  "node-name",
  "service-cidr",
] satisfies ServerFlag[];

function readRemoteKubeconfig(
  flags: ServerFlags,
  values: FlagValues<ServerFlag>,
  disabled: ServerConfig["disabled"],
): string {
  const refuse = (problem: string, fix: string): never => {
    throw new OperatorError(`--disable-apiserver ${problem}`, { fix });
  };
  if (!disabled.agent) refuse("cannot run an agent", "leave out --disable-agent=false");
  if (disabled.scheduler && disabled.controllers) {
    refuse("leaves nothing to run", "leave out --disable-scheduler or --disable-controller-manager");
  }
  for (const [name, given] of Object.entries(values)) {
    if (given.length === 0 || FLAGS_WITHOUT_API_SERVER.includes(name)) continue;
    refuse(`has no use for --${name}`, "leave it and its variable out: this server has no store, API server or agent");
  }
  return (
    flags.one("kubeconfig", readPath) ?? refuse("needs an API server to work for", "name one with --kubeconfig FILE")
  );
}

function refuseRemoteSettings(flags: ServerFlags, { serviceAccountKeyFile }: ControllerArguments): undefined {
  if (flags.one("kubeconfig", readPath) !== undefined) {
    throw new OperatorError("--kubeconfig needs --disable-apiserver", {
      fix: "add that, or use --write-kubeconfig to say where the admin's kubeconfig goes",
    });
  }
  if (serviceAccountKeyFile === undefined) return;
  throw new OperatorError("--kube-controller-manager-arg service-account-private-key-file needs --disable-apiserver", {
    fix: "leave it out: the controllers sign with the key of this server's own API server",
  });
}
