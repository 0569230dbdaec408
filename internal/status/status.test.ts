import { expect, test } from "vitest";
import { renderStatus } from "./render.ts";
import { planReport } from "./report.ts";
import { summarise } from "./survey.ts";

const condition = (type, status, reason) => ({ conditions: [{ type, status, reason }] });
const node = (name, ready) => ({ metadata: { name }, spec: {}, status: condition("Ready", ready) });
const pod = (name, status) => ({ metadata: { namespace: "a", name }, spec: {}, status });

test("a pod is unhealthy unless it is ready or has succeeded, and the reason is the most telling one", () => {
  const crashing = [{ restartCount: 4, state: { waiting: { reason: "CrashLoopBackOff" } } }];
  const { pods } = summarise(
    [],
    [
      pod("ready", { phase: "Running", ...condition("Ready", "True") }),
      pod("done", { phase: "Succeeded" }),
      pod("crashing", { phase: "Running", containerStatuses: crashing }),
      pod("homeless", { phase: "Pending", ...condition("PodScheduled", "False", "Unschedulable") }),
      pod("evicted", { phase: "Failed", reason: "Evicted" }),
    ],
  );
  expect(pods.unhealthy.map(({ reason, restarts }) => `${reason} ${restarts}`)).toEqual([
    "CrashLoopBackOff 4",
    "Unschedulable 0",
    "Evicted 0",
  ]);
});

test("a large, sick cluster fits a screen, with the worst first and no control character", () => {
  const nodes = Array.from({ length: 100 }, (_, index) => node(`n${index}`, index === 99 ? "Unknown" : "True"));
  const pods = Array.from({ length: 500 }, (_, index) => pod(`p${index}`, { phase: "Failed", reason: "\u001b[2J" }));
  const store = {
    kind: "raft",
    revision: 9,
    sizeBytes: 2 ** 21,
    usedBytes: 1,
    isDiskFull: true,
    compactionLagSeconds: 301,
    members: [{ name: "n0", role: "voter", url: "u" }],
  };
  const findings = { role: "server", isRunning: true, problems: [], store, ...summarise(nodes, pods) };
  const report = planReport(findings, [{ name: "admin", status: "EXPIRED", daysLeft: -1 }]);
  expect([report.isHealthy, ...report.problems]).toEqual([
    false,
    expect.stringContaining("no leader"),
    expect.stringContaining("disk is full"),
    expect.stringContaining("compaction fails or falls behind"),
    "the node n99 is not ready",
    "the certificate admin is not valid",
  ]);
  const text = renderStatus(report, 0);
  expect(text).toMatch(/99 of 100 ready.*Compaction: +301 s behind.*VERSION\nn99 +NotReady.*and 492 more/s);
  expect(text.split("\n").length).toBeLessThan(40);
  expect(text).not.toContain("\u001b");
});
