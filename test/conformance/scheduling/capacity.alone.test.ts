import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { millisOf } from "../../../internal/api/quantity.ts";
import { conforms } from "../support/conforms.ts";
import { asking, onlyOn, untilRunningOn, untilUnschedulable } from "./placing.ts";

conforms("283a7d", "a pod waits when it asks for more CPU than any node has left", async (t) => {
  t.defer(async () => {
    await t.client.deleteCollection(PODS, { namespace: t.namespace });
    await t.untilCount(PODS, 0);
  });
  const nodes = await t.nodes();
  const leftMillis = [];
  for (const [index, node] of nodes.entries()) {
    const fieldSelector = `spec.nodeName=${node.metadata.name},status.phase!=Succeeded,status.phase!=Failed`;
    const containers = (await t.client.list(PODS, { fieldSelector })).items.flatMap(({ spec }) => spec.containers);
    const takenMillis = containers.reduce((sum, { resources }) => sum + Number(millisOf(resources?.requests?.cpu)), 0);
    const allMillis = Number(millisOf(node.status.allocatable.cpu));
    const fillMillis = Math.floor((allMillis - takenMillis) * 0.7);
    // Others' pods may yet end, so only the filler counts as staying.
    leftMillis.push(allMillis - fillMillis);
    await t.createPod(`filler-${index}`, { ...onlyOn(node), ...asking({ cpu: `${fillMillis}m` }) });
  }
  for (const [index, node] of nodes.entries()) await untilRunningOn(t, `filler-${index}`, node);

  await t.createPod("too-much", asking({ cpu: `${Math.max(...leftMillis) + 1}m` }));
  await untilUnschedulable(t, "too-much", "Insufficient cpu");
});
