import { afterAll, beforeAll, expect, test } from "vitest";
import { container, eventually, Pods } from "../support/pods.ts";

// Hosts share the machine's memory, disk and process IDs. So pods get 400Mi, and the kubelet a disk of 64Mi.
const PODS_KIBIBYTES = 400 * 1024;
const SETTINGS = {
  "eviction-hard": "memory.available<250Mi,nodefs.available<32Mi",
  "eviction-pressure-transition-period": "1s",
};

// No host has this many to spare.
const SHORT_OF_PIDS = {
  "eviction-soft": "pid.available<1G",
  "eviction-soft-grace-period": "pid.available=1s",
  "eviction-max-pod-grace-period": "2",
};

/** A pod that writes so many MiB to each path, and then waits. `/v` is its volume. */
function writer(sizes, { emptyDir = {}, resources, ...spec } = {}) {
  const writes = Object.entries(sizes).map(([path, size]) => `dd if=/dev/zero of=${path} bs=1M count=${size}; `);
  const script = `trap 'exit 0' TERM; ${writes.join("")}sleep 3600 & wait`;
  const main = container("main", script, { resources, volumeMounts: [{ name: "v", mountPath: "/v" }] });
  return { containers: [main], volumes: [{ name: "v", emptyDir }], ...spec };
}

/** Evictions for a pod's own limits, and for each kind of pressure. */
export function evictionSuite(setup) {
  const isOneProcess = setup.hasProaKubelet && setup.hasProaServer && !setup.isJoined;
  const stack = new AsyncDisposableStack();
  let kubelet;
  let pods: Pods;
  const untilEvicted = (name, message) =>
    pods.until(name, { phase: "Failed", reason: "Evicted", message: expect.stringMatching(message) });
  const untilPressures = (expected) =>
    eventually(async () => {
      const { spec, status } = JSON.parse(
        (await pods.api.request("GET", `/api/v1/nodes/${pods.cluster.host.name}`)).body,
      );
      const raised = status.conditions.filter((it) => it.type.endsWith("Pressure") && it.status === "True");
      const taints = (spec.taints ?? []).map(({ key }) => key);
      expect([...raised.map(({ type }) => type), ...taints]).toEqual(expected);
    });

  beforeAll(async () => {
    const host = await setup.openHost(stack);
    const [kibibytes] = /\d+/.exec(await host.readFile("/proc/meminfo"));
    kubelet = { ...SETTINGS, "kube-reserved": `memory=${kibibytes - PODS_KIBIBYTES}Ki` };
    await host.run("sh", ["-c", "mkdir -p /var/lib/kubelet && mount -t tmpfs -o size=64m tmpfs /var/lib/kubelet"]);
    pods = await Pods.open(await setup.start(host, { kubelet }));
    await pods.create(
      "modest",
      writer({ "/v/f": 1 }, { resources: { requests: { memory: "20Mi", "ephemeral-storage": "2Mi" } } }),
    );
    await pods.create(
      "critical",
      writer({ "/v/f": 2 }, { emptyDir: { sizeLimit: "1Mi" }, priorityClassName: "system-node-critical" }),
    );
    for (const name of ["modest", "critical"]) await pods.until(name, { Ready: "True" });
  });
  afterAll(() => stack.disposeAsync());

  test("pods over their own limits on storage are evicted", async () => {
    await pods.create("volume", writer({ "/v/f": 2 }, { emptyDir: { sizeLimit: "1Mi" } }));
    await pods.create("layer", writer({ "/f": 2 }, { resources: { limits: { "ephemeral-storage": "1Mi" } } }));
    await untilEvicted("volume", 'Usage of EmptyDir volume "v" exceeds the limit "1Mi"');
    const { status } = await untilEvicted("layer", "usage exceeds the total limit of containers 1Mi");
    expect(status.conditions.map(({ type }) => type)).not.toContain("DisruptionTarget");
  });

  test("the pods that make memory and disk short are evicted, and the node recovers", async () => {
    await pods.create("memory-hog", writer({ "/v/f": 170 }, { emptyDir: { medium: "Memory" } }));
    // That disk is memory too, so this pod asks for enough of it.
    await pods.create("disk-hog", writer({ "/v/f": 36 }, { resources: { requests: { memory: "80Mi" } } }));
    await untilEvicted("memory-hog", /low on resource: memory. Threshold quantity: 250Mi, .* Container main was using/);
    await untilEvicted("disk-hog", /low on resource: ephemeral-storage. Threshold quantity: 32Mi, available: \d+\wi/);
    await pods.until("memory-hog", { DisruptionTarget: "True" });
    await eventually(async () => {
      const { items } = await pods.read("events?fieldSelector=involvedObject.name=memory-hog,reason=Evicted");
      expect(items[0].metadata.annotations).toMatchObject({ offending_containers: "main", starved_resource: "memory" });
    });
    await untilPressures([]);
    for (const name of ["modest", "critical"]) expect((await pods.get(name)).status.phase).toBe("Running");
  });

  test.runIf(isOneProcess)("under lasting pressure the node is tainted, and keeps only the critical pod", async () => {
    await pods.cluster.stop();
    pods = new Pods(await setup.start(pods.cluster.host, { kubelet: { ...kubelet, ...SHORT_OF_PIDS } }), pods.api);
    await untilPressures(["PIDPressure", "node.kubernetes.io/pid-pressure"]);
    await untilEvicted("modest", "low on resource: pids");
    await pods.create("late", writer({}));
    await untilEvicted("late", /The node had condition: \[PIDPressure\]/);
    await pods.untilEvent(pods.cluster.host.name, /EvictionThresholdMet: Attempting to reclaim pids/);
    expect((await pods.get("critical")).status.phase).toBe("Running");
  });
}
