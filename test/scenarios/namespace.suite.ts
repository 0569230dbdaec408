import { expect, test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import {
  CONFIG_MAPS,
  NAMESPACES,
  PODS,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
} from "../../internal/api/generated/core-v1.ts";
import { podOf, workloadOf } from "../support/scenario.ts";
import { SLOW_TO_STOP } from "../support/simulated-nodes.ts";

export function namespaceScenarios(open) {
  test("its default ServiceAccount and root CA come back", async () => {
    const s = await open();
    const { data } = await s.until(CONFIG_MAPS, "kube-root-ca.crt", {
      data: { "ca.crt": expect.stringContaining("CERTIFICATE") },
    });
    await s.patch(CONFIG_MAPS, "kube-root-ca.crt", { data: { "ca.crt": "changed" } });
    await s.until(CONFIG_MAPS, "kube-root-ca.crt", { data });
    await s.delete(CONFIG_MAPS, "kube-root-ca.crt");
    await s.delete(SERVICE_ACCOUNTS, "default");
    await s.until(CONFIG_MAPS, "kube-root-ca.crt", { data });
    await s.until(SERVICE_ACCOUNTS, "default", {});
  });

  test("deleting it deletes pods first, says what remains, and leaves nothing", async () => {
    const s = await open();
    await s.create(DEPLOYMENTS, "web", workloadOf(2));
    await s.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
    await s.create(SECRETS, "held", { metadata: { finalizers: ["test.proa.example/hold"] } });
    await s.create(PODS, "slow", podOf("one", { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } }));
    await s.until(PODS, "slow", { status: { phase: "Running" } });
    const reports = (type, expected) => s.untilCondition(NAMESPACES, s.namespace, type, expected);

    await s.delete(NAMESPACES, s.namespace);
    // Only that it has reported: while pods remain, upstream claims that no content does.
    await reports("NamespaceDeletionDiscoveryFailure", { status: "False", reason: "ResourcesDiscovered" });
    expect((await s.get(SECRETS, "held")).metadata.deletionTimestamp).toBeUndefined();
    await s.patch(PODS, "slow", { metadata: { annotations: null } });
    await reports("NamespaceContentRemaining", {
      message: "Some resources are remaining: secrets. has 1 resource instances",
    });
    await reports("NamespaceFinalizersRemaining", {
      status: "True",
      message: "Some content in the namespace has finalizers remaining: test.proa.example/hold in 1 resource instances",
    });
    await reports("NamespaceDeletionContentFailure", { status: "False", reason: "ContentDeleted" });
    await s.patch(SECRETS, "held", { metadata: { finalizers: null } });
    await s.untilGone(NAMESPACES, s.namespace);
    const kinds = (await s.client.discover()).filter(({ namespaced, verbs }) => namespaced && verbs.includes("list"));
    expect((await Promise.all(kinds.map((kind) => s.list(kind)))).flat()).toEqual([]);
  });
}
