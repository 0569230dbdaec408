export interface Flag {
  short?: string;
  /** What its value is called in the help. A flag without one is a switch. */
  value?: string;
  repeatable?: boolean;
  /** The environment variable that stands in when the flag is not given. */
  env?: string;
  help: string;
}

/** The flags of `proa server`. Where k3s has one for the job, it has the same name and meaning here. */
export const SERVER_FLAGS = {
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
  "bind-address": { value: "ip", help: "the address that the API server listens on (default: all)" },
  "https-listen-port": { value: "port", help: "the API server's port (default: 6443)" },
  "advertise-address": { value: "ip", help: "where pods reach the API server (default: the node's address)" },
  "advertise-port": { value: "port", help: "the port that pods reach it on (default: the one it listens on)" },
  "tls-san": { value: "name", repeatable: true, help: "a further name or address for the API server's certificate" },
  "write-kubeconfig": {
    short: "o",
    value: "file",
    env: "PROA_KUBECONFIG_OUTPUT",
    help: "where the admin's kubeconfig goes (default: /etc/proa/proa.yaml, or ~/.kube/proa.yaml without root)",
  },
  "write-kubeconfig-mode": { value: "mode", env: "PROA_KUBECONFIG_MODE", help: "its permissions (default: 600)" },
  "cluster-cidr": { value: "range", help: "the pods' addresses (default: 10.42.0.0/16)" },
  "service-cidr": { value: "range", help: "the Services' addresses (default: 10.43.0.0/16)" },
  "service-node-port-range": { value: "ports", help: "the ports for NodePort Services (default: 30000-32767)" },
  "cluster-dns": { value: "ip", help: "the address of the cluster's DNS (default: the tenth of the Services' range)" },
  "cluster-domain": { value: "name", help: "the cluster's DNS domain (default: cluster.local)" },
  "node-name": { value: "name", env: "PROA_NODE_NAME", help: "this node's name (default: the host's)" },
  "node-ip": { short: "i", value: "ip", help: "this node's address (default: that of the default route)" },
  "node-label": { value: "key=value", repeatable: true, help: "a label for the node, set when it registers" },
  "node-taint": { value: "key=value:effect", repeatable: true, help: "a taint for the node, set when it registers" },
  "resolv-conf": {
    value: "file",
    env: "PROA_RESOLV_CONF",
    help: "the resolvers for names outside the cluster (default: the host's)",
  },
  "container-runtime-endpoint": { value: "socket", help: "a CRI runtime to use instead of starting containerd" },
  "kube-apiserver-arg": {
    value: "name=value",
    repeatable: true,
    help: "a setting of the API server, by upstream's name",
  },
  "kube-controller-manager-arg": {
    value: "name=value",
    repeatable: true,
    help: "a setting of the controllers, by upstream's name",
  },
  "kube-scheduler-arg": {
    value: "name=value",
    repeatable: true,
    help: "a setting of the scheduler, by upstream's name",
  },
  kubeconfig: { value: "file", help: "with --disable-apiserver: the API server to work for" },
  disable: { value: "part", repeatable: true, help: "leave out a built-in part: dns (or coredns)" },
  "disable-agent": { help: "run the control plane alone, which needs no root" },
  "disable-apiserver": { help: "run only the scheduler and the controllers, on the API server of --kubeconfig" },
  "disable-scheduler": { help: "leave out the scheduler" },
  "disable-controller-manager": { help: "leave out the controllers" },
  "disable-kube-proxy": { help: "leave out the service proxy" },
} satisfies Record<string, Flag>;

export type ServerFlag = keyof typeof SERVER_FLAGS;

/** The text that was given for each flag, in order. A switch has "true" or "false". */
export type FlagValues = Partial<Record<ServerFlag, string[]>>;
