import { expect, test } from "vitest";
import { podColumns } from "./columns.ts";

const NOW = "2026-01-01T00:10:00Z";
const running = (name, more) => ({
  name,
  ready: true,
  started: true,
  restartCount: 0,
  state: { running: {} },
  lastState: {},
  ...more,
});
const ended = (name, terminated) => running(name, { ready: false, started: false, state: { terminated } });
const waiting = (name, reason, more) =>
  running(name, { ready: false, started: false, state: { waiting: { reason } }, ...more });
const restarted = (restartCount) => ({
  restartCount,
  lastState: { terminated: { finishedAt: "2026-01-01T00:09:00Z" } },
});
const initialized = [ended("init", { exitCode: 0 }), running("sidecar")];
const completed = ended("a", { exitCode: 0, reason: "Completed" });

test.each([
  { cells: "0/3 Pending 0", status: { phase: "Pending" } },
  { cells: "0/3 SchedulingGated 0", status: { conditions: [{ type: "PodScheduled", reason: "SchedulingGated" }] } },
  {
    cells: "0/3 Init:1/2 0",
    status: { initContainerStatuses: [initialized[0], waiting("sidecar", "PodInitializing")] },
  },
  { cells: "0/3 Init:Signal:9 0", status: { initContainerStatuses: [ended("init", { exitCode: 137, signal: 9 })] } },
  {
    cells: "0/3 Init:CrashLoopBackOff 4 (60s ago)",
    status: { initContainerStatuses: [waiting("init", "CrashLoopBackOff", restarted(4))] },
  },
  {
    cells: "3/3 Running 3 (60s ago)",
    status: {
      phase: "Running",
      initContainerStatuses: [{ ...initialized[0], restartCount: 7 }, running("sidecar", restarted(1))],
      containerStatuses: [running("a", restarted(2)), running("b")],
    },
  },
  {
    cells: "1/3 ErrImagePull 0",
    status: {
      initContainerStatuses: initialized,
      containerStatuses: [waiting("a", "ErrImagePull"), ended("b", { exitCode: 2 })],
    },
  },
  {
    cells: "2/3 NotReady 0",
    status: { initContainerStatuses: initialized, containerStatuses: [completed, running("b")] },
  },
  { cells: "0/3 Terminating 0", deletionTimestamp: NOW, status: { phase: "Running" } },
  { cells: "0/3 Completed 0", deletionTimestamp: NOW, status: { phase: "Succeeded", containerStatuses: [completed] } },
  { cells: "0/3 Unknown 0", deletionTimestamp: NOW, status: { phase: "Running", reason: "NodeLost" } },
])("a pod shows as $cells", ({ cells, deletionTimestamp, status }) => {
  const initContainers = [{ name: "init" }, { name: "sidecar", restartPolicy: "Always" }];
  const pod = {
    metadata: { deletionTimestamp },
    spec: { initContainers, containers: [{ name: "a" }, { name: "b" }] },
    status,
  };
  const shown = podColumns.slice(1, 4).map(({ cell }) => cell(pod, Date.parse(NOW)));
  expect(shown.join(" ")).toBe(cells);
});
