import { realpathSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { resolve } from "node:path";
import { readSettingsFile, readSettingsText } from "../../config/settings-file.ts";
import { badValue, readPeriod, readPort } from "../../config/values.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { LOOPBACK } from "../forwarder.ts";
import type { SharedPath } from "../own-root.ts";
import { isBelow } from "../procfs.ts";
import { readSandboxName } from "./records.ts";

/** As the command line gives them. */
export interface SandboxFlags {
  name: string;
  nodes: string;
  timeout: string;
  wait: boolean;
  offline?: boolean;
  port?: string[];
  mount?: string[];
  image?: string[];
  config?: string;
  agentConfig?: string;
  logs?: string;
}

/** Plain data with absolute paths, so that another process can make the sandbox. */
export interface SandboxSpec {
  name: string;
  nodeCount: number;
  timeoutMs: number;
  waitsForNodes: boolean;
  isOffline: boolean;
  ports: PortMapping[];
  mounts: SharedPath[];
  images: string[];
  configs: Record<"server" | "agent", NodeSettings>;
  logsFolder: string | undefined;
}

export interface PortMapping {
  address: string;
  /** 0 for any free one. */
  port: number;
  nodePort: number;
}

export interface NodeSettings {
  text: string;
  /** Those of the sandbox's defaults that the text does not set. */
  kubeletDefaults: string[];
}

const MAX_NODES = 32;
// The disk is the machine's, however full that is, and a loaded image cannot be pulled again.
const KUBELET_DEFAULTS = { "eviction-hard": "nodefs.available<100Mi", "image-gc-high-threshold": "100" };
/** With a mount over one of these, a node would not start, or would write its own state to the machine. */
const NODE_PATHS = [
  "/etc/proa/config.yaml",
  "/etc/proa/config.yaml.d",
  "/etc/proa/proa.yaml",
  "/proc",
  "/run/proa",
  "/run/sandbox",
  "/sys",
  "/usr/bin",
  "/var/lib/kubelet",
  "/var/lib/proa/agent/containerd",
  "/var/lib/proa/server/db",
  "/var/log",
];
/** The sandbox finds and joins its nodes by the defaults of these. */
const FIXED_KEYS = [
  "bind-address",
  "container-runtime-endpoint",
  "data-dir",
  "disable-agent",
  "disable-apiserver",
  "https-listen-port",
  "kubeconfig",
  "node-ip",
  "node-name",
  "server",
  "write-kubeconfig",
];

/** Checks all that can be checked before anything is made. */
export async function readSpec(flags: SandboxFlags): Promise<SandboxSpec> {
  const nodeCount = /^\d{1,2}$/.test(flags.nodes) ? Number(flags.nodes) : 0;
  if (nodeCount < 1 || nodeCount > MAX_NODES) throw badValue("--nodes", flags.nodes, `give 1 to ${MAX_NODES}`);
  if (nodeCount === 1 && flags.agentConfig !== undefined) {
    throw new OperatorError("--agent-config is for the nodes after the first", {
      fix: "add --nodes 2, or use --config",
    });
  }
  return {
    name: readSandboxName(flags.name),
    nodeCount,
    timeoutMs: readPeriod("--timeout", flags.timeout),
    waitsForNodes: flags.wait,
    isOffline: flags.offline === true,
    ports: (flags.port ?? []).map(readPortMapping),
    mounts: (flags.mount ?? []).map(readMount),
    images: (flags.image ?? []).map(readArchivePath),
    configs: {
      server: await readNodeSettings("--config", flags.config, FIXED_KEYS),
      agent: await readNodeSettings("--agent-config", flags.agentConfig, [...FIXED_KEYS, "token", "token-file"]),
    },
    logsFolder: flags.logs === undefined ? undefined : resolve(flags.logs),
  };
}

export function readPortMapping(text: string): PortMapping {
  if (/\/(udp|sctp)$/i.test(text)) throw badValue("--port", text, "map a TCP port: no other protocol is supported");
  const [, bracketed, plain, port, nodePort] = /^(?:(?:\[(.+)\]|([^:]+)):)?(\d+):(\d+)(?:\/tcp)?$/i.exec(text) ?? [];
  const address = bracketed ?? plain ?? LOOPBACK;
  if (port === undefined || nodePort === undefined || isIP(address) === 0) {
    throw badValue("--port", text, "give [ADDRESS:]PORT:NODE_PORT, as in 8080:80");
  }
  return { address, port: port === "0" ? 0 : readPort("--port", port), nodePort: readPort("--port", nodePort) };
}

export function readMount(text: string): SharedPath {
  const [, given, path, mode] = /^([^:]+?)(?::(\/[^:]*))?(?::(ro|rw))?$/.exec(text) ?? [];
  if (given === undefined) throw badValue("--mount", text, "give PATH[:/NODE_PATH][:ro], as in ./data:/data:ro");
  const target = resolve(path ?? given);
  const covered = NODE_PATHS.find((own) => own === target || isBelow(own, target.replace(/\/$/, "")));
  if (covered !== undefined) throw badValue("--mount", text, `give a path that leaves each node its own ${covered}`);
  try {
    return { source: realpathSync(given), target, isReadOnly: mode === "ro" };
  } catch (cause) {
    throw new OperatorError(`cannot mount ${given}: ${messageOf(cause)}`, {
      fix: "make it, or correct --mount",
      cause,
    });
  }
}

export function readArchivePath(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return resolve(path);
  throw new OperatorError(`${path} is not a file`, {
    fix: 'give an archive of images, as "docker save -o image.tar IMAGE" writes',
  });
}

async function readNodeSettings(flag: string, file: string | undefined, fixed: string[]): Promise<NodeSettings> {
  const options = { flag, mayBeAbsent: false, example: "disable: [ingress]" };
  const pairs = file === undefined ? [] : await readSettingsFile(file, options);
  const keys = pairs.map(([key]) => key.replace(/\+$/, ""));
  const taken = fixed.find((key) => keys.includes(key));
  if (taken !== undefined) {
    throw new OperatorError(`${file} sets ${taken}, which a sandbox chooses for its nodes`, { fix: "remove that key" });
  }
  const given = pairs.flatMap(([, value], at) => (keys[at] === "kubelet-arg" ? [value].flat() : []));
  const names = given.map((argument) => String(argument).replace(/^--|=.*/gs, ""));
  // A kubelet's file may set anything, and an argument would overrule it.
  const open = names.includes("config")
    ? []
    : Object.entries(KUBELET_DEFAULTS).filter(([name]) => !names.includes(name));
  return {
    text: (file === undefined ? undefined : await readSettingsText(file, options)) ?? "",
    kubeletDefaults: open.map((pair) => pair.join("=")),
  };
}
