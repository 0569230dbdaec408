import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { BUSYBOX_IMAGE } from "../../../images/busybox.ts";
import { fullRun, openNetwork, prepareProa } from "../../support/index.ts";
import { proaPath } from "../../support/proa.ts";

const LIMIT_BYTES = 256_000_000;
// Past the hour after which Events expire.
const MINUTES = Number(process.env.PROA_TEST_SOAK_MINUTES ?? 75);
const SPAN_MINUTES = 5;
// V8 goes on compiling what runs once a pod until it has run some 500 times.
const WARM_UP_MINUTES = 30;
const REPLICAS = 20;
const STEP_MS = 3000;
const NAMESPACE = "/api/v1/namespaces/default";
const labels = { app: "small" };

// The host's group holds all, pods included. V8 sizes its heap by the group that proa itself is in.
const LIMIT = `cd /sys/fs/cgroup; if [ -d memory ]; then cd memory; file=memory.limit_in_bytes; else file=memory.max; fi
  echo ${LIMIT_BYTES} > $file; echo ${LIMIT_BYTES} > host/$file`;
// A pod's group may go while this reads it.
const KILLS = "grep -rhs '^oom_kill ' /sys/fs/cgroup --include=memory.oom_control --include=memory.events || true";
const HELD = "cd /sys/fs/cgroup; cat memory/memory.stat 2>/dev/null || cat memory.stat";

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const minutesSince = (startMs) => (performance.now() - startMs) / 60_000;

test.runIf(fullRun)(
  "a server, its agent and 20 pods that keep being replaced fit in 256 MB, and do not grow",
  { timeout: (MINUTES + 10) * 60_000 },
  async () => {
    expect(MINUTES, "set PROA_TEST_SOAK_MINUTES to 30 or more").toBeGreaterThanOrEqual(WARM_UP_MINUTES);
    await using network = await openNetwork();
    const host = await network.addHost();
    const onHost = async (script) => (await host.run("sh", ["-ec", script])).stdout;
    const proa = await prepareProa(host);
    await onHost(LIMIT);
    // A copy, so that its pages count against the limit too.
    await onHost(`dd if=${proaPath()} of=/var/lib/proa/proa bs=64K conv=fsync; chmod +x /var/lib/proa/proa`);
    await proa.start([], "/var/lib/proa/proa");
    await proa.untilNodeReady();
    const api = await proa.connect();
    const call = async (method, path, body) => {
      const answer = await api.request(method, path, body);
      expect(answer.status, answer.body).toBeLessThan(300);
      return JSON.parse(answer.body);
    };
    const settings = (step) => ({ metadata: { name: "settings" }, data: { step: `${step}` } });
    const main = {
      name: "main",
      image: BUSYBOX_IMAGE,
      command: ["httpd", "-f", "-h", "/settings"],
      readinessProbe: { httpGet: { port: 80, path: "/step" } },
      volumeMounts: [{ name: "settings", mountPath: "/settings" }],
    };
    const volumes = [{ name: "settings", configMap: { name: "settings" } }];
    const template = { metadata: { labels }, spec: { containers: [main], volumes, terminationGracePeriodSeconds: 1 } };
    await call("POST", `${NAMESPACE}/configmaps`, settings(0));
    await call("POST", `${NAMESPACE}/services`, {
      metadata: { name: "small" },
      spec: { selector: labels, ports: [{ port: 80 }] },
    });
    await call("POST", "/apis/apps/v1/namespaces/default/deployments", {
      metadata: { name: "small" },
      spec: { replicas: REPLICAS, selector: { matchLabels: labels }, template },
    });
    const readyPods = async () =>
      (await call("GET", `${NAMESPACE}/pods`)).items
        .filter(({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.[0].ready)
        .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
    await expect.poll(async () => (await readyPods()).length, { interval: 1000 }).toBe(REPLICAS);

    const samples = [];
    const startMs = performance.now();
    for (let minute = 0; minute < MINUTES; minute = await setTimeout(STEP_MS).then(() => minutesSince(startMs))) {
      const ready = await readyPods();
      if (ready.length < REPLICAS - 3) continue;
      // Under cgroup v1 the count of a pod's kills goes with the pod.
      expect(ready[0].status.containerStatuses[0].restartCount).toBe(0);
      await call("DELETE", `${NAMESPACE}/pods/${ready[0].metadata.name}`);
      if (samples.length % 10 === 0) await call("PUT", `${NAMESPACE}/configmaps/settings`, settings(samples.length));
      const usage = await onHost(`grep RssAnon /proc/$(pgrep -ox proa)/status; ${HELD}`);
      const [own, all] = [/^RssAnon:\s+(\d+)/m, /^(?:total_rss|anon) (\d+)/m].map((it) => Number(it.exec(usage)[1]));
      samples.push({ minute, own: (own * 1024) / 1e6, all: all / 1e6 });
    }

    const spans = Object.values(Object.groupBy(samples, ({ minute }) => Math.floor(minute / SPAN_MINUTES)));
    const [own, all] = ["own", "all"].map((part) => spans.map((span) => mean(span.map((it) => it[part])).toFixed(1)));
    console.log(
      `${samples.length} pods replaced. Anonymous MB every ${SPAN_MINUTES} minutes: proa ${own}; host ${all}`,
    );
    expect(await onHost(KILLS)).toMatch(/^(oom_kill 0\n)+$/);
    expect(await proa.log()).not.toMatch(/ ERROR /);
    await expect.poll(async () => (await readyPods()).length, { interval: 1000 }).toBe(REPLICAS);
    expect(samples.length).toBeGreaterThan((MINUTES * 60_000) / STEP_MS / 2);
    const ownIn = (from, to) => mean(samples.filter(({ minute }) => minute >= from && minute < to).map((it) => it.own));
    // The bounded histories of changes fill in the first ten minutes.
    expect(ownIn(25, 30)).toBeLessThan(ownIn(10, 15) * 1.05);
    if (MINUTES < WARM_UP_MINUTES + 30) return;
    expect(ownIn(MINUTES - 15, MINUTES)).toBeLessThan(ownIn(WARM_UP_MINUTES, WARM_UP_MINUTES + 15) * 1.02);
  },
);
