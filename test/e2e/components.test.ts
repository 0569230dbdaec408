import { Agent } from "node:https";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Network } from "../../internal/sandbox/network.ts";
import { fullRun, openNetwork, startProa, startUpstream } from "../support/index.ts";
import { proaPath } from "../support/proa.ts";
import { rawRequest } from "../support/raw-request.ts";
import { CONFIG_FOLDER, PKI } from "../support/upstream-parts.ts";

const PORTS = { "kube-controller-manager": 10257, "kube-scheduler": 10259 };
const NAMES = Object.keys(PORTS);
const forBoth = (...settings) => NAMES.flatMap((name) => settings.map((setting) => `--${name}-arg=${setting}`));
// A full run has upstream's own times.
const ELECTION = fullRun
  ? {}
  : { "leader-elect-lease-duration": "6s", "leader-elect-renew-deadline": "4s", "leader-elect-retry-period": "500ms" };
const ELECTION_FLAGS = forBoth(...Object.entries(ELECTION).map((pair) => pair.join("=")));

let network: Network;
beforeAll(async () => {
  network = await openNetwork();
});
afterAll(() => network.close());

async function ask(host, name, path, options = {}) {
  const url = `https://127.0.0.1:${await host.forward(PORTS[name])}`;
  return await rawRequest({ agent: new Agent({ rejectUnauthorized: false }), url }, "GET", path, options);
}

/** What clients of either port can count on, from proa and upstream alike. */
async function expectGuardedPorts(cluster, host = cluster.host) {
  const { tls } = await cluster.connect();
  for (const account of ["scraper", "stranger"]) await cluster.kubectl(["create", "serviceaccount", account]);
  await cluster.kubectl([
    "create",
    "clusterrolebinding",
    "scraper",
    "--clusterrole=system:monitoring",
    "--serviceaccount=default:scraper",
  ]);
  const bearer = (token) => ({ headers: { authorization: `Bearer ${token.trim()}` } });
  const [scraper, stranger] = await Promise.all(
    ["scraper", "stranger"].map((name) => cluster.kubectl(["create", "token", name])),
  );
  for (const name of NAMES) {
    const status = async (path, options?) => (await ask(host, name, path, options)).status;
    await expect.poll(async () => (await ask(host, name, "/healthz")).text).toBe("ok");
    await expect.poll(() => status("/metrics", { tls })).toBe(200);
    expect(await status("/metrics", bearer(scraper))).toBe(200);
    expect(await status("/metrics", bearer(stranger))).toBe(403);
    expect(await status("/metrics", bearer("made-up"))).toBe(401);
    expect(await status("/other", { tls })).toBe(404);
    expect((await ask(host, name, "/metrics")).json).toMatchObject({
      code: 403,
      message: 'forbidden: User "system:anonymous" cannot get path "/metrics"',
    });
  }
  for (const path of ["/livez", "/readyz"])
    await expect.poll(async () => (await ask(host, "kube-scheduler", path)).text).toBe("ok");
}

async function addNode(cluster) {
  const allocatable = { cpu: "4", memory: "4Gi", pods: "110" };
  const node = { metadata: { name: "simulated" }, status: { allocatable, capacity: allocatable } };
  expect((await (await cluster.connect()).request("POST", "/api/v1/nodes", node)).status).toBe(201);
}

/** Needs the controllers and the scheduler. Had two controllers been at work, there could be more pods. */
async function expectWorkDone(cluster, name) {
  const spec = { containers: [{ name: "main", image: "none" }], tolerations: [{ operator: "Exists" }] };
  const template = { metadata: { labels: { name } }, spec };
  const deployment = { metadata: { name }, spec: { replicas: 3, selector: { matchLabels: { name } }, template } };
  const api = await cluster.connect();
  expect((await api.request("POST", "/apis/apps/v1/namespaces/default/deployments", deployment)).status).toBe(201);
  const nodeNames = async () => {
    const { body } = await api.request("GET", `/api/v1/namespaces/default/pods?labelSelector=name=${name}`);
    return JSON.parse(body).items.map((pod) => pod.spec.nodeName);
  };
  await expect.poll(nodeNames).toEqual(["simulated", "simulated", "simulated"]);
}

/** Waits until this host's name is in both leases. */
async function expectLeader(cluster, host) {
  const api = await cluster.connect();
  const holder = async (name) => {
    const { body } = await api.request("GET", `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`);
    return JSON.parse(body).spec?.holderIdentity.split("_")[0];
  };
  await expect.poll(() => Promise.all(NAMES.map(holder))).toEqual([host.name, host.name]);
}

async function startDetached(cluster, host, flags = [], kubeconfigPath = cluster.kubeconfigPath) {
  const kubeconfig = (await cluster.host.readFile(kubeconfigPath)).replace("127.0.0.1", cluster.host.address);
  const path = `/run/${kubeconfigPath.split("/").at(-1)}`;
  await host.writeFile(path, kubeconfig);
  const args = ["server", "--disable-apiserver", "--kubeconfig", path, ...ELECTION_FLAGS, ...flags];
  return await host.start(proaPath(), args, { logName: path.slice(5) });
}

const timesLogged = (program, text) => program.log().split(text).length - 1;

describe("one server", () => {
  let proa: Awaited<ReturnType<typeof startProa>>;
  beforeAll(async () => {
    proa = await startProa(await network.addHost(), { flags: ["--disable-agent"] });
    return () => proa.stop();
  });

  test("serves health to anyone and metrics to those allowed, on loopback alone", async () => {
    await expectGuardedPorts(proa);
    const { stdout } = await proa.host.run("ss", ["-Hltn", "sport >= :10257"]);
    expect(stdout.match(/\S+:\d+/g).sort()).toEqual(["127.0.0.1:10257", "127.0.0.1:10258", "127.0.0.1:10259"]);
  });

  test("counts its work, and holds no election", async () => {
    await addNode(proa);
    await expectWorkDone(proa, "counted");
    const { tls } = await proa.connect();
    const metrics = async (name) => (await ask(proa.host, name, "/metrics", { tls })).text;
    await expect
      .poll(() => metrics("kube-scheduler"))
      .toContain('attempts_total{profile="default-scheduler",result="scheduled"} 3\n');
    expect(await metrics("kube-controller-manager")).toMatch(/^workqueue_adds_total\{name="deployment"\} [1-9]/m);
    expect(await proa.kubectl(["get", "leases", "-n", "kube-system", "-o", "name"])).not.toMatch(
      /scheduler|controller/,
    );
  });

  test("a second control plane starts without the default ports, but not without one that it asks for", async () => {
    const args = [
      "server",
      "--disable-agent",
      "--data-dir=/run/second",
      "-o",
      "/run/second.yaml",
      "--https-listen-port=7443",
    ];
    const asking = [...args, "--kube-scheduler-arg=secure-port=10259"];
    const { exitCode, stderr } = await proa.host.run(proaPath(), asking, { allowFailure: true });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^error: .*port 10259 is already in use\n.*secure-port=PORT \(0 turns it off\)/m);
    const second = await proa.host.start(proaPath(), args, { logName: "second" });
    await expect.poll(() => second.log()).toContain("the API server is ready");
    for (const port of Object.values(PORTS))
      expect(second.log()).toMatch(new RegExp(`WARN.*port ${port} is already in use`));
    expect(await second.stop()).toMatchObject({ exitCode: 0 });
  });
});

test("two servers without an API server take over from each other: stopped, killed, cut off and paused", async () => {
  const flags = ["--disable-agent", "--disable-scheduler", "--disable-controller-manager"];
  const api = await startProa(await network.addHost(), { flags });
  const [a, b] = [await network.addHost(), await network.addHost()];
  await addNode(api);
  let first = await startDetached(api, a);
  await expectLeader(api, a);
  const second = await startDetached(api, b);
  await expect.poll(() => timesLogged(second, "standing by")).toBe(2);
  await expectWorkDone(api, "at-first");
  expect(await api.kubectl(["get", "serviceaccounts", "-n", "kube-system", "-o", "name"])).toContain(
    "replicaset-controller",
  );
  await expectGuardedPorts(api, b);
  const { tls } = await api.connect();
  const gauge = async (host) =>
    /^leader_election_master_status\S+ (\d)/m.exec((await ask(host, "kube-scheduler", "/metrics", { tls })).text)[1];
  expect([await gauge(a), await gauge(b)]).toEqual(["1", "0"]);

  await first.stop("SIGKILL");
  await expectWorkDone(api, "after-kill");
  await expectLeader(api, b);

  first = await startDetached(api, a);
  await b.unplug();
  await expectWorkDone(api, "after-cut");
  await expectLeader(api, a);
  expect([timesLogged(second, "lost the lease"), second.isRunning]).toEqual([2, true]);
  await b.plug();

  first.signal("SIGSTOP");
  await expectWorkDone(api, "after-pause");
  await expectLeader(api, b);
  first.signal("SIGCONT");
  await expect.poll(() => gauge(a)).toBe("0");

  expect(await second.stop()).toMatchObject({ exitCode: 0 });
  await expectWorkDone(api, "after-stop");
  await expectLeader(api, a);
  expect(await api.kubectl(["get", "events", "--field-selector=reason=SuccessfulDelete", "-o", "name"])).toBe("");
  expect((await api.kubectl(["get", "pods", "-o", "name"])).trim().split("\n")).toHaveLength(5 * 3);
  expect(first.log() + second.log()).not.toMatch(/forbidden| ERROR /);
  await Promise.all([first.stop(), api.stop()]);
});

test.runIf(fullRun)("upstream's components and proa's take turns, each under its own identity", async () => {
  const delegated = (file) => ({
    "leader-elect": true,
    "authentication-kubeconfig": `${CONFIG_FOLDER}/${file}.conf`,
    "authorization-kubeconfig": `${CONFIG_FOLDER}/${file}.conf`,
  });
  const flags = {
    controllers: delegated("controller-manager"),
    scheduler: { ...delegated("scheduler"), "authentication-tolerate-lookup-failure": false },
  };
  const upstream = await startUpstream(await network.addHost(), {
    parts: ["etcd", "apiserver", "controllers", "scheduler"],
    flags,
  });
  await expectLeader(upstream, upstream.host);
  await expectGuardedPorts(upstream);
  await addNode(upstream);

  const host = await network.addHost();
  await host.writeFile("/run/sa.key", await upstream.host.readFile(`${PKI}/sa.key`));
  const controllerFlags = [
    "--disable-scheduler",
    "--kube-controller-manager-arg=service-account-private-key-file=/run/sa.key",
  ];
  const ours = [
    await startDetached(upstream, host, ["--disable-controller-manager"], `${CONFIG_FOLDER}/scheduler.conf`),
    await startDetached(upstream, host, controllerFlags, `${CONFIG_FOLDER}/controller-manager.conf`),
  ];
  for (const program of ours) await expect.poll(() => program.log()).toContain("standing by");
  await expectWorkDone(upstream, "by-upstream");
  await Promise.all([upstream.stop("controllers", "SIGKILL"), upstream.stop("scheduler", "SIGKILL")]);
  await expectLeader(upstream, host);
  await upstream.start(["controllers", "scheduler"]);
  await expectWorkDone(upstream, "by-proa");

  const annotations = { "kubernetes.io/service-account.name": "scraper" };
  const secret = { metadata: { name: "token", annotations }, type: "kubernetes.io/service-account-token" };
  await (await upstream.connect()).request("POST", "/api/v1/namespaces/default/secrets", secret);
  const token = async () => atob(await upstream.kubectl(["get", "secret", "token", "-o", "jsonpath={.data.token}"]));
  await expect.poll(token).not.toBe("");
  const headers = { authorization: `Bearer ${await token()}` };
  for (const name of NAMES) expect((await ask(host, name, "/metrics", { headers })).status).toBe(200);

  // Upstream's have watched the leases for longer than they last.
  const renewals = new Set();
  const renewTime = ["get", "lease", "kube-scheduler", "-n", "kube-system", "-o", "jsonpath={.spec.renewTime}"];
  await expect
    .poll(async () => renewals.add(await upstream.kubectl(renewTime)).size, { interval: 1000 })
    .toBeGreaterThan(10);
  for (const program of ours) expect(program.log()).not.toMatch(/lost the lease|forbidden/);
  await Promise.all(ours.map((program) => program.stop()));
  await expectLeader(upstream, upstream.host);
  await expectWorkDone(upstream, "by-upstream-again");
});
