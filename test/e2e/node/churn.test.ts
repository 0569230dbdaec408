import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { fullRun, openNetwork, startProa } from "../../support/index.ts";
import { container, Pods } from "../../support/pods.ts";
import { seededRandom } from "../../support/seeded-random.ts";
import { WAIT } from "./parts.ts";

const SEED = Number(process.env.PROA_TEST_SEED ?? 1);
const LONG = { timeout: 1_800_000 };
const CTR = "ctr --address /run/proa/containerd/containerd.sock --namespace k8s.io";

/** Each lists what pods leave on a host. */
const TRACES = {
  containers: `${CTR} containers list --quiet`,
  snapshots: `${CTR} snapshots list | grep Active`,
  processes: "pgrep -a 'containerd-shim|pause|runc|sleep'",
  mounts: "grep -E 'kubelet/pods|containerd/|netns/' /proc/self/mountinfo",
  cgroups: "find /sys/fs/cgroup -type d -path '*kubepods*' -name '*pod*-*'",
  addresses: "find /run/proa/cni/networks -name '10.*'",
  links: "ip -o link show type veth | grep cni0; ls /run/netns",
  portRules: "iptables-save -t nat | grep -e --dport",
  directories: `find /var/lib/kubelet/pods /var/log/pods /var/log/containers -mindepth 1 -maxdepth 1
    find /run/proa/containerd /var/lib/proa/agent/containerd -maxdepth 3 -regextype egrep -regex '.*/[0-9a-f]{64}'`,
};

describe.runIf(fullRun)("one node", () => {
  const stack = new AsyncDisposableStack();
  let proa;
  let pods;
  let descriptorsAtStart;

  const patiently = (assert) => vi.waitFor(assert, { timeout: 600_000, interval: 1000 });
  const countDescriptors = async () => Number(await pods.onHost("ls /proc/$(pgrep -of ' server --')/fd | wc -l"));
  const phases = async () => (await pods.read("pods")).items.map(({ status }) => status.phase);
  const untilClean = async () => {
    await patiently(async () => expect(await phases()).toEqual([]));
    await vi.waitFor(
      async () => {
        const found = Object.entries(TRACES).map(async ([name, script]) => [
          name,
          await pods.onHost(`${script}; true`),
        ]);
        expect((await Promise.all(found)).filter(([, text]) => text !== "")).toEqual([]);
        // Connections to the kubelet and the runtime come and go.
        expect(await countDescriptors()).toBeLessThan(descriptorsAtStart + 10);
      },
      { timeout: 180_000, interval: 2000 },
    );
  };

  beforeAll(async () => {
    proa = await startProa(await stack.use(await openNetwork()).addHost());
    pods = await Pods.open(proa);
    await pods.read("configmaps", "POST", { metadata: { name: "notes" }, data: { a: "1" } });
    await pods.run("first", { containers: [container("main", "true")] });
    await pods.remove("first");
    descriptorsAtStart = await countDescriptors();
  });
  afterAll(() => stack.disposeAsync());

  test("runs 110 pods, and no more", LONG, async () => {
    for (let index = 0; index < 110; index++) await pods.create(`many-${index}`, { containers: [container("main")] });
    await patiently(async () => expect(await phases()).toEqual(Array(110).fill("Running")));
    await pods.create("extra", { containers: [container("main")] });
    await pods.until("extra", { phase: "Failed", reason: "OutOfpods" });
    const { items } = await pods.read("pods?fieldSelector=status.phase=Running");
    expect(new Set(items.map(({ status }) => status.podIP)).size).toBe(110);
    expect(items.filter(({ status }) => status.containerStatuses[0].restartCount > 0)).toEqual([]);
    await pods.read("pods", "DELETE");
    await untilClean();
  });

  test(`leaks nothing of 500 pods, though proa is killed at random (seed ${SEED})`, LONG, async () => {
    const random = seededRandom(SEED);
    let [made, kills] = [0, 0];
    const live = async (index) => {
      const name = `churn-${index}`;
      const main = container("main", index % 3 === 0 ? "true" : WAIT, {
        ports: index % 10 === 0 ? [{ containerPort: 80, hostPort: 20_000 + index }] : [],
        volumeMounts: [{ name: "notes", mountPath: "/a", subPath: "a" }],
      });
      const spec = {
        restartPolicy: "OnFailure",
        volumes: [{ name: "notes", configMap: { name: "notes" } }],
        containers: [main],
      };
      const soon = (assert) => vi.waitFor(assert, { timeout: 300_000, interval: 200 });
      await soon(async () => (await pods.get(name)) ?? (await pods.create(name, spec)));
      // One in five is deleted while it starts, and one in seven by force.
      if (index % 5 === 0) await setTimeout(random() * 1500);
      else await soon(async () => expect((await pods.get(name)).status.phase).toMatch(/Running|Succeeded/));
      const path = `pods/${name}${index % 7 === 0 ? "?gracePeriodSeconds=0" : ""}`;
      await soon(async () => (await pods.get(name)) && (await pods.read(path, "DELETE")));
      await soon(async () => expect(await pods.get(name)).toBeUndefined());
    };
    const churn = async () => {
      while (made < 500) await live(made++);
    };
    const kill = async () => {
      // The last fifty run under one proa, whose descriptors are then counted.
      for (; made < 450; kills++) {
        await setTimeout(1000 + random() * 14_000);
        await proa.kill();
        await proa.start();
      }
    };
    await Promise.all([kill(), ...Array.from({ length: 5 }, churn)]);
    expect(kills).toBeGreaterThan(5);
    await untilClean();
    console.log(`500 pods, ${kills} kills`);
  });
});
