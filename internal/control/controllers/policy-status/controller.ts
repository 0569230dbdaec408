import { VALIDATING_ADMISSION_POLICIES as POLICIES } from "../../../api/generated/admissionregistration-v1.ts";
import { apiVersionOf } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { typesOfPolicy } from "./kinds.ts";
import { checkTypes } from "./type-check.ts";

/** Checks each new generation of a ValidatingAdmissionPolicy against the kinds that it names, and reports in its status. */
export async function runPolicyStatus(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const policies = context.informers.of(POLICIES);
  const queue = new WorkQueue(context);
  policies.subscribe(({ object }) => queue.add(object.metadata.name));
  await policies.synced(signal);
  await queue.run(async (name) => {
    const policy = policies.get(name);
    if (policy === undefined) return;
    const { generation = 0, uid } = policy.metadata;
    if (generation <= (policy.status.observedGeneration ?? 0)) return;
    const types = await typesOfPolicy(policy.spec, context.managerClient, signal);
    const expressionWarnings = await checkTypes(policy.spec, types, signal);
    const body = {
      apiVersion: apiVersionOf(POLICIES),
      kind: POLICIES.kind,
      metadata: { name, uid },
      status: { observedGeneration: generation, typeChecking: expressionWarnings.length ? { expressionWarnings } : {} },
    };
    const options = { subresource: "status", fieldManager: "validatingadmissionpolicy-status", signal };
    await ignoring("NotFound", context.client.patch(POLICIES, { name }, { type: "apply", body, force: true }, options));
  }, signal);
}
