import { expect, test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { PROA_TLS, writeKubeconfigFor } from "../support/client-credentials.ts";
import { httpClients } from "../support/http-clients.ts";
import { openNetwork, startProa, toolPath } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { Scenario, workloadOf } from "../support/scenario.ts";
import { addSimulatedNodes, runSimulatedNodes, SIMULATED_NODES } from "../support/simulated-nodes.ts";

// The controllers race each other and the nodes, and log some of the races that they lose, on any API server.
const LOST_RACE =
  /not found|already exists|the object has been modified|Operation cannot be fulfilled|is being terminated|informer cache is out of date|unexpected items still remain/;

test("upstream's controllers and scheduler roll out a Deployment on proa's API server, with no API error", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const proa = await startProa(host, {
    flags: ["--disable-agent", "--disable-scheduler", "--disable-controller-manager"],
  });
  const { client } = httpClients(await proa.connect());
  await addSimulatedNodes(client);
  const allocatable = { cpu: "4", memory: "8Gi", pods: "110" };
  for (const name of SIMULATED_NODES) {
    await client.patch(
      NODES,
      { name },
      { type: "merge", body: { status: { allocatable } } },
      { subresource: "status" },
    );
  }
  await using _nodes = startPart((signal) => runSimulatedNodes(client, signal, { binds: false }));

  /** Starts one under its own name, so that it has the rights of upstream's default roles and no more. */
  const start = async (name, flags) => {
    const kubeconfig = await writeKubeconfigFor(proa, name, `/CN=system:${name}`);
    return await host.start(toolPath(name), [`--kubeconfig=${kubeconfig}`, "--secure-port=0", ...flags]);
  };
  const programs = [
    await start("kube-scheduler", []),
    await start("kube-controller-manager", [
      "--use-service-account-credentials",
      `--service-account-private-key-file=${PROA_TLS}/service.key`,
      `--root-ca-file=${PROA_TLS}/server-ca.crt`,
      "--node-monitor-grace-period=1h",
      "--node-startup-grace-period=1h",
    ]),
  ];

  const scenario = await Scenario.open(client);
  const kubectl = (line) => proa.kubectl([`--namespace=${scenario.namespace}`, ...line.split(" ")]);
  await scenario.create(DEPLOYMENTS, "web", workloadOf(3));
  await kubectl("rollout status deployment/web --timeout=200s");
  await kubectl("set image deployment/web main=two");
  await kubectl("rollout status deployment/web --timeout=200s");
  await scenario.untilCount(PODS, 3);
  expect(await kubectl("events")).toMatch(/Scheduled +Pod\/web-/);
  await kubectl("delete deployment/web --cascade=foreground --timeout=200s");
  await kubectl(`delete namespace ${scenario.namespace} --timeout=200s`);

  const complaints = programs
    .flatMap((program) => program.log().split("\n"))
    .filter((line) => /^[EF]\d{4} |forbidden|Failed to (?:watch|list)/.test(line))
    .filter((line) => !LOST_RACE.test(line));
  expect(complaints).toEqual([]);
});
