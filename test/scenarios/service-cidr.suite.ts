import { expect, test } from "vitest";
import { SERVICES } from "../../internal/api/generated/core-v1.ts";
import { SERVICE_CIDRS } from "../../internal/api/generated/networking-v1.ts";
import { fullRun } from "../support/full-run.ts";

export function serviceCidrScenarios(open) {
  test("is ready, and once deleted stays while a Service has an address in it", async () => {
    const s = await open();
    await s.create(SERVICE_CIDRS, "extra", { spec: { cidrs: ["10.99.0.0/24"] } });
    await s.until(SERVICE_CIDRS, "extra", { metadata: { finalizers: ["networking.k8s.io/service-cidr-finalizer"] } });
    const ready = { status: "True", message: "Kubernetes Service CIDR is ready" };
    await s.untilCondition(SERVICE_CIDRS, "extra", "Ready", ready);
    const service = { spec: { clusterIP: "10.99.0.7", ports: [{ port: 80 }] } };
    await expect.poll(() => s.create(SERVICES, "web", service)).toBeDefined();
    await s.delete(SERVICE_CIDRS, "extra");
    await s.untilCondition(SERVICE_CIDRS, "extra", "Ready", { status: "False", reason: "Terminating" });
    await s.delete(SERVICES, "web");
    // It takes ten seconds.
    if (fullRun) await s.untilGone(SERVICE_CIDRS, "extra");
  });
}
