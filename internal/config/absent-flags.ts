import { OperatorError } from "../errors/operator-error.ts";
import type { Flag, Values } from "./flags.ts";
import { readSwitch, splitPair } from "./values.ts";

/** A flag of k3s's for something that proa lacks. Its `help` says what holds instead. */
export interface AbsentFlag extends Flag {
  /** Set where going on without it would leave the host less safe than its operator thinks. */
  isRefused?: boolean;
  /** The value that asks for what proa does anyway. For a switch it is `false`, unless this says otherwise. */
  usual?: string;
}

/** A setting that has no effect, and why. */
export interface Ignored {
  setting: string;
  why: string;
}

const value = "value";
const NO_BALANCER = "an agent turns to the next server by itself, with no local port";
const NO_VPN = "proa joins no VPN: bring it up first, and name its link in --flannel-iface";
const OWN_CNI = "proa does not run flannel: for another pod network, give --flannel-backend none and install a CNI";
const NO_PROVIDERS = "proa runs no credential provider: put logins in registries.yaml or in imagePullSecrets";
const HOST_HELM = "HelmCharts are installed by the host's helm, not by Jobs";

export const ABSENT_FLAGS: Record<string, AbsentFlag> = {
  v: { short: "v", value, usual: "0", help: "the log has no numbered levels: give --debug" },
  vmodule: { value, help: "the log has no levels by file: give --debug" },
  "lb-server-port": { value, help: NO_BALANCER },
  "disable-apiserver-lb": { help: NO_BALANCER },
  "image-credential-provider-bin-dir": { value, help: NO_PROVIDERS },
  "image-credential-provider-config": { value, help: NO_PROVIDERS },
  "image-service-endpoint": { value, help: "images come through the runtime's own socket" },
  docker: { help: "pods run on proa's containerd, or on the CRI runtime of --container-runtime-endpoint" },
  snapshotter: { value, usual: "overlayfs", help: "containerd keeps layers with overlayfs" },
  "pause-image": { value, help: "the pause image is built in, and never pulled" },
  "nonroot-devices": { help: "set device_ownership_from_security_context in a drop-in for containerd" },
  "flannel-conf": { value, isRefused: true, help: OWN_CNI },
  "flannel-cni-conf": { value, isRefused: true, help: OWN_CNI },
  "vpn-auth": { value, isRefused: true, help: NO_VPN },
  "vpn-auth-file": { value, isRefused: true, help: NO_VPN },
  rootless: { isRefused: true, help: "pods need root: without it, run the control plane alone with --disable-agent" },
  "enable-pprof": { help: "proa has no profiler" },
  "prefer-bundled-bin": { help: "proa bundles no programs, and runs the host's" },
  "tls-san-security": { usual: "true", help: "the certificate never takes names from clients: give --tls-san" },
  "egress-selector-mode": { value, usual: "agent", help: "a server always reaches a joined node through its tunnel" },
  "servicelb-namespace": { value, help: "the load balancer has no pods" },
  "etcd-expose-metrics": { help: "the store has no port for metrics" },
  "disable-etcd": { isRefused: true, help: "each server keeps the store, unless --datastore-endpoint names another" },
  "system-default-registry": { value, help: "no built-in part pulls an image" },
  "helm-job-image": { value, help: HOST_HELM },
  "helm-controller-arg": { value, repeatable: true, help: HOST_HELM },
  "embedded-registry": { help: "nodes share no images: use a mirror, or agent/images" },
  "supervisor-metrics": { help: "there is no supervisor: the API server has /metrics" },
};

/** Components' settings that only tune what proa does not have. Any other that it lacks is refused. */
const TUNING = {
  "kube-proxy-arg": {
    names: /^(?:proxy-mode|metrics-bind-address|v|(?:ipvs|conntrack)-.+|.+-sync-period)$/,
    why: "the service proxy always uses nftables, and has its metrics on 127.0.0.1:10256",
  },
  "kubelet-arg": {
    names: /^(?:make-iptables-util-chains|event-qps|event-burst|kube-api-qps|kube-api-burst|v)$/,
    why: "proa's kubelet has no such chains, rates or levels to set",
  },
  "etcd-arg": {
    names: /^(?:heartbeat-interval|election-timeout|snapshot-count|auto-compaction-.+)$/,
    why: "the built-in store has its own timing",
  },
};

/** Takes out what proa lacks, and throws for what it must not go on without. */
export function withoutAbsent(given: Values): { values: Values; ignored: Ignored[] } {
  const values = { ...given };
  const ignored: Ignored[] = [];
  for (const [name, flag] of Object.entries(ABSENT_FLAGS)) {
    const text = values[name]?.at(-1);
    delete values[name];
    if (text === undefined || asksNothing(name, flag, text)) continue;
    // The value stays out of both, since it may be a key.
    if (flag.isRefused) throw new OperatorError(`--${name} is not supported`, { fix: `leave it out; ${flag.help}` });
    ignored.push({ setting: name, why: flag.help });
  }
  const nameIn = (text: string): string => splitPair(text.replace(/^--/, ""))[0];
  for (const [flag, { names, why }] of Object.entries(TUNING)) {
    const texts = given[flag] ?? [];
    values[flag] = texts.filter((text) => !names.test(nameIn(text)));
    for (const name of texts.map(nameIn)) if (names.test(name)) ignored.push({ setting: `${flag} ${name}`, why });
  }
  return { values, ignored };
}

function asksNothing(name: string, { value, usual }: AbsentFlag, text: string): boolean {
  return value === undefined ? String(readSwitch(`--${name}`, text)) === (usual ?? "false") : text === usual;
}
