import { PROA_TLS, writeKubeconfigFor } from "./client-credentials.ts";
import { kubeletArguments, ON_A_SHARED_DISK, placeTestImage, proaPath, startProa } from "./proa.ts";
import { startUpstream } from "./upstream.ts";
import { CONFIG_FOLDER } from "./upstream-parts.ts";

/** proa's control plane, with upstream's kubelet and kube-proxy as its node. */
export async function startUpstreamKubeletOnProa(host, { kubelet = {} } = {}) {
  const proa = await startProa(host, { flags: ["--disable-agent"] });
  const flags = {
    kubelet: {
      kubeconfig: await writeKubeconfigFor(proa, "kubelet", `/O=system:nodes/CN=system:node:${host.name}`),
      "tls-cert-file": `${PROA_TLS}/serving-kubelet.crt`,
      "tls-private-key-file": `${PROA_TLS}/serving-kubelet.key`,
      "client-ca-file": `${PROA_TLS}/client-ca.crt`,
      // Volumes follow their sources at each sync, by default once a minute.
      "sync-frequency": "3s",
      // With sizes that are a minute old, it evicts the wrong pod for a full disk.
      "volume-stats-agg-period": "1s",
      ...kubelet,
    },
    proxy: { kubeconfig: await writeKubeconfigFor(proa, "kube-proxy", "/CN=system:kube-proxy") },
  };
  await startUpstream(host, { parts: ["containerd", "kubelet", "proxy"], flags });
  return proa;
}

/** Upstream's control plane, with `proa agent` as its node. */
export async function startProaAgentOnUpstream(host, { kubelet = {}, flags = [], env } = {}) {
  const upstream = await startUpstream(host, { parts: ["etcd", "apiserver", "controllers", "scheduler"] });
  const access = [
    `--kubeconfig=${CONFIG_FOLDER}/kubelet.conf`,
    `--kube-proxy-arg=kubeconfig=${upstream.kubeconfigPath}`,
  ];
  await placeTestImage(host);
  await startAgent(host, [...access, ...kubeletArguments(kubelet), ...flags], env);
  return upstream;
}

/** proa's control plane, with an agent that has joined it, and that it reaches through a tunnel. */
export async function startJoinedNode(host, { kubelet = {}, flags = [], env } = {}) {
  const isServers = (flag) => flag.startsWith("--kube-controller-manager-arg=");
  const proa = await startProa(host, { flags: ["--disable-agent", "--node-name=server", ...flags.filter(isServers)] });
  const access = ["--server=https://127.0.0.1:6443", "--token-file=/var/lib/proa/server/token"];
  await startAgent(host, [...access, ...kubeletArguments(kubelet), ...flags.filter((it) => !isServers(it))], env);
  return proa;
}

export function startAgent(host, flags, env = {}) {
  return host.start(proaPath(), ["agent", ...kubeletArguments(ON_A_SHARED_DISK), ...flags], { env, logName: "proa" });
}
