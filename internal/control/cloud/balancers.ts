import { isNetworkNews } from "../../api/built-ins.ts";
import { SERVICE_NAME_LABEL } from "../../api/endpoint-slice.ts";
import { NODES, PODS, type Pod, SERVICES, type Service } from "../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES, type EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { keyText } from "../../api/object.ts";
import { hostPortsOf } from "../../api/pod.ts";
import { ignoring } from "../../api/status.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { allSynced, type Informers } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { allEnded } from "../../lifecycle/run.ts";
import { type BalancerPlan, planBalancers } from "./balancer-plan.ts";
import type { CloudDeps } from "./cloud.ts";
import { ownUseOfPort } from "./reserved-ports.ts";

/** Puts the nodes' addresses in each LoadBalancer Service's status. The service proxy does the rest. */
export async function runBalancers(deps: CloudDeps, informers: Informers, signal: AbortSignal): Promise<void> {
  const { client, config } = deps;
  const [services, nodes, pods, slices] = [
    informers.of(SERVICES),
    informers.of(NODES),
    informers.of(PODS),
    informers.of(ENDPOINT_SLICES),
  ];
  const queue = new WorkQueue({
    ...deps,
    meter: deps.metrics.meter("service"),
    backoff: { initialMs: 20, maxMs: 30_000 },
  });
  const events = new EventRecorder(deps, { component: "service-controller" }, signal);
  const serviceKeyOf = ({ metadata }: EndpointSlice) =>
    `${metadata.namespace}/${metadata.labels?.[SERVICE_NAME_LABEL]}`;
  const isBalancer = (service?: Service): boolean => service?.spec.type === "LoadBalancer";
  const hasHostPorts = (pod: Pod): boolean => hostPortsOf(pod).length > 0;
  const [slicesOf, balancersIf, hostPortsIf] = [
    slices.index((slice) => [serviceKeyOf(slice)]),
    services.index((service) => [String(isBalancer(service))]),
    pods.index((pod) => [String(hasHostPorts(pod))]),
  ];
  const requestIf = (isNews: boolean): unknown => isNews && queue.add("services");
  services.subscribe(({ old, current }) => requestIf(isBalancer(old) || isBalancer(current)));
  nodes.subscribe((change) => requestIf(isNetworkNews(change)));
  pods.subscribe(({ object }) => requestIf(hasHostPorts(object)));
  slices.subscribe(({ object }) => requestIf(isBalancer(services.get(serviceKeyOf(object)))));
  await allSynced([services, nodes, pods, slices], signal);

  let reported = new Set<string>();
  const apply = async ({ service, addresses, problem }: BalancerPlan): Promise<void> => {
    const { metadata, status } = service;
    const about = referenceTo(SERVICES, service);
    if (problem && !reported.has(metadata.uid + problem.message)) events.record(about, { type: "Warning", ...problem });
    if (addresses.join() === (status.loadBalancer.ingress ?? []).map(({ ip }) => ip).join()) return;
    const loadBalancer = { ingress: addresses.map((ip) => ({ ip, ipMode: "VIP" })) };
    const body = { metadata: { resourceVersion: metadata.resourceVersion }, status: { loadBalancer } };
    await ignoring(
      "NotFound",
      client.patch(SERVICES, metadata, { type: "merge", body }, { subresource: "status", signal }),
    );
  };
  await queue.run(async () => {
    const plans = planBalancers({
      services: balancersIf("true"),
      // Turned off, it takes back the addresses that it has given.
      nodes: config.disabled.balancer ? [] : nodes.list(),
      pods: hostPortsIf("true"),
      ownUseOfPort: (protocol, port) => (config.disabled.balancer ? undefined : ownUseOfPort(config, protocol, port)),
      nodesWithEndpoints: ({ metadata }) => {
        const endpoints = slicesOf(keyText(metadata)).flatMap((slice) => slice.endpoints ?? []);
        return new Set(
          endpoints.flatMap(({ nodeName = "", conditions }) =>
            (conditions.serving ?? conditions.ready ?? true) ? nodeName : [],
          ),
        );
      },
    });
    await allEnded(plans.map(apply)).finally(() => {
      reported = new Set(
        plans.flatMap(({ service, problem }) => (problem ? service.metadata.uid + problem.message : [])),
      );
    });
    return undefined;
  }, signal);
}
