import { expect, test } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PODS, RESOURCE_QUOTAS } from "../../internal/api/generated/core-v1.ts";
import { httpClients } from "../support/http-clients.ts";
import { openNetwork, startProa } from "../support/index.ts";
import { podOf, Scenario, workloadOf } from "../support/scenario.ts";

async function open(network, ...flags) {
  const proa = await startProa(await network.addHost(), { flags: ["--disable-agent", ...flags] });
  return { proa, scenario: await Scenario.open(httpClients(await proa.connect()).client) };
}

test("a quota holds exactly under concurrent creates", async () => {
  await using network = await openNetwork();
  const { scenario } = await open(network);
  await scenario.create(RESOURCE_QUOTAS, "few", { spec: { hard: { pods: "17" } } });
  await scenario.until(RESOURCE_QUOTAS, "few", { status: { used: { pods: "0" } } });
  const creates = Array.from({ length: 80 }, (_, index) => scenario.create(PODS, `pod-${index}`, podOf()));
  const refusals = (await Promise.allSettled(creates)).flatMap(({ reason }) => reason?.message ?? []);
  expect(refusals).toEqual(Array(63).fill(expect.stringContaining("exceeded quota: few")));
  expect(await scenario.list(PODS)).toHaveLength(17);
});

test("a controller that is turned off does nothing, while the others work", async () => {
  await using network = await openNetwork();
  const { scenario } = await open(network, "--kube-controller-manager-arg=controllers=*,-replicaset");
  await scenario.create(DEPLOYMENTS, "web", workloadOf(2));
  await scenario.untilCondition(DEPLOYMENTS, "web", "Progressing", { status: "True" });
  await scenario.patch(DEPLOYMENTS, "web", { spec: { replicas: 3 } });
  await expect.poll(() => scenario.list(REPLICA_SETS)).toMatchObject([{ spec: { replicas: 3 } }]);
  expect(await scenario.list(PODS)).toEqual([]);
});

test("kubectl explains a field, and moves from client-side to server-side apply", async () => {
  await using network = await openNetwork();
  const { proa } = await open(network);
  expect(await proa.kubectl(["explain", "deployment.spec.replicas"])).toMatch(
    /DESCRIPTION:\n\s+Number of desired pods/,
  );
  const stdin = JSON.stringify({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    ...workloadOf(2),
  });
  await proa.kubectl(["apply", "-f", "-"], { stdin });
  expect(await proa.kubectl(["apply", "--server-side", "-f", "-"], { stdin })).toContain("serverside-applied");
  expect(await proa.kubectl(["diff", "--server-side", "-f", "-"], { stdin })).toBe("");
  expect(await proa.kubectl(["get", "all"])).toMatch(/deployment.apps\/web +0\/2/);
});
