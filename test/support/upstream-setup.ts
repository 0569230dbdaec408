import { existsSync } from "node:fs";
import { buildBusyboxImage } from "../../images/busybox.ts";
import { buildPauseImage } from "../../images/pause.ts";
import { PAUSE_IMAGE_NAME } from "../../internal/assets/pause-image-name.ts";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { connectToApi } from "./api-connection.ts";
import { toolPath, UPSTREAM_VERSION } from "./tools.ts";
import {
  ADMIN_KUBECONFIG,
  CLIENT_RATE,
  CONFIG_FOLDER,
  CONTAINERD_CONFIG,
  CONTAINERD_SOCKET,
  KUBELET_CONFIG,
  PKI,
  SERVICE_NETWORK,
  SERVING,
  type UpstreamPart,
} from "./upstream-parts.ts";

export const IMAGE_ARCHIVES = { pause: "/var/lib/images/pause.tar", busybox: "/var/lib/images/busybox.tar" };

export const CNI_CONFIG = "/etc/cni/net.d/10-upstream.conflist";
export const FIRST_POD_RANGE = "10.42.0.0/24";

/** The kubelet stops unless these hold, and they are the whole machine's. So it is shown files that say so. */
const KUBELET_KERNEL_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

/** Makes the certificates and kubeconfigs, unless the host's disk has them. */
export async function writeCredentials(host: TestHost): Promise<void> {
  if ((await host.run("test", ["-e", `${PKI}/admin.key`], { allowFailure: true })).exitCode === 0) return;
  const apiVersion = "kubeadm.k8s.io/v1beta4";
  const documents = [
    {
      apiVersion,
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: host.address },
      nodeRegistration: { criSocket: `unix://${CONTAINERD_SOCKET}` },
    },
    {
      apiVersion,
      kind: "ClusterConfiguration",
      kubernetesVersion: `v${UPSTREAM_VERSION}`,
      encryptionAlgorithm: "ECDSA-P256",
      networking: { serviceSubnet: SERVICE_NETWORK },
      apiServer: { certSANs: ["127.0.0.1", "localhost"] },
    },
  ];
  const config = `${CONFIG_FOLDER}/kubeadm.yaml`;
  await host.writeFile(config, documents.map((document) => `---\n${JSON.stringify(document)}\n`).join(""));
  for (const phase of ["certs", "kubeconfig"]) {
    await host.run(toolPath("kubeadm"), ["init", "phase", phase, "all", "--config", config]);
  }
  const { tls } = await connectToApi(host, ADMIN_KUBECONFIG);
  await host.writeFile(`${PKI}/admin.crt`, tls.cert);
  await host.writeFile(`${PKI}/admin.key`, tls.key, 0o600);
}

/** Lets a second host be a node of the first's API server. */
export async function shareCredentials(from: TestHost, to: TestHost): Promise<void> {
  const { stdout } = await from.run("sh", ["-c", `tar -c -C ${CONFIG_FOLDER} --exclude kubelet.conf . | base64`]);
  await to.run("sh", ["-c", `mkdir -p ${CONFIG_FOLDER} && base64 -d | tar -x -C ${CONFIG_FOLDER}`], { stdin: stdout });
  const phase = ["init", "phase", "kubeconfig", "kubelet", "--config", `${CONFIG_FOLDER}/kubeadm.yaml`];
  await to.run(toolPath("kubeadm"), phase);
}

/** Puts in place what a part reads when it starts. Some of it does not outlast a power cut. */
export async function setUpPart(host: TestHost, part: UpstreamPart): Promise<void> {
  if (part === "containerd") await setUpContainerd(host);
  if (part === "kubelet") await setUpKubelet(host);
  if (part === "proxy") await host.run("sysctl", ["net.ipv4.ip_forward=1", "net.bridge.bridge-nf-call-iptables=1"]);
}

async function setUpContainerd(host: TestHost): Promise<void> {
  const pluginFolder = ["/usr/lib/cni", "/usr/libexec/cni"].find((folder) => existsSync(folder)) ?? "/opt/cni/bin";
  const config = [
    "version = 2",
    '[plugins."io.containerd.grpc.v1.cri"]',
    `sandbox_image = "${PAUSE_IMAGE_NAME}"`,
    // Without CAP_SYS_RESOURCE nothing may lower its OOM score.
    "restrict_oom_score_adj = true",
    `cni = { bin_dir = "${pluginFolder}", conf_dir = "/etc/cni/net.d" }`,
  ];
  const ipam = { type: "host-local", subnet: FIRST_POD_RANGE };
  const plugins = [
    { type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, ipam },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  const network = { cniVersion: "1.0.0", name: "upstream", plugins };
  await host.writeFile(CONTAINERD_CONFIG, `${config.join("\n")}\n`);
  await host.writeFile(CNI_CONFIG, JSON.stringify(network));
  await host.writeFile(IMAGE_ARCHIVES.pause, await buildPauseImage());
  await host.writeFile(IMAGE_ARCHIVES.busybox, await buildBusyboxImage());
}

async function setUpKubelet(host: TestHost): Promise<void> {
  const config = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { x509: { clientCAFile: `${PKI}/ca.crt` } },
    tlsCertFile: SERVING.cert,
    tlsPrivateKeyFile: SERVING.key,
    cgroupDriver: "cgroupfs",
    failSwapOn: false,
    clusterDNS: ["10.43.0.10"],
    clusterDomain: "cluster.local",
    kubeAPIQPS: CLIENT_RATE.qps,
    kubeAPIBurst: CLIENT_RATE.burst,
    // The disk is the machine's, however full that is, and a collected image cannot be pulled again.
    evictionHard: { "nodefs.available": "100Mi" },
    imageGCHighThresholdPercent: 100,
    // Lets the kubelet go on without CAP_SYS_RESOURCE.
    featureGates: { KubeletInUserNamespace: true },
  };
  await host.writeFile(KUBELET_CONFIG, JSON.stringify(config));
  // It also insists on a kernel log, and a host is not shown the machine's.
  await host.run("ln", ["-sf", "null", "/dev/kmsg"]);
  for (const [setting, value] of Object.entries(KUBELET_KERNEL_SETTINGS)) {
    const shown = `/run/kernel-settings/${setting}`;
    await host.writeFile(shown, `${value}\n`);
    await host.run("mount", ["--bind", shown, `/proc/sys/${setting}`]);
  }
}
