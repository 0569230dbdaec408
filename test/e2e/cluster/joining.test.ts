import { globSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, proaPath, startProa } from "../../support/index.ts";
import { startAgent } from "../../support/mixed-clusters.ts";

const stack = new AsyncDisposableStack();
const [FAKE_TIME] = globSync("/usr/lib/*/faketime/libfaketime.so.1");
let network;
let proa;
let host;
let token;

const onServer = async (...args) => (await proa.host.run(proaPath(), ["token", ...args])).stdout.trim();
const flagsWith = (text, ...more) => [`--server=https://${proa.host.address}:6443`, `--token=${text}`, ...more];
const clockOff = (by) => ({ LD_PRELOAD: FAKE_TIME, FAKETIME: by, FAKETIME_DONT_FAKE_MONOTONIC: "1" });

async function refusalOf(flags, on = host) {
  const { exitCode, stderr } = await on.run(proaPath(), ["agent", ...flags], {
    allowFailure: true,
    timeoutMs: 120_000,
  });
  expect(exitCode, stderr).toBe(1);
  return stderr.slice(stderr.search(/^error: /m));
}

beforeAll(async () => {
  network = stack.use(await openNetwork());
  proa = await startProa(await network.addHost(), { flags: ["--disable-agent"] });
  host = await network.addHost();
  token = (await proa.host.readFile("/var/lib/proa/server/node-token")).trim();
});
afterAll(() => stack.disposeAsync());

test("a wrong token and a wrong CA are each named", async () => {
  expect(await refusalOf(flagsWith(`${token}0`))).toMatch(
    /^error: .* refuses the token: it is wrong.*\n {2}fix: .*\n$/,
  );
  const otherCa = token.replace(/^K10.{8}/, "K1000000000");
  expect(await refusalOf(flagsWith(otherCa))).toMatch(
    /^error: the CA of .* is not the one that the token names\n {2}fix: .*\n$/,
  );
});

test("a pod range that overlaps the host's network is named", async () => {
  await host.run("ip", ["address", "add", "10.42.9.5/24", "dev", "eth0"]);
  expect(await refusalOf(flagsWith(token))).toMatch(
    /^error: --cluster-cidr 10.42.0.0\/16 overlaps this host's network: eth0 has 10.42.9.5\/24\n {2}fix: /,
  );
  await host.run("ip", ["address", "del", "10.42.9.5/24", "dev", "eth0"]);
});

test.for([
  ["+2y", /this host's clock shows 20\d\d-.*: set the clock/],
  ["-3h", /this host's clock is behind the server's/],
])("a clock that is off by %s is named", async ([by, message]) => {
  const agent = await startAgent(host, flagsWith(token), clockOff(by));
  await expect.poll(() => agent.log()).toMatch(message);
  await agent.stop();
});

test("a node joins by a bootstrap token, keeps its name from another machine, and frees it when it is deleted", async () => {
  const made = await onServer("create", "--ttl=10m", "--description=for the till");
  expect(await onServer("list")).toMatch(/^TOKEN +TTL.*\n[a-z0-9]{6} +9m.*for the till/);
  const agent = await startAgent(host, flagsWith(made, "--node-name=till"));
  const nodes = () => proa.kubectl(["get", "nodes", "--no-headers"]);
  await expect.poll(nodes).toMatch(/^till +Ready/m);
  expect(
    await host.run("stat", ["-c", "%a", "/etc/proa/node/password", "/var/lib/proa/agent/identity.json"]),
  ).toMatchObject({ stdout: "600\n600\n" });

  const other = await network.addHost();
  expect(await refusalOf(flagsWith(made, "--node-name=till"), other)).toMatch(
    /^error: the node name till is taken.*\n {2}fix: .*--node-name/,
  );
  await agent.stop();
  await proa.kubectl(["delete", "node", "till"]);
  await expect.poll(() => proa.kubectl(["get", "secrets", "-n", "kube-system"])).not.toContain("till");
  const rotated = await onServer("rotate");
  await onServer("delete", made);
  for (const old of [token, made])
    expect(await refusalOf(flagsWith(old, "--node-name=till"), other)).toContain("refuses the token");
  await startAgent(other, flagsWith(rotated, "--node-name=till"));
  await expect.poll(nodes).toMatch(/^till +Ready/m);
});
