import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ABSENT_FLAGS } from "./absent-flags.ts";
import { resolveAgentConfig } from "./agent-config.ts";
import { variablesOf } from "./environment.ts";
import { kubeletPortSettings } from "./kubelet-arguments.ts";
import { AGENT_FLAGS } from "./node-flags.ts";
import { withNodeId } from "./node-id.ts";
import { resolveServerConfig } from "./server-config.ts";
import { SERVER_FLAGS } from "./server-flags.ts";
import { gatherSettings } from "./settings.ts";

const HOST = { isRoot: true, home: "/root", hostname: "a", links: [{ name: "eth0", addresses: ["192.0.2.11/24"] }] };

async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), "proa-settings-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

async function read(text, { given = {}, env = {}, isAgent = false } = {}) {
  const path = join(await temporaryFolder(), "config.yaml");
  await writeFile(path, text);
  const flags = isAgent ? AGENT_FLAGS : SERVER_FLAGS;
  const { values, ignored } = await gatherSettings({ ...given, config: [path] }, flags, env);
  const config = (isAgent ? resolveAgentConfig : resolveServerConfig)(values, HOST);
  return { ...config, ignored: ignored.map(({ setting }) => setting) };
}

test.each([
  ...["644", "0644", '"0644"', "0o644"].map((mode) => [
    `write-kubeconfig-mode: ${mode}`,
    { kubeconfig: { mode: 0o644 } },
  ]),
  ...["012345", "1e5", "123456789012345678901234567890", "true", "0x1F"].map((text) => [
    `token: ${text}`,
    { tokens: { server: { text } } },
  ]),
  ['token: "null"', { tokens: { server: { text: "null" } } }],
  ["token: null\nnode-name: ~", { tokens: { server: undefined }, node: { name: "a" } }],
  ["tls-san: one", { tlsNames: ["one"] }],
  ["tls-san: [one, 10.0.0.1]\ntls-san+: 1.10", { tlsNames: ["one", "10.0.0.1", "1.10"] }],
  ["kubelet-arg: kube-reserved=cpu=1,memory=1Gi", { node: { kubelet: { kubeReserved: { cpu: "1", memory: "1Gi" } } } }],
  ["kube-apiserver-arg: service-node-port-range=80-32767", { nodePortRange: { first: 80, last: 32_767 } }],
  ["debug: yes\ndisable-agent: Off", { debug: true, disabled: { agent: false } }],
  ["node-ip: 192.0.2.11\nflannel-iface: eth0", { node: { ips: ["192.0.2.11"] } }],
  ["cluster-dns: 10.43.0.9,fd43::9", { clusterDns: "10.43.0.9", ignored: ["cluster-dns fd43::9"] }],
  ["node-external-dns: A.example.com", { node: { dnsNames: [{ type: "ExternalDNS", address: "a.example.com" }] } }],
  [
    "lb-server-port: 7444\nkube-proxy-arg: [proxy-mode=ipvs]",
    { ignored: ["lb-server-port", "kube-proxy-arg proxy-mode"] },
  ],
  ["rootless: false\nsnapshotter: overlayfs\ntls-san-security: true\nv: 0", { ignored: [] }],
  [
    "disable-apiserver: true\nkubeconfig: /k\nlog-format: json",
    { remoteKubeconfig: "/k", logging: { format: "json" } },
  ],
])("%j keeps its meaning", async (text, expected) => {
  expect(await read(text)).toMatchObject(expected);
});

test.each([
  ["node-nmae: a", /"node-nmae".*\n.*did you mean node-name\?/],
  ["writeKubeconfigMode: 644", /did you mean write-kubeconfig-mode\?/],
  ["tls_san+: a", /did you mean tls-san\?/],
  ["colour: red", /fix: remove it/],
  ["debug: true\nnode-name:\u00a0a\ntoken: b", /no-break space with a plain one on line 2/],
  ["```yaml\ndebug: true\n```", /Markdown fence on line 1/],
  ["kubelet-arg: [max-pod=1]", /did you mean max-pods\?/],
  ["kube-apiserver-arg: [audit-log-maxgae=1]", /did you mean audit-log-maxage\?/],
  ["flannel-backend: wireguard-native", /neither of which encrypts/],
  ["vpn-auth: name=tailscale,joinKey=secret", /^--vpn-auth is not supported\n(?!.*secret)/],
  ["rootless: true", /--rootless is not supported/],
  ["kube-proxy-arg: [nodeport-addresses=10.0.0.0/8]", /nodeport-addresses is not supported/],
  ["kubelet-arg: [read-only-port=10255]", /give 0/],
  ["kubelet-arg: [tls-cipher-suites=RC4]", /tls-cipher-suites cannot be "RC4"/],
  ["node-ip: 192.0.2.99\nflannel-iface: eth0", /not an address of --flannel-iface eth0/],
])("%j is refused", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test("a flag wins over its variable, which wins over the file, in either form of a secret", async () => {
  const env = {
    PROA_NODE_NAME: "env",
    PROA_CLUSTER_DOMAIN: "env",
    PROA_KUBELET_ARG: "max-pods=7 kube-reserved=cpu=1,pid=2",
    PROA_WRITE_KUBECONFIG_MODE: "640",
    PROA_TOKEN: "012",
    PROA_TLS_SAN: "",
  };
  const text = "node-name: file\ncluster-domain: file\ntls-san: file\ntoken-file: /file";
  expect(await read(text, { env, given: { "node-name": ["flag"] } })).toMatchObject({
    node: { name: "flag", kubelet: { maxPods: 7, kubeReserved: { cpu: "1", pid: "2" } } },
    clusterDomain: "env",
    tlsNames: ["file"],
    kubeconfig: { mode: 0o640 },
    tokens: { server: { text: "012" } },
  });
});

test("no variable stands for two flags, and no flag is both there and absent", () => {
  const flags = { ...SERVER_FLAGS, ...AGENT_FLAGS };
  const variables = Object.entries({ ...flags, ...ABSENT_FLAGS }).flatMap(([name, flag]) => variablesOf(name, flag));
  expect(new Set(variables).size).toBe(variables.length);
  expect(Object.keys(ABSENT_FLAGS).filter((name) => name in flags)).toEqual([]);
});

test("an agent passes over a server's keys, but not a demand for encryption or for one address", async () => {
  const joining = "server: https://192.0.2.1:6443\n";
  const { ignored } = await read(`${joining}tls-san: a\ncluster-cidr: 10.1.0.0/16\ndisable: traefik`, {
    isAgent: true,
  });
  expect(ignored).toEqual(["tls-san", "cluster-cidr", "disable"]);
  await expect(read(`${joining}flannel-backend: wireguard-native`, { isAgent: true })).rejects.toThrow("encrypts");
  await expect(read(`${joining}bind-address: 192.0.2.11`, { isAgent: true })).rejects.toThrow("close port 10250");
});

test("the settings that k3s's hardening guide asks for all hold", async () => {
  const { node, apiServer, controllers, ignored } = await read(`
protect-kernel-defaults: true
secrets-encryption: true
kube-apiserver-arg:
  - enable-admission-plugins=NodeRestriction,EventRateLimit
  - admission-control-config-file=/psa.yaml
  - audit-log-path=/audit.log
  - audit-policy-file=/audit.yaml
  - audit-log-maxage=30
  - audit-log-maxbackup=10
  - audit-log-maxsize=100
  - service-account-extend-token-expiration=false
kube-controller-manager-arg: [terminated-pod-gc-threshold=100, use-service-account-credentials=true]
kubelet-arg:
  - streaming-connection-idle-timeout=5m
  - tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305
`);
  expect([ignored, controllers.maxTerminatedPods, apiServer.audit.log.maxAgeDays]).toEqual([[], 100, 30]);
  expect(node.kubelet).toMatchObject({ protectsKernel: true, streamIdleMs: 300_000 });
  expect(kubeletPortSettings(node.kubelet).ciphers).toBe("ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-CHACHA20-POLY1305");
});

test("a node's ID is made once", async () => {
  const values = { "with-node-id": ["true"], "data-dir": [await temporaryFolder()] };
  const name = async () => (await withNodeId(values, () => ({ ...HOST, isRoot: false })))["node-name"][0];
  expect(await name()).toMatch(/^a-[\da-f]{8}$/);
  expect(await name()).toBe(await name());
});
