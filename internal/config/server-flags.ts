import type { Flag } from "./flags.ts";
import { NODE_FLAGS } from "./node-flags.ts";
import { SNAPSHOT_FLAGS } from "./snapshot-flags.ts";
import { STORE_SETTING_FLAGS } from "./store-settings.ts";

/** The flags of `proa server`. Where k3s has one for the job, it has the same name and meaning here. */
export const SERVER_FLAGS = {
  ...NODE_FLAGS,
  ...STORE_SETTING_FLAGS,
  ...SNAPSHOT_FLAGS,
  "bind-address": { value: "ip", help: "the address that the API server listens on (default: all)" },
  "https-listen-port": { value: "port", help: "the API server's port, or 0 for any free one (default: 6443)" },
  "advertise-address": { value: "ip", help: "where pods reach the API server (default: the node's address)" },
  "advertise-port": { value: "port", help: "the port that pods reach it on (default: the one it listens on)" },
  "tls-san": { value: "name", repeatable: true, help: "a further name or address for the API server's certificate" },
  "agent-token": { value: "token", env: "PROA_AGENT_TOKEN", help: "a further secret by which agents join" },
  "agent-token-file": { value: "file", env: "PROA_AGENT_TOKEN_FILE", help: "a file that holds it" },
  "write-kubeconfig": {
    short: "o",
    value: "file",
    env: "PROA_KUBECONFIG_OUTPUT",
    help: "where the admin's kubeconfig goes (default: /etc/proa/proa.yaml, or ~/.kube/proa.yaml without root)",
  },
  "write-kubeconfig-mode": { value: "mode", env: "PROA_KUBECONFIG_MODE", help: "its permissions (default: 600)" },
  "write-kubeconfig-group": { value: "group", env: "PROA_KUBECONFIG_GROUP", help: "its group, by name or number" },
  "service-node-port-range": { value: "ports", help: "the ports for NodePort Services (default: 30000-32767)" },
  "secrets-encryption": { help: "encrypt Secrets in the store (default: true)" },
  "secrets-encryption-provider": { value: "name", help: "the cipher for that: aescbc (the default) or aesgcm" },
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
  "kube-cloud-controller-manager-arg": {
    value: "name=value",
    repeatable: true,
    help: "a setting of the cloud controller, by upstream's name",
  },
  "default-local-storage-path": {
    value: "folder",
    help: "where every node keeps new local-path volumes (default: storage, in its data directory)",
  },
  kubeconfig: { value: "file", help: "with --disable-apiserver: the API server to work for" },
  disable: {
    value: "name",
    repeatable: true,
    help: "leave out a built-in part (dns, ingress, servicelb, local-storage, metrics-server, runtimes), or remove a manifest's objects",
  },
  "disable-agent": { help: "run the control plane alone, which needs no root" },
  "disable-apiserver": { help: "run only the scheduler and the controllers, on the API server of --kubeconfig" },
  "disable-scheduler": { help: "leave out the scheduler" },
  "disable-controller-manager": { help: "leave out the controllers" },
  "disable-cloud-controller": { help: "leave out provider IDs and load balancers, for another cloud controller" },
  "disable-network-policy": { help: "enforce no NetworkPolicy, for a CNI that does" },
  "disable-helm-controller": { help: "leave out HelmChart and HelmChartConfig" },
} satisfies Record<string, Flag>;

export type ServerFlag = keyof typeof SERVER_FLAGS;
