import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../../api/generated/flowcontrol-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { apiVersionOf } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { Cluster } from "../cluster.ts";

const MANAGER = "api-priority-and-fairness-config-consumer-v1";

/** The condition that says whether a FlowSchema's priority level is missing. */
export function danglingCondition(level: string, exists: boolean) {
  const subject = `This FlowSchema references the PriorityLevelConfiguration object named "${level}"`;
  return exists
    ? { type: "Dangling", status: "False", reason: "Found", message: `${subject} and it exists` }
    : { type: "Dangling", status: "True", reason: "NotFound", message: `${subject} but there is no such object` };
}

/** Keeps that condition true on every FlowSchema, until aborted. */
export async function markDanglingSchemas(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const queue = new WorkQueue({ clock: cluster.clock, log: cluster.log });
  const schemas = cluster.cached(FLOW_SCHEMAS);
  using subscriptions = new DisposableStack();
  subscriptions.defer(schemas.subscribe(({ object }) => queue.add(object.metadata.name)));
  subscriptions.defer(
    cluster.cached(PRIORITY_LEVEL_CONFIGURATIONS).subscribe(({ object: level }) => {
      for (const { metadata, spec } of schemas.list()) {
        if (spec.priorityLevelConfiguration.name === level.metadata.name) queue.add(metadata.name);
      }
    }),
  );
  await queue.run((name) => mark(cluster, name, signal).then(() => ({})), signal);
}

async function mark(cluster: Cluster, name: string, signal: AbortSignal): Promise<void> {
  const schema = cluster.cached(FLOW_SCHEMAS).get({ name });
  if (schema === undefined) return;
  const level = schema.spec.priorityLevelConfiguration;
  const wanted = danglingCondition(level.name, cluster.cached(PRIORITY_LEVEL_CONFIGURATIONS).get(level) !== undefined);
  const { lastTransitionTime: _, ...current } =
    schema.status.conditions?.find(({ type }) => type === wanted.type) ?? {};
  if (semanticEqual(current, wanted)) return;
  const body = {
    apiVersion: apiVersionOf(FLOW_SCHEMAS),
    kind: FLOW_SCHEMAS.kind,
    metadata: { name },
    status: { conditions: [{ ...wanted, lastTransitionTime: formatTime(cluster.clock.nowMs()) }] },
  };
  const options = { subresource: "status", fieldManager: MANAGER, signal };
  await ignoring(
    "NotFound",
    cluster.client.patch(FLOW_SCHEMAS, { name }, { type: "apply", body, force: true }, options),
  );
}
