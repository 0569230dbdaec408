import type { Cluster } from "./cluster.ts";
import { toolPath } from "./tools.ts";

export const COREDNS_PORT = 1053;
export const TRAEFIK_PORT = 8000;

/** On the cluster's host, set up as kubeadm does, but with proa's lifetime for records. */
export async function startCoreDns({ host, kubeconfigPath }: Cluster): Promise<void> {
  const settings = [`kubeconfig ${kubeconfigPath}`, "pods insecure", "ttl 5"].join("\n");
  await host.writeFile(
    "/etc/Corefile",
    `.:${COREDNS_PORT} {\nkubernetes cluster.local in-addr.arpa ip6.arpa {\n${settings}\n}\n}\n`,
  );
  await host.start(toolPath("coredns"), ["-conf", "/etc/Corefile"]);
}

/** On the cluster's host, for every Ingress that has no class. */
export async function startTraefik({ host, kubeconfigPath }: Cluster): Promise<void> {
  const flags = [
    "--providers.kubernetesingress",
    `--providers.kubernetesingress.ingressendpoint.ip=${host.address}`,
    `--entrypoints.web.address=:${TRAEFIK_PORT}`,
    "--global.checknewversion=false",
    "--global.sendanonymoususage=false",
  ];
  await host.start(toolPath("traefik"), flags, { env: { KUBECONFIG: kubeconfigPath } });
}
