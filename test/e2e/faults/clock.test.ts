import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { setClock, WITH_SETTABLE_CLOCK } from "../../support/host-faults.ts";
import { openNetwork, proaPath, startProa } from "../../support/index.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { placeTestImage } from "../../support/proa.ts";
import * as on from "../../support/servers.ts";

// Each test goes on from the one before. kubectl keeps the true time throughout.

const DAY_MS = 86_400_000;
const TO_1970 = 1 - Math.floor(Date.now() / DAY_MS);
const env = { ...WITH_SETTABLE_CLOCK, PROA_TOKEN: on.TOKEN };

let network;
let server;
let node;
let pods;

const listed = async (what) => JSON.parse(await server.kubectl(["get", what, "-o", "json"])).items;
const isAccepted = async (token) => {
  const review = JSON.stringify({ apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } });
  const answer = await server.kubectl(["create", "-f", "-", "-o", "json"], { stdin: review });
  return JSON.parse(answer).status.authenticated === true;
};
const tokenOf = (name) => pods.exec(name, "cat /var/run/secrets/kubernetes.io/serviceaccount/token");
const serversDaysAhead = async () => {
  const made = await pods.read("configmaps?dryRun=All", "POST", { metadata: { name: "now" } });
  return Math.abs(Math.round((Date.parse(made.metadata.creationTimestamp) - Date.now()) / DAY_MS));
};
const startPod = (name, nodeName) =>
  pods.start(name, { nodeName, activeDeadlineSeconds: 3600, containers: [container("main")] });
const expectUndisturbed = async (...names) => {
  for (const name of names) {
    await eventually(async () => expect(await isAccepted(await tokenOf(name))).toBe(true));
    await pods.until(name, { Ready: "True", containerStatuses: [{ restartCount: 0 }] });
    await server.kubectl(["logs", name]);
  }
  expect((await listed("events")).map(({ reason }) => reason).join()).not.toMatch(/NodeNotReady|Evict|Deadline/);
};

async function openCluster(serversDays) {
  network = await openNetwork();
  const host = await network.addHost({ name: "server" });
  node = await network.addHost({ name: "node" });
  await Promise.all([setClock(host, serversDays), setClock(node, 0), placeTestImage(node)]);
  server = await startProa(host, { env });
  await startAgent(node, on.joining(server), env);
  pods = await Pods.open(server);
  await eventually(() => server.kubectl(["wait", "--for=condition=Ready", "node/node"]));
  await Promise.all([startPod("here", "server"), startPod("there", "node")]);
}

describe.runIf(fullRun)("a server and an agent", () => {
  beforeAll(() => openCluster(365));
  afterAll(() => network[Symbol.asyncDispose]());

  test("work on when a server that was installed a year ahead is set right", async () => {
    expect(await serversDaysAhead()).toBe(365);
    await setClock(server.host, 0);
    await expect.poll(serversDaysAhead).toBe(0);
    await expectUndisturbed("here", "there");
  });

  test("keep their date and tokens through a start in 1970, and the step to today ends no pod and starts no burst", async () => {
    const flags = ["--schedule=* * * * *", "--image=none"];
    await server.kubectl(["create", "cronjob", "minutely", ...flags]);
    const [token, beganMs] = [await tokenOf("there"), Date.now()];
    await server.kill();
    await setClock(server.host, TO_1970);
    await server.start();
    pods = await Pods.open(server);
    expect(await server.log()).toMatch(/^1970-.*this host's clock is not set/m);
    expect([await serversDaysAhead(), await isAccepted(token)]).toEqual([0, true]);
    const made = await server.host.run(proaPath(), ["token", "create"], { env });
    expect(
      await server.kubectl([
        "auth",
        "whoami",
        "--kubeconfig=/dev/null",
        "--server=https://127.0.0.1:6443",
        "--insecure-skip-tls-verify",
        `--token=${made.stdout.trim().split("::")[1]}`,
      ]),
    ).toContain("system:bootstrap:");
    expect((await startPod("from-1970", "server")).status.startTime).toMatch(/^1970-/);
    await expect.poll(async () => (await listed("jobs")).length).toBeGreaterThan(0);

    await setClock(server.host, 0);
    const jobsAtTheStep = (await listed("jobs")).length;
    await expect.poll(async () => (await listed("jobs")).length).toBeGreaterThan(jobsAtTheStep);
    // Its worker looks at the deadline again.
    await server.kubectl(["label", "pod/from-1970", "seen=again"]);
    await expectUndisturbed("here", "there", "from-1970");
    expect((await listed("jobs")).length).toBeLessThanOrEqual(Math.ceil((Date.now() - beganMs) / 60_000) + 1);
    await server.kubectl(["delete", "cronjob", "minutely"]);
  });
});

describe.runIf(fullRun)("eleven months on, with no restart", () => {
  beforeAll(() => openCluster(0));
  afterAll(() => network[Symbol.asyncDispose]());

  test("every certificate is renewed, and none of the old is in use once those have ended", async () => {
    const fewestDaysLeft = async (host) => {
      const { stdout } = await host.run(proaPath(), ["certificate", "check", "-o", "json"]);
      return Math.min(...JSON.parse(stdout).map(({ daysLeft }) => daysLeft));
    };
    const hosts = [server.host, node];
    for (const host of hosts) await setClock(host, 335);
    for (const host of hosts) await expect.poll(() => fewestDaysLeft(host)).toBeGreaterThan(690);
    for (const host of hosts) await setClock(host, 400);
    pods = await Pods.open(server);
    await expect.poll(serversDaysAhead).toBe(400);
    // Connections that are open would hide a certificate that has ended.
    for (const host of hosts) await host.run("ss", ["-tK", "( dport = :6443 or dport = :10250 )"]);
    pods = await Pods.open(server);
    await startPod("later", "node");
    await expectUndisturbed("here", "there", "later");
    await eventually(() => server.kubectl(["top", "node", "node"]));
    expect(await on.membersOf(server)).toEqual(["server"]);
    await on.command(server, "status");
    for (const port of [6443, 2379, 10_250, 10_257, 10_259]) {
      const shown = `openssl s_client -connect 127.0.0.1:${port} </dev/null 2>/dev/null`;
      await server.host.run("sh", ["-c", `${shown} | openssl x509 -noout -checkend ${600 * 86_400}`]);
    }
  });
});
