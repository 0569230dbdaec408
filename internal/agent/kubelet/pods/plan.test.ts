import { describe, expect, test } from "vitest";
import { containerHash } from "../spec/labels.ts";
import { forgottenRuns } from "./container-status.ts";
import { planPod, planPruning } from "./plan.ts";
import { renderPodStatus } from "./status.ts";

const NOW_MS = Date.parse("2030-01-01T00:00:00Z");
const container = (name, rest = {}) => ({ name, image: "app:1", resources: {}, ...rest });
const sidecar = (name) => container(name, { restartPolicy: "Always" });
const sandbox = (state = "ready", attempt = 0) => ({ id: `s${attempt}`, attempt, state, ips: [] });

function running(name, rest = {}) {
  const facts = { id: `${name}${rest.attempt ?? 0}`, name, attempt: 0, sandboxId: "s0", image: "app:1", imageId: "id" };
  const health = { started: true, ready: true };
  return {
    ...facts,
    state: "running",
    hash: containerHash(container(name)),
    crashes: 0,
    startedMs: NOW_MS - 5000,
    health,
    ...rest,
  };
}

const exited = (name, code, rest = {}) =>
  running(name, {
    state: "exited",
    health: undefined,
    exit: { code, reason: "Error", finishedMs: NOW_MS - 1000 },
    ...rest,
  });

function stateOf({ spec = {}, metadata = {}, status = {}, ...rest }) {
  const pod = {
    metadata: { name: "p", namespace: "n", uid: "u", generation: 1, ...metadata },
    spec: { containers: [container("a")], ...spec },
    status,
  };
  return { pod, sandboxes: [sandbox()], runs: [], failures: new Map(), dismissed: false, nowMs: NOW_MS, ...rest };
}

function stepsOf(given) {
  const { createSandbox, start, stop, stopSandboxes, wakeInMs, finished } = planPod(stateOf(given));
  return [
    createSandbox !== undefined && `create s${createSandbox}`,
    ...start.map(({ member, attempt }) => `start ${member.container.name}${attempt}`),
    ...stop.map(({ run, why }) => `stop ${run.id} ${why}`),
    ...stopSandboxes.map(({ id }) => `stop ${id}`),
    wakeInMs && `wait ${wakeInMs}`,
    finished && "finished",
  ]
    .filter(Boolean)
    .join(", ");
}

const never = { restartPolicy: "Never" };
const onFailure = { restartPolicy: "OnFailure" };
const staged = { initContainers: [sidecar("s"), container("i")] };
const deleted = { deletionTimestamp: "2030-01-01T00:00:00Z" };
const afterCut = [sandbox("ready", 1), sandbox("stopped")];

test.each([
  ["a new pod", { sandboxes: [] }, "create s0"],
  ["a new sandbox", { spec: { containers: [container("a"), container("b")] } }, "start a0, start b0"],
  ["a running container", { runs: [running("a")] }, ""],
  ["a container that was made but never started", { runs: [running("a", { state: "created" })] }, "start a0"],
  ["a first exit", { runs: [exited("a", 0)] }, "start a1"],
  ["a second exit", { runs: [exited("a", 1, { crashes: 1 })] }, "wait 9000"],
  ["many exits", { runs: [exited("a", 1, { crashes: 5000 })] }, "wait 299000"],
  ["an exit after a long run", { runs: [exited("a", 1, { crashes: 9, startedMs: NOW_MS - 700_000 })] }, "start a1"],
  ["an exit before the clock stepped back", { runs: [exited("a", 1, { crashes: 9 })], nowMs: 0 }, "start a1"],
  ["a crash, then a new image", { runs: [exited("a", 1, { crashes: 9, hash: "old" })] }, "start a1"],
  ["a failure under OnFailure", { spec: onFailure, runs: [exited("a", 1)] }, "start a1"],
  ["a success under OnFailure", { spec: onFailure, runs: [exited("a", 0)] }, "stop s0"],
  ["a clean exit that a probe caused", { spec: onFailure, runs: [exited("a", 0, { replaced: true })] }, "start a1"],
  ["a failure under Never", { spec: never, runs: [exited("a", 1)], sandboxes: [sandbox("stopped")] }, "finished"],
  ["a new image", { runs: [running("a", { hash: "old" })] }, "stop a0 outdated"],
  ["a failed probe", { runs: [running("a", { health: { failed: "liveness" } })] }, "stop a0 liveness"],
  ["a sidecar that has not passed its startup probe", { spec: staged, runs: [running("s", { health: {} })] }, ""],
  ["a started sidecar", { spec: staged, runs: [running("s")] }, "start i0"],
  ["a failed init container", { spec: staged, runs: [running("s"), exited("i", 1)] }, "start i1"],
  ["the same under Never", { spec: { ...staged, ...never }, runs: [running("s"), exited("i", 1)] }, "stop s0 ending"],
  ["a finished init container", { spec: staged, runs: [running("s"), exited("i", 0)] }, "start a0"],
  [
    "a sidecar that ends later",
    { spec: { ...staged, ...never }, runs: [exited("s", 0), exited("i", 0), running("a")] },
    "start s1",
  ],
  ["a deleted pod", { spec: staged, metadata: deleted, runs: [running("s"), running("a")] }, "stop a0 ending"],
  [
    "its sidecars",
    { spec: { initContainers: [sidecar("x"), sidecar("y")] }, metadata: deleted, runs: [running("x"), running("y")] },
    "stop y0 ending",
  ],
  ["a container whose sandbox died", { sandboxes: [sandbox("dead")], runs: [running("a")] }, "stop a0 lost"],
  ["a power cut", { sandboxes: [sandbox("dead")], runs: [exited("a", 255)] }, "stop s0"],
  ["the freed sandbox", { sandboxes: [sandbox("stopped")], runs: [exited("a", 255)] }, "create s1"],
  ["the next sandbox", { sandboxes: afterCut, runs: [exited("a", 255, { crashes: 9 })] }, "start a1"],
  [
    "its init containers",
    { spec: { initContainers: [container("i")] }, sandboxes: afterCut, runs: [exited("i", 0), exited("a", 255)] },
    "start i1",
  ],
  [
    "a power cut under Never",
    {
      spec: { ...never, containers: [container("a"), container("b")] },
      sandboxes: [sandbox("stopped")],
      runs: [exited("a", 0)],
    },
    "finished",
  ],
  [
    "an ephemeral container that ended",
    { spec: { ephemeralContainers: [container("e")] }, runs: [running("a"), exited("e", 1)] },
    "",
  ],
])("the plan for %s", (_, given, steps) => {
  expect(stepsOf(given)).toBe(steps);
});

test("the hash stays what running containers carry, and covers the name and image alone", () => {
  expect(containerHash(container("a", { env: [{ name: "NEW" }] }))).toBe("90508169a2dfd0e5");
});

test("pruning keeps two runs of a container, and the sandboxes that they are in", () => {
  const runs = [
    running("a", { attempt: 2, sandboxId: "s2" }),
    exited("a", 1, { attempt: 1, sandboxId: "s1" }),
    exited("a", 1),
  ];
  const sandboxes = [sandbox("ready", 2), sandbox("stopped", 1), sandbox("stopped")];
  expect(planPruning(stateOf({ runs, sandboxes }))).toEqual({ runs: [runs[2]], sandboxes: [] });
  expect(planPruning(stateOf({ runs: runs.slice(0, 2), sandboxes }))).toEqual({ runs: [], sandboxes: [sandboxes[2]] });
});

describe("the status", () => {
  const statusOf = (given, context = {}) =>
    renderPodStatus(stateOf(given), { runtimeName: "cri", startTime: "t", finished: false, resize: {}, ...context });
  const conditionOf = (status, name) => status.conditions.find(({ type }) => type === name);

  test.each([
    ["its first init container fails", [exited("i", 1)], "Error PodInitializing PodInitializing"],
    ["its last init container fails", [exited("i", 0), exited("j", 1)], "Error Error PodInitializing"],
    ["nothing has started", [], "ContainerStatusUnknown PodInitializing PodInitializing"],
    ["it is initialized", [exited("i", 0), exited("j", 0)], "Error Error ContainerStatusUnknown"],
  ])("of a pod that ends when %s blames no container whose turn had not come, and stays", (_, runs, reasons) => {
    const spec = { ...never, initContainers: [container("i"), container("j")] };
    const status = statusOf({ spec, runs }, { finished: true });
    const all = [...status.initContainerStatuses, ...status.containerStatuses];
    expect(all.map(({ state }) => (state.waiting ?? state.terminated).reason).join(" ")).toBe(reasons);
    expect(statusOf({ spec, status, sandboxes: [] })).toBe(status);
  });

  test("keeps others' conditions, and waits for readiness gates", () => {
    const given = (status) => ({
      spec: { readinessGates: [{ conditionType: "lb" }] },
      status: { conditions: [{ type: "lb", status }] },
      runs: [running("a")],
    });
    expect(conditionOf(statusOf(given("False")), "Ready")).toMatchObject({
      status: "False",
      reason: "ReadinessGatesNotReady",
    });
    expect(conditionOf(statusOf(given("True")), "Ready").status).toBe("True");
    expect(conditionOf(statusOf(given("True")), "lb")).toEqual({ type: "lb", status: "True" });
  });

  test("does not change with time alone", () => {
    const status = statusOf({ runs: [running("a")] });
    expect(statusOf({ runs: [running("a")], status, nowMs: NOW_MS + 60_000 })).toEqual(status);
  });

  test("turns final only once nothing runs", () => {
    const given = { spec: never, runs: [exited("a", 0)] };
    expect(statusOf(given).phase).toBe("Running");
    expect(statusOf(given, { finished: true }).phase).toBe("Succeeded");
    expect(statusOf(given, { finished: true, verdict: { reason: "DeadlineExceeded" } }).phase).toBe("Failed");
  });

  test("stands in for a runtime that has lost its records", () => {
    const spec = { ...onFailure, containers: [container("a"), container("b")] };
    const status = statusOf({ spec, runs: [running("b", { attempt: 4 }), exited("a", 0)] });
    const runs = forgottenRuns({ status }, []);
    expect(stepsOf({ spec, status, runs })).toBe("start b5");
  });
});
