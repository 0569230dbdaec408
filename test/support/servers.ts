import { expect } from "vitest";
import { openNetwork } from "../../internal/sandbox/network.ts";
import { prepareProa, proaPath } from "./proa.ts";
import { toolPath } from "./tools.ts";

export const TOKEN = "the-servers-token";
export const ETCD_TLS = "/var/lib/proa/server/tls/etcd";

/** Servers, each on a host of its own. None is started. */
export async function prepareServers(stack, names, flags = []) {
  const network = stack.use(await openNetwork());
  const servers = [];
  for (const name of names)
    servers.push(await prepareProa(await network.addHost({ name }), { flags, env: { PROA_TOKEN: TOKEN } }));
  return { network, servers };
}

export const joining = ({ host }) => [`--server=https://${host.address}:6443`];

/** One of proa's commands on a host. */
export const command = async ({ host }, ...args) => (await host.run(proaPath(), args)).stdout;

/** What a start that must fail says. */
export async function refusalOf({ host }, ...flags) {
  const options = { allowFailure: true, timeoutMs: 120_000, env: { PROA_TOKEN: TOKEN } };
  const { exitCode, stderr } = await host.run(proaPath(), ["server", "--disable-agent", ...flags], options);
  expect(exitCode, stderr).toBe(1);
  return stderr.slice(stderr.search(/^error: /m));
}

export async function etcdctl({ host }, ...args) {
  const tls = [`--cacert=${ETCD_TLS}/server-ca.crt`, `--cert=${ETCD_TLS}/client.crt`, `--key=${ETCD_TLS}/client.key`];
  return (await host.run(toolPath("etcdctl"), ["--endpoints=https://127.0.0.1:2379", ...tls, ...args])).stdout;
}

export async function membersOf(server) {
  const { members } = JSON.parse(await etcdctl(server, "member", "list", "-w", "json"));
  return members.map(({ name }) => name).sort();
}

export const apiAddressesOf = async (server) =>
  (await server.kubectl(["get", "endpointslice", "kubernetes", "-o", "jsonpath={.endpoints[*].addresses[0]}"])).split(
    " ",
  );

export const putSecret = (server, name, value) =>
  server.kubectl(["create", "secret", "generic", name, `--from-literal=a=${value}`]);
export const secretOf = async (server, name) =>
  atob(await server.kubectl(["get", "secret", name, "-o", "jsonpath={.data.a}"]));

/** The files of the store that hold this text. */
export async function filesWith({ host }, text) {
  return (await host.run("grep", ["-rlaF", "--", text, "/var/lib/proa/server/db"], { allowFailure: true })).stdout;
}
