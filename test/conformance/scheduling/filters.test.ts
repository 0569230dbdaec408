import { NODES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { onlyOn, untilRunningOn, untilScheduledOn, untilUnschedulable } from "./placing.ts";

conforms(
  "2d0262 bcb24f",
  "a pod waits while no node has the label that it selects, and goes to one that has",
  async (t) => {
    const [first, second] = await t.nodes();
    const key = t.unique("proa.test/place");
    const label = ({ metadata }, value) => t.patch(NODES, metadata.name, { metadata: { labels: { [key]: value } } });
    const selecting = (value) => ({ nodeSelector: { [key]: value }, containers: [container("main")] });
    for (const node of [first, second]) t.defer(() => label(node, null));

    await label(first, "here");
    await t.createPod("matched", selecting("here"));
    await t.createPod("unmatched", selecting("there"));
    // Whether they run is left open: a kubelet that sees the pod before its own label turns it away.
    await untilScheduledOn(t, "matched", first);
    await untilUnschedulable(t, "unmatched", "didn't match Pod's node affinity/selector");
    await label(second, "there");
    await untilScheduledOn(t, "unmatched", second);
  },
);

conforms("53dbb1", "a host port that is taken on all addresses is not given out on one of them", async (t) => {
  const [node] = await t.nodes();
  const { address } = node.status.addresses.find(({ type }) => type === "InternalIP");
  const listening = (hostIP) => ({
    ...onlyOn(node),
    containers: [container("main", "", { ports: [{ containerPort: 80, hostPort: 24_817, protocol: "TCP", hostIP }] })],
  });
  await t.startPod("everywhere", listening("0.0.0.0"));
  await t.createPod("one-address", listening(address));
  await untilUnschedulable(t, "one-address", "didn't have free ports");
  await t.delete(PODS, "everywhere");
  await untilRunningOn(t, "one-address", node);
});
