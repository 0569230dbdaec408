import type { ValidatingWebhookConfiguration } from "../../../../api/generated/admissionregistration-v1.ts";
import { allEnded } from "../../../../lifecycle/run.ts";
import type { Registry } from "../../registry/registry.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { annotate } from "../plugin.ts";
import { callWebhook } from "./call.ts";
import { type Invocation, selectWebhook } from "./select.ts";

/** Calls all that match at once. Of several refusals, the client gets the first by the configurations' names. */
export async function callValidatingWebhooks(
  request: AdmissionRequest,
  registry: Registry,
  configurations: readonly ValidatingWebhookConfiguration[],
): Promise<void> {
  const invocations: Invocation[] = [];
  for (const webhook of configurations.flatMap(({ webhooks = [] }) => webhooks)) {
    const invocation = await selectWebhook(request, registry, webhook);
    if (invocation !== undefined) invocations.push(invocation);
  }
  const calls = invocations.map(async (invocation, index) => {
    if ((await callWebhook(request, invocation, { mayPatch: false })) !== undefined) return;
    const key = `failed-open.validating.webhook.admission.k8s.io/round_0_index_${index}`;
    annotate(request, key, invocation.webhook.name);
  });
  await allEnded(calls);
}
