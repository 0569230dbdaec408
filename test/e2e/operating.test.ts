import { afterAll, beforeAll, expect, test } from "vitest";
import { fullRun } from "../support/full-run.ts";
import { openNetwork, proaPath, startProa } from "../support/index.ts";
import { kubeletArguments, placeTestImage } from "../support/proa.ts";

/** What an operator types, on one server that a k3s user's file sets up. The tests follow each other. */

const CIPHER = "ECDHE-ECDSA-AES256-GCM-SHA384";
const CONFIG = `
node-external-dns: edge.example.com
write-kubeconfig-mode: 0640
write-kubeconfig-group: daemon
token: 012345
lb-server-port: 7444
log-format: json
`;
const KUBELET = {
  "streaming-connection-idle-timeout": "2s",
  "tls-cipher-suites": "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
};
const LONG = { timeout: 30_000, interval: 500 };

let network;
let host;
let proa;
const run = (args, on = host) => on.run(proaPath(), args, { allowFailure: true, env: { KUBECONFIG: "" } });
const statusOf = async (on) => JSON.parse((await run(["status", "-o", "json"], on)).stdout || "{}");

beforeAll(async () => {
  network = await openNetwork();
  host = await network.addHost({ name: "edge" });
  await host.writeFile("/etc/proa/config.yaml", CONFIG);
  proa = await startProa(host, { flags: kubeletArguments(KUBELET), env: { PROA_NODE_LABEL: "tier=edge" } });
  await proa.untilNodeReady();
});
afterAll(() => network?.[Symbol.asyncDispose]());

test("the settings take effect, and the first start says what to do next", async () => {
  const events = async () => (await proa.log()).trim().split("\n").map(JSON.parse);
  await expect.poll(events, LONG).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ level: "warn", setting: "lb-server-port" }),
      expect.objectContaining({
        message: expect.stringMatching(/^to add a node.* --server https:\/\/192.0.2.11:6443/),
      }),
    ]),
  );
  expect(await proa.log()).not.toContain("012345");
  expect(await host.readFile("/var/lib/proa/server/token")).toMatch(/:012345\n$/);
  expect((await host.run("stat", ["-c", "%a %G", "/etc/proa/proa.yaml"])).stdout).toBe("640 daemon\n");
  const { metadata, status } = JSON.parse((await run(["kubectl", "get", "node", "edge", "-o", "json"])).stdout);
  expect(metadata.labels).toMatchObject({ tier: "edge", "node-role.kubernetes.io/control-plane": "true" });
  expect(status.addresses).toContainEqual({ type: "ExternalDNS", address: "edge.example.com" });

  const script = `const s = require("tls").connect({ port: 10250, rejectUnauthorized: false, maxVersion: "TLSv1.2" },
    () => { console.log(s.getCipher().name); s.destroy(); })`;
  expect((await host.run(process.execPath, ["-e", script])).stdout).toBe(`${CIPHER}\n`);
});

test("kubectl and ctr get their arguments as typed, and give back their exit code", async () => {
  const absent = await run(["kubectl", "get", "pod", "absent"]);
  expect(absent).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/^Error from server \(NotFound\)/) });
  expect((await run(["kubectl", "--help"])).stdout).toContain("kubectl controls");
  await expect
    .poll(async () => (await run(["ctr", "images", "ls", "-q"])).stdout, LONG)
    .toContain("proa.test/busybox:1");
  await host.writeFile("/usr/local/bin/crictl", '#!/bin/sh\necho "$CONTAINER_RUNTIME_ENDPOINT" "$@"; exit 7\n', 0o755);
  expect(await run(["crictl", "--", "-v", "a b"])).toMatchObject({
    exitCode: 7,
    stdout: "unix:///run/proa/containerd/containerd.sock -- -v a b\n",
  });
});

test("status shows the cluster, and an agent its own part", async () => {
  await run(["kubectl", "run", "homeless", "--image=none", '--overrides={"spec":{"nodeSelector":{"a":"b"}}}']);
  await run(["etcd-snapshot", "save"]);
  const { exitCode, stdout } = await run(["status"]);
  expect(stdout).toMatch(
    /running.*1 of 1 ready.*sqlite.*on-demand-edge.*edge +Ready +control-plane.*default\/homeless +Unsch/s,
  );
  expect(exitCode).toBe(0);

  const other = await network.addHost({ name: "other" });
  expect((await run(["status"], other)).stderr).toMatch(/no server or agent has run/);
  await placeTestImage(other);
  const agent = await other.start(proaPath(), ["agent", "-s", "https://192.0.2.11:6443", "-t", "012345"]);
  const own = { role: "agent", isRunning: true, nodes: [{ name: "other", roles: [] }], pods: { total: 0 } };
  await expect.poll(() => statusOf(other), LONG).toMatchObject(own);
  await agent.stop();
  expect(await statusOf(other)).toMatchObject({ ...own, isRunning: false, isHealthy: false });
});

test("check-config knows proa's own ports from another's, and lists every fault", async () => {
  const sound = await run(["check-config"]);
  expect(sound.stdout).toMatch(/WARN +settings: lb-server-port.*ok +port 6443\/tcp: held by proa/s);
  expect(sound.exitCode).toBe(0);

  const bare = await network.addHost({ hide: ["runc", "conntrack"] });
  await bare.writeFile("/etc/proa/config.yaml", "node-nmae: a\n");
  await bare.start(process.execPath, ["-e", 'require("net").createServer().listen(6443)']);
  await bare.run("iptables", ["-P", "INPUT", "DROP"]);
  await expect
    .poll(async () => (await run(["check-config"], bare)).stdout, LONG)
    .toMatch(/did you mean node-name.*lacks runc.*conntrack not found.*FAIL +port 6443.*process \d+.*--dport 8472/s);
  expect((await run(["check-config"], bare)).exitCode).toBe(1);
});

test("bash completes commands, flags and values", async () => {
  const script = `source <("$0" completion bash); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _proa; echo "\${COMPREPLY[*]}"`;
  const complete = async (...words) => (await host.run("bash", ["-c", script, proaPath(), ...words])).stdout.trim();
  expect(await complete("etcd-snapshot", "sa")).toBe("save");
  expect(await complete("server", "--node-ext")).toBe("--node-external-ip --node-external-dns");
  expect(await complete("status", "-o", "")).toBe("text json");
});

test.runIf(fullRun)("a quiet exec is closed", async () => {
  const pinned = '--overrides={"spec":{"nodeName":"edge"}}';
  await proa.kubectl(["run", "quiet", "--image=proa.test/busybox:1", pinned, "--", "sleep", "600"]);
  await proa.kubectl(["wait", "--for=condition=Ready", "pod/quiet", "--timeout=60s"]);
  const { stdout } = await run(["kubectl", "exec", "quiet", "--", "sh", "-c", "echo begun; sleep 20; echo ended"]);
  expect(stdout).toBe("begun\n");
});

test("a server that is down says what its files tell, and keeps its networks", async () => {
  await proa.stop();
  const { exitCode, stdout } = await run(["status"]);
  expect(stdout).toMatch(/Server: +down.*on disk.*on-demand-edge.*Certificates:.*does not answer/s);
  expect(exitCode).toBe(1);
  expect((await run(["server", "--disable-agent", "--cluster-cidr=10.50.0.0/16"])).stderr).toMatch(
    /error: --cluster-cidr cannot change from 10.42.0.0\/16 to 10.50.0.0\/16: .*\n {2}fix: /,
  );
});

test.runIf(fullRun)("with --flannel-external-ip, nodes reach each other's pods' ranges through NAT alone", async () => {
  const [a, b] = [await network.addHost(), await network.addHost()];
  for (const [index, it] of [a, b].entries()) {
    const external = `198.51.100.${index + 1}`;
    await it.run("ip", ["address", "add", `${external}/24`, "dev", "eth0"]);
    const rule = (table, chain, ...rest) =>
      it.run("iptables", ["-t", table, "-A", chain, "-p", "udp", "--dport", "8472", ...rest]);
    await rule("raw", "PREROUTING", "-d", it.address, "-j", "DROP");
    await rule("nat", "PREROUTING", "-d", external, "-j", "DNAT", "--to", it.address);
    await rule("nat", "POSTROUTING", "-j", "SNAT", "--to", external);
  }
  const server = await startProa(a, {
    flags: ["--flannel-external-ip", "--node-external-ip=198.51.100.1", "--token=t"],
  });
  await server.untilNodeReady();
  await b.start(proaPath(), ["agent", "-s", "https://198.51.100.1:6443", "-t", "t", "--node-external-ip=198.51.100.2"]);
  const script =
    'fetch("http://10.42.1.0:10256/livez", { signal: AbortSignal.timeout(2000) }).then(() => console.log("answered"))';
  await expect
    .poll(async () => (await a.run(process.execPath, ["-e", script], { allowFailure: true })).stdout, LONG)
    .toBe("answered\n");
});
