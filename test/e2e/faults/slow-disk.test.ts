import { expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { prepareSlowDisk, setDiskSlow, WITH_SLOW_DISK } from "../../support/host-faults.ts";
import { openNetwork } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { prepareProa } from "../../support/proa.ts";
import * as on from "../../support/servers.ts";

const SYNC_MS = 2000;
const SLOW_FOR_MS = 60_000;
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const ASK_DNS = `const r = new dns.promises.Resolver(); r.setServers(["10.43.0.10"]); let worst = 0;
  for (const end = Date.now() + ${SLOW_FOR_MS}; Date.now() < end; await timers.promises.setTimeout(200)) {
    const began = Date.now(); await r.resolve4("kubernetes.default.svc.cluster.local"); worst = Math.max(worst, Date.now() - began);
  } console.log(worst)`;

/** How long each call took, one after the other for as long as the disk is slow. */
async function timesOf(call) {
  const timesMs = [];
  for (const endMs = performance.now() + SLOW_FOR_MS; performance.now() < endMs; ) {
    const beganMs = performance.now();
    await call();
    timesMs.push(performance.now() - beganMs);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return timesMs;
}

test.runIf(fullRun).for([
  { count: 1, outcome: "only writes are slow" },
  // A member applies nothing during a checkpoint, so calls then wait, and may get a 503.
  { count: 3, outcome: "nothing exits, and DNS and probes are not slow" },
])("with syncs of 2 s on $count servers, $outcome", async ({ count }) => {
  const isAlone = count === 1;
  await using network = await openNetwork();
  const servers = [];
  for (let index = 0; index < count; index++) {
    const host = await network.addHost();
    await prepareSlowDisk(host);
    const flags = index > 0 ? ["--disable-agent", ...on.joining(servers[0])] : isAlone ? [] : ["--cluster-init"];
    servers.push(await prepareProa(host, { flags, env: { ...WITH_SLOW_DISK, PROA_TOKEN: on.TOKEN } }));
    await servers[index].start();
  }
  const [proa] = servers;
  const pods = await Pods.open(proa);
  const probe = { httpGet: { port: 8080, path: "/passwd" }, periodSeconds: 1, timeoutSeconds: 2, failureThreshold: 1 };
  const livenessProbe = { ...probe, initialDelaySeconds: 10 };
  const web = container("web", "exec httpd -f -p 8080 -h /etc", { readinessProbe: probe, livenessProbe });
  const before = await pods.start("web", { containers: [web] });
  let created = 0;
  const succeeds = async (...request) => {
    const { status, body } = await pods.api.request(...request);
    if (status === 201) created++;
    if (isAlone || status !== 503) expect(status, body).toBeLessThan(300);
  };
  const logged = await Promise.all(servers.map(async (server) => (await server.log()).length));

  for (const { host } of servers) await setDiskSlow(host, true);
  // Enough for the logs to be checkpointed and truncated meanwhile.
  const write = () => succeeds("POST", CONFIG_MAPS, { metadata: { generateName: "w-" }, data: { a: "x".repeat(5e5) } });
  const [writesMs, readsMs, healthMs, dns] = await Promise.all([
    timesOf(write),
    timesOf(() => succeeds("GET", "/api/v1/pods")),
    timesOf(() => succeeds("GET", "/readyz")),
    proa.host.run(process.execPath, ["-e", ASK_DNS], { timeoutMs: 2 * SLOW_FOR_MS }),
    isAlone && pods.start("late", { containers: [container("main")] }),
  ]);
  expect(Math.min(...writesMs)).toBeGreaterThan(SYNC_MS);
  expect(created).toBeGreaterThan(writesMs.length / 2);
  const ofApi = { read: Math.max(...readsMs), health: Math.max(...healthMs) };
  const worstMs = { dns: Number(dns.stdout), ...(isAlone && ofApi) };
  console.info(
    `${created} of ${writesMs.length} writes worked; the slowest read took ${Math.max(...readsMs).toFixed()} ms`,
  );
  for (const [name, ms] of Object.entries(worstMs)) expect.soft(ms, name).toBeLessThan(SYNC_MS * 0.75);
  if (!isAlone) for (const { host } of servers) await setDiskSlow(host, false);
  expect((await eventually(() => pods.get("web"))).status).toEqual(before.status);
  for (const [index, server] of servers.entries()) {
    expect((await server.log()).slice(logged[index])).not.toMatch(/^error: |no leader/m);
  }
  if (!isAlone) return;

  await proa.stop();
  await proa.start();
  expect((await pods.get("web")).status.containerStatuses).toEqual(before.status.containerStatuses);
});
