import { type Tool, toolPath } from "./tools.ts";

export const UPSTREAM_PARTS = [
  "etcd",
  "containerd",
  "apiserver",
  "controllers",
  "scheduler",
  "kubelet",
  "proxy",
] as const;
export type UpstreamPart = (typeof UPSTREAM_PARTS)[number];

export const CONFIG_FOLDER = "/etc/kubernetes";
export const ADMIN_KUBECONFIG = `${CONFIG_FOLDER}/super-admin.conf`;
export const KUBELET_CONFIG = `${CONFIG_FOLDER}/kubelet.json`;
export const CONTAINERD_CONFIG = "/etc/containerd/upstream.toml";
export const CONTAINERD_SOCKET = "/run/containerd/containerd.sock";
export const PKI = `${CONFIG_FOLDER}/pki`;
/** Every part serves with the API server's certificate, and so spends no time on making an RSA key. */
export const SERVING = { cert: `${PKI}/apiserver.crt`, key: `${PKI}/apiserver.key` };
const POD_NETWORK = "10.42.0.0/16";
export const SERVICE_NETWORK = "10.43.0.0/16";
/** High enough that no client of upstream's waits for its own rate limit. */
export const CLIENT_RATE = { qps: 1000, burst: 2000 };

/** Flags without their dashes. */
export type Flags = Record<string, string | number | boolean>;

const ETCD_URL = "http://127.0.0.1:2379";
const RATE_FLAGS = { "kube-api-qps": CLIENT_RATE.qps, "kube-api-burst": CLIENT_RATE.burst };
const SERVING_FLAGS = { "tls-cert-file": SERVING.cert, "tls-private-key-file": SERVING.key };
const TOOLS: Record<Exclude<UpstreamPart, "containerd">, Tool> = {
  etcd: "etcd",
  apiserver: "kube-apiserver",
  controllers: "kube-controller-manager",
  scheduler: "kube-scheduler",
  kubelet: "kubelet",
  proxy: "kube-proxy",
};

/** A part's command line on the host at `address`. An extra flag replaces ours of the same name. */
export function commandOf(part: UpstreamPart, address: string, extra: Flags = {}): [string, string[]] {
  const flags = Object.entries({ ...defaultFlags(address)[part], ...extra }).filter(
    ([name]) => !(name === "authorization-mode" && "authorization-config" in extra),
  );
  return [part === "containerd" ? part : toolPath(TOOLS[part]), flags.map(([name, value]) => `--${name}=${value}`)];
}

function defaultFlags(address: string): Record<UpstreamPart, Flags> {
  return {
    etcd: { "data-dir": "/var/lib/etcd", "listen-client-urls": ETCD_URL, "advertise-client-urls": ETCD_URL },
    containerd: { config: CONTAINERD_CONFIG },
    apiserver: apiServerFlags(address),
    controllers: {
      ...RATE_FLAGS,
      ...SERVING_FLAGS,
      kubeconfig: `${CONFIG_FOLDER}/controller-manager.conf`,
      "leader-elect": false,
      controllers: "*,bootstrapsigner,tokencleaner",
      "use-service-account-credentials": true,
      "service-account-private-key-file": `${PKI}/sa.key`,
      "root-ca-file": `${PKI}/ca.crt`,
      "cluster-signing-cert-file": `${PKI}/ca.crt`,
      "cluster-signing-key-file": `${PKI}/ca.key`,
      "allocate-node-cidrs": true,
      "cluster-cidr": POD_NETWORK,
    },
    scheduler: {
      ...RATE_FLAGS,
      ...SERVING_FLAGS,
      kubeconfig: `${CONFIG_FOLDER}/scheduler.conf`,
      "leader-elect": false,
    },
    kubelet: { config: KUBELET_CONFIG, kubeconfig: `${CONFIG_FOLDER}/kubelet.conf`, "node-ip": address },
    proxy: {
      ...RATE_FLAGS,
      kubeconfig: ADMIN_KUBECONFIG,
      "proxy-mode": "nftables",
      "cluster-cidr": POD_NETWORK,
      // Zero leaves these alone: the size of the table is the whole machine's.
      "conntrack-max-per-core": 0,
      "conntrack-tcp-timeout-established": 0,
      "conntrack-tcp-timeout-close-wait": 0,
    },
  };
}

function apiServerFlags(address: string): Flags {
  return {
    ...SERVING_FLAGS,
    "etcd-servers": ETCD_URL,
    "advertise-address": address,
    "service-cluster-ip-range": SERVICE_NETWORK,
    "allow-privileged": true,
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "enable-bootstrap-token-auth": true,
    "client-ca-file": `${PKI}/ca.crt`,
    // The administrator's own certificate, so that logs and exec need no role binding first.
    "kubelet-client-certificate": `${PKI}/admin.crt`,
    "kubelet-client-key": `${PKI}/admin.key`,
    "kubelet-preferred-address-types": "InternalIP",
    "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
    "service-account-key-file": `${PKI}/sa.pub`,
    "service-account-signing-key-file": `${PKI}/sa.key`,
    "requestheader-client-ca-file": `${PKI}/front-proxy-ca.crt`,
    "requestheader-allowed-names": "front-proxy-client",
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "proxy-client-cert-file": `${PKI}/front-proxy-client.crt`,
    "proxy-client-key-file": `${PKI}/front-proxy-client.key`,
  };
}
