import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";
import { podOf, Scenario, workloadOf } from "../support/scenario.ts";
import { startControllers } from "../support/scenario-controllers.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { toolPath } from "../support/tools.ts";

const running = new AsyncDisposableStack();
let api: Awaited<ReturnType<typeof openTestApiServer>>;

beforeAll(async () => {
  api = running.use(await openTestApiServer());
  await addSimulatedNodes(api.client);
  running.use(startPart((signal) => runSimulatedNodes(api.client, signal)));
  running.use(startControllers(api.clientFor));
});
afterAll(() => running.disposeAsync());

test.each([
  { resource: DEPLOYMENTS, replicas: 2 },
  { resource: STATEFUL_SETS, replicas: 2 },
  { resource: DAEMON_SETS, replicas: undefined },
])("kubectl rollout status, history and undo work on a $resource.kind", async ({ resource, replicas }) => {
  const s = await Scenario.open(api.client);
  const rollout = async (verb, ...flags) => {
    const common = [
      `--kubeconfig=${api.kubeconfig}`,
      `--cache-dir=${api.kubeconfig}.cache`,
      `--namespace=${s.namespace}`,
    ];
    const args = [...common, "rollout", verb, `${resource.plural}/web`, ...flags];
    return (await promisify(execFile)(toolPath("kubectl"), args)).stdout;
  };
  const rolledOutTo = async (image) => {
    await rollout("status", "--timeout=60s");
    await expect
      .poll(async () => (await s.list(PODS)).map(({ spec }) => spec.containers[0].image))
      .toEqual([image, image]);
  };
  const escapedByGo = { metadata: { annotations: { script: "a > b && c" } } };
  const because = (cause) => ({ metadata: { annotations: { "kubernetes.io/change-cause": cause } } });
  await s.create(resource, "web", { ...because("first"), ...workloadOf(replicas) });
  await rolledOutTo("one");
  await s.patch(resource, "web", { ...because("second"), spec: { template: podOf("two", escapedByGo) } });
  await rolledOutTo("two");
  expect(await rollout("history")).toMatch(/\n1 +first\n2 +second\n/);
  expect(await rollout("history", "--revision=1")).toMatch(/Image:\s+one/);
  expect(await rollout("undo", "--to-revision=2")).toContain("skipped rollback");
  expect(await rollout("undo")).toContain("rolled back");
  await rolledOutTo("one");
  expect(await rollout("history")).toMatch(/\n2 +second\n3 +first\n/);
});
