import { expect, test } from "vitest";
import { formatTime } from "../../../api/time.ts";
import { readControllerArguments } from "../../../config/controller-arguments.ts";
import { planByAverage, planByShare, planByUtilization, planByValue } from "./replicas.ts";

const NOW_MS = Date.parse("2030-01-01T00:00:00Z");
const ago = (seconds) => formatTime(NOW_MS - seconds * 1000);

/** Each pod requests 100m. A number is what a pod that has long been ready uses. */
function observe(shapes) {
  const all = shapes.map((shape) => (typeof shape === "number" ? { millis: shape } : shape));
  const pods = all.map(
    ({ phase = "Running", ready = "True", started = 900, changed = 890, metadata, spec }, index) => ({
      metadata: { name: `p${index}`, ...metadata },
      spec: { containers: [{ name: "main", resources: { requests: { cpu: "100m" } } }], ...spec },
      status: {
        phase,
        startTime: ago(started),
        conditions: [{ type: "Ready", status: ready, lastTransitionTime: ago(changed) }],
      },
    }),
  );
  const samples = new Map(
    all.flatMap(({ millis }, index) =>
      millis === undefined ? [] : [[`p${index}`, { millis, atMs: NOW_MS, windowMs: 30_000 }]],
    ),
  );
  const replicas = { wanted: pods.length, actual: pods.length };
  const tuning = readControllerArguments([]);
  return [{ replicas, pods, tolerance: { up: 0.1, down: 0.1 }, nowMs: NOW_MS, tuning }, samples];
}

const byCpu = (shapes, percent = 50) => planByUtilization(...observe(shapes), { resource: "cpu", percent });
const sidecar = { name: "side", restartPolicy: "Always", resources: { requests: { cpu: "100m" } } };

test.each([
  ["on the edge of the tolerance", [55, 55], 2],
  ["past it", [56, 56], 3],
  ["mostly idle", [10, 10, 10, 10], 1],
  ["a pod without metrics is idle for a scale-up", [100, 100, {}, {}], 4],
  ["and fully busy for a scale-down", [10, 10, 10, {}], 3],
  ["an assumption never turns a scale-down into a scale-up", [45, {}], 2],
  ["a pending pod is idle for a scale-up", [150, { phase: "Pending" }], 3],
  ["and left out of a scale-down", [10, 10, { phase: "Pending" }], 1],
  [
    "failed and deleted pods never count",
    [100, { phase: "Failed" }, { millis: 900, metadata: { deletionTimestamp: "t" } }],
    2,
  ],
  ["a sample from before a new pod was ready is not believed", [50, { millis: 900, started: 60, changed: 10 }], 2],
  ["one from after is", [50, { millis: 150, started: 60, changed: 40 }], 4],
  ["an old pod that never became ready is not", [50, { millis: 900, ready: "False" }], 2],
  ["one that was ready once is", [50, { millis: 150, ready: "False", changed: 5 }], 4],
  ["a sidecar's request counts", [{ millis: 200, spec: { initContainers: [sidecar] } }], 2],
  ["the pod's own request comes first", [{ millis: 600, spec: { resources: { requests: { cpu: "400m" } } } }], 3],
])("CPU at a target of half: %s", (_name, shapes, replicas) => {
  expect(byCpu(shapes).replicas).toBe(replicas);
});

test.each([
  [[], "no pods returned by selector while calculating replica count"],
  [[{}], "did not receive metrics for targeted pods (pods might be unready)"],
  [
    [{ millis: 1, spec: { containers: [{ name: "bare", resources: {} }] } }],
    "missing request for cpu in container bare of Pod p0",
  ],
])("says why it cannot judge %j", (shapes, message) => {
  expect(() => byCpu(shapes)).toThrow(message);
});

test("with a target above the request, a pod without metrics is taken to be at the target", () => {
  expect(byCpu([100, 100, {}, {}], 300)).toEqual({ replicas: 3, averageMillis: 100, percent: 100 });
});

test("averages, single values and shared values", () => {
  const [workload, samples] = observe([30, { millis: 10, ready: "False", changed: 5 }]);
  expect(planByAverage(workload, samples, { millis: 5 })).toEqual({ replicas: 8, averageMillis: 20 });
  expect([planByValue(workload, 105, 100), planByValue(workload, 500, 100)]).toEqual([2, 5]);
  expect([planByShare(workload, 210, 100).replicas, planByShare(workload, 501, 100)]).toEqual([
    2,
    { replicas: 6, averageMillis: 251 },
  ]);
});
