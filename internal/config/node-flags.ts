import type { Flag } from "./flags.ts";

/** The flags that `proa server` and `proa agent` share. Where k3s has one for the job, it has the same name and meaning. */
export const NODE_FLAGS = {
  config: {
    short: "c",
    value: "file",
    env: "PROA_CONFIG_FILE",
    help: "a YAML file with these flags as its keys (default: /etc/proa/config.yaml)",
  },
  "data-dir": {
    short: "d",
    value: "folder",
    env: "PROA_DATA_DIR",
    help: "where state is kept (default: /var/lib/proa, or ~/.proa without root)",
  },
  debug: { env: "PROA_DEBUG", help: "log more" },
  log: { short: "l", value: "file", help: "write the log to this file, instead of the standard error" },
  alsologtostderr: { help: "with --log: write it to the standard error too" },
  "log-format": { value: "format", help: "text, or json for one object a line (default: text)" },
  token: { short: "t", value: "token", env: "PROA_TOKEN", help: "the secret by which nodes join the cluster" },
  "token-file": { value: "file", env: "PROA_TOKEN_FILE", help: "a file that holds it" },
  "cluster-cidr": {
    value: "range",
    repeatable: true,
    help: "the pods' addresses, IPv4 and perhaps IPv6 (default: 10.42.0.0/16)",
  },
  "service-cidr": {
    value: "range",
    repeatable: true,
    help: "the Services' addresses, IPv4 and perhaps IPv6 (default: 10.43.0.0/16)",
  },
  "flannel-backend": { value: "name", help: "how pods reach other nodes: vxlan, host-gw or none (default: vxlan)" },
  "flannel-iface": { value: "link", help: "the link that has this node's address (default: the default route's)" },
  "flannel-mtu": { value: "bytes", help: "the largest packet that reaches other nodes, if less than the link's MTU" },
  "flannel-offload": { help: "leave the tunnel's checksums to the network card: faster, but some drivers spoil them" },
  "flannel-external-ip": { help: "send pods' traffic to each node's --node-external-ip, as across NAT" },
  "flannel-ipv6-masq": { help: "masquerade IPv6 that leaves the cluster (default: if the pods' range is private)" },
  "cluster-dns": {
    value: "ip",
    repeatable: true,
    help: "the address of the cluster's DNS (default: the tenth of the Services' range)",
  },
  "cluster-domain": { value: "name", help: "the cluster's DNS domain (default: cluster.local)" },
  "node-name": { value: "name", env: "PROA_NODE_NAME", help: "this node's name (default: the host's)" },
  "with-node-id": { help: "end that name with an ID that this host makes once" },
  "node-ip": {
    short: "i",
    value: "ip",
    repeatable: true,
    help: "this node's addresses (default: those of the default route's link, as they change)",
  },
  "node-external-ip": { value: "ip", repeatable: true, help: "an address at which the outside reaches this node" },
  "node-internal-dns": { value: "name", repeatable: true, help: "a name by which the cluster reaches this node" },
  "node-external-dns": { value: "name", repeatable: true, help: "a name by which the outside reaches this node" },
  "protect-kernel-defaults": { help: "start only if the kernel has the settings that a hardened kubelet expects" },
  selinux: { help: "start only if the host has SELinux, which pods then get whether or not this is set" },
  "node-label": { value: "key=value", repeatable: true, help: "a label for the node, set when it registers" },
  "node-taint": { value: "key=value:effect", repeatable: true, help: "a taint for the node, set when it registers" },
  "resolv-conf": {
    value: "file",
    env: "PROA_RESOLV_CONF",
    help: "the resolvers for names outside the cluster (default: the host's)",
  },
  "drop-search-domain": { value: "name", repeatable: true, help: "a search domain of the host's to keep from pods" },
  "container-runtime-endpoint": { value: "socket", help: "a CRI runtime to use instead of starting containerd" },
  "default-runtime": { value: "name", help: "the runtime of pods that name no RuntimeClass (default: runc)" },
  "private-registry": {
    value: "file",
    help: "mirrors, logins and CAs of registries (default: /etc/proa/registries.yaml)",
  },
  "disable-default-registry-endpoint": { help: "do not fall back on a registry itself when it has mirrors" },
  "kubelet-arg": { value: "name=value", repeatable: true, help: "a setting of the kubelet, by upstream's name" },
  "kube-proxy-arg": {
    value: "name=value",
    repeatable: true,
    help: "a setting of the service proxy, by upstream's name",
  },
  "disable-kube-proxy": { help: "leave out the service proxy" },
} satisfies Record<string, Flag>;

export type NodeFlag = keyof typeof NODE_FLAGS;

export const AGENT_FLAGS = {
  ...NODE_FLAGS,
  server: { short: "s", value: "url", env: "PROA_URL", help: "the server to join, as in https://192.168.1.10:6443" },
  kubeconfig: { value: "file", help: "instead of joining: any API server to work for, and this node's credentials" },
  "bind-address": { value: "ip", help: "only 0.0.0.0 or ::, since the kubelet listens on every address" },
  "offline-restart": { help: "start the last known pods and Services when no server is in reach" },
  disable: { value: "part", repeatable: true, help: "with --kubeconfig: leave out dns (or coredns)" },
} satisfies Record<string, Flag>;

export type AgentFlag = keyof typeof AGENT_FLAGS;
