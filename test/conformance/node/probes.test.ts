import { expect } from "vitest";
import { findCondition } from "../../../internal/api/conditions.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, programContainer } from "../support/containers.ts";
import { hook, lines, statusesOf, WAIT } from "./parts.ts";

const OFTEN = { periodSeconds: 1, timeoutSeconds: 30 };
// It logs each connection and each answer, so the log counts the probes.
const SERVER = "touch /tmp/health; trap 'exit 0' TERM; httpd -f -vvv -p 8080 -h /tmp & wait";
const UNTOUCHED = { restartCount: 0, state: { running: {} } };
const logging = (script) => hook(`echo probed >/proc/1/fd/1; ${script}`);

/** Once the container is up, a single failure restarts it. */
function strictly(handler) {
  return {
    startupProbe: { ...handler, ...OFTEN, failureThreshold: 600 },
    livenessProbe: { ...handler, ...OFTEN, failureThreshold: 1 },
  };
}

/** Waits until five more lines of the log of `main` have this mark. */
async function untilProbedOften(t, name, mark) {
  const count = async () =>
    lines(await t.log(name, { container: "main" })).filter((line) => line.includes(mark)).length;
  const before = await count();
  await t.eventually(async () => expect(await count()).toBeGreaterThanOrEqual(before + 5));
}

for (const [ids, kind, handler, mark] of [
  ["067758 30dd44", "command", logging("cat /tmp/health"), "probed"],
  ["9a8eb2 5459a1", "HTTP", { httpGet: { port: 8080, path: "/health" } }, "url:/health"],
]) {
  conforms(ids, `a container lives while its ${kind} probe passes, and is restarted once it fails`, async (t) => {
    await t.startPod("probed", { containers: [container("main", SERVER, strictly(handler))] });
    await untilProbedOften(t, "probed", mark);
    expect((await t.get(PODS, "probed")).status.containerStatuses).toMatchObject([UNTOUCHED]);
    await t.exec("probed", "rm /tmp/health");
    await t.untilPod("probed", { Ready: "True", containerStatuses: [{ restartCount: 1, state: { running: {} } }] });
    await t.untilEvent("probed", "Normal Killing Container main failed liveness probe, will be restarted");
  });
}

conforms("07e62c", "a container lives while its port is open, whatever it serves", async (t) => {
  await t.startPod("probed", { containers: [container("main", SERVER, strictly({ tcpSocket: { port: 8080 } }))] });
  await t.exec("probed", "rm /tmp/health");
  await untilProbedOften(t, "probed", "connected");
  expect((await t.get(PODS, "probed")).status.containerStatuses).toMatchObject([UNTOUCHED]);
});

conforms("df8fae e3efd6", "a container lives while its gRPC probe passes, and not if the port is wrong", async (t) => {
  const program = new URL("./grpc-health-program.js", import.meta.url);
  const livenessProbe = { grpc: { port: 9091 }, periodSeconds: 1, failureThreshold: 1 };
  await t.createPod("probed", {
    containers: [
      programContainer("main", program, ["9090"], strictly({ grpc: { port: 9090 } })),
      container("wrong", "", { livenessProbe }),
    ],
  });
  const restarted = { restartCount: expect.toSatisfy((count) => count >= 1) };
  await t.untilPod("probed", { containerStatuses: [{ started: true }, restarted] });
  await t.untilEvent("probed", "Normal Killing Container wrong failed liveness probe, will be restarted");
  await untilProbedOften(t, "probed", "/grpc.health.v1.Health/Check");
  expect((await t.get(PODS, "probed")).status.containerStatuses[0]).toMatchObject(UNTOUCHED);
});

conforms("3427c0", "a container is not ready before its probe's initial delay", async (t) => {
  const readinessProbe = { httpGet: { port: 8080, path: "/health" }, ...OFTEN, initialDelaySeconds: 6 };
  const { status } = await t.startPod("patient", { containers: [container("main", SERVER, { readinessProbe })] });
  expect(status.containerStatuses).toMatchObject([UNTOUCHED]);
  const readyMs = Date.parse(findCondition(status.conditions, "Ready").lastTransitionTime);
  expect(readyMs - Date.parse(status.containerStatuses[0].state.running.startedAt)).toBeGreaterThanOrEqual(6000);
});

conforms("217cc1", "a container whose readiness probe fails is never ready, and never restarted", async (t) => {
  await using record = await t.record(PODS);
  const readinessProbe = { ...logging("false"), ...OFTEN, failureThreshold: 1 };
  await t.createPod("unready", { containers: [container("main", WAIT, { readinessProbe })] });
  await t.untilPod("unready", { phase: "Running" });
  await untilProbedOften(t, "unready", "probed");
  const statuses = await statusesOf(record, "unready");
  expect(statuses.map(({ conditions }) => findCondition(conditions, "Ready")?.status)).not.toContain("True");
  expect(statuses.at(-1).containerStatuses).toMatchObject([{ ...UNTOUCHED, ready: false }]);
});
