import { expect, test } from "vitest";
import { clusterSettingsOf, resolveAgentConfig } from "./agent-config.ts";
import { resolveServerConfig } from "./server-config.ts";

const hostOn = (...addresses) => ({
  isRoot: true,
  home: "/root",
  hostname: "edge",
  links: [{ name: "eth0", addresses }],
});
const HOST = hostOn("192.0.2.12/24", "fd00::12/64");
const JOINING = { server: ["https://192.0.2.11:6443/"] };

test("a node that joins takes its server's network", () => {
  const flags = { "cluster-cidr": ["10.1.0.0/16,fd42::/56"], "flannel-backend": ["host-gw"], disable: ["traefik"] };
  const server = resolveServerConfig(flags, hostOn("192.0.2.11/24"));
  expect(resolveAgentConfig(JOINING, HOST, clusterSettingsOf(server))).toMatchObject({
    access: { server: "https://192.0.2.11:6443" },
    clusterCidrs: server.clusterCidrs,
    backend: "host-gw",
    masqueradesIpv6: true,
    disabled: { ingress: true, policy: false },
    node: { ips: ["192.0.2.12", "fd00::12"] },
  });
});

test("a host inside the usual pod range is refused only if its server uses that range", () => {
  const host = hostOn("10.42.7.3/24");
  const settingsOf = (flags) => clusterSettingsOf(resolveServerConfig(flags, HOST));
  expect(resolveAgentConfig(JOINING, host).node.ips).toEqual(["10.42.7.3"]);
  expect(resolveAgentConfig(JOINING, host, settingsOf({ "cluster-cidr": ["10.1.0.0/16"] })).node.ips).toEqual([
    "10.42.7.3",
  ]);
  expect(() => resolveAgentConfig(JOINING, host, settingsOf({}))).toThrow(
    "--cluster-cidr 10.42.0.0/16 overlaps this host's network: eth0 has 10.42.7.3/24",
  );
});

test("a kind that is turned off takes its part of the network with it", () => {
  const { disabled } = resolveServerConfig(
    { "kube-apiserver-arg": ["runtime-config=networking.k8s.io/v1/networkpolicies=false"] },
    HOST,
  );
  expect(disabled).toMatchObject({ policy: true, ingress: false });
});

test.each([
  [{}, /needs a server.*\n.*--server/],
  [{ server: ["192.0.2.11"] }, /--server cannot be.*\n.*https:\/\/HOST:PORT/],
  [{ server: ["https://me:secret@a/"] }, /cannot be "https:\/\/a\/"/],
  [{ ...JOINING, "cluster-cidr": ["10.1.0.0/16"] }, /--cluster-cidr has no effect with --server\n.*on the server/],
  [{ ...JOINING, token: ["a"], "token-file": ["/a"] }, /both set/],
  [{ kubeconfig: ["/a"], token: ["a"] }, /--token has no effect with --kubeconfig/],
  [
    { kubeconfig: ["/a"], "flannel-backend": ["wireguard-native"] },
    /cannot be "wireguard-native"\n.*neither of which encrypts/,
  ],
  [{ kubeconfig: ["/a"], "flannel-iface": ["eth9"] }, /eth9 is absent/],
  [{ kubeconfig: ["/a"], "node-ip": ["192.0.2.1,192.0.2.2"] }, /at most one IPv4/],
])("%j is refused", (flags, message) => {
  expect(() => resolveAgentConfig(flags, HOST)).toThrow(message);
});
