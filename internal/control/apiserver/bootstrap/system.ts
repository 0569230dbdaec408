import {
  FLOW_SCHEMAS,
  type FlowSchema,
  PRIORITY_LEVEL_CONFIGURATIONS,
  type PriorityLevelConfiguration,
} from "../../../api/generated/flowcontrol-v1.ts";
import { PRIORITY_CLASSES, type PriorityClass } from "../../../api/generated/scheduling-v1.ts";
import { own, semanticEqual } from "../../../api/json.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { Change } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { localApiServices } from "../../resources/apiregistration/local.ts";
import type { Cluster } from "../cluster.ts";
import { type DefaultSet, parseObjects } from "./default-set.ts";
import { danglingCondition } from "./flow-schemas.ts";
import generated from "./generated/objects.json" with { type: "json" };

// As upstream's, which leaves time to replace one by deleting and creating it.
const RESTORE_AFTER_MS = 60_000;
const AUTOUPDATE = "apf.kubernetes.io/autoupdate-spec";

const PRIORITY_DESCRIPTIONS: Record<string, string> = {
  "system-cluster-critical": "For pods that the cluster depends on, wherever they run.",
  "system-node-critical": "For pods that their own node depends on.",
};

/** The system's PriorityClasses, its flow control, and an APIService for each built-in group and version. */
export function systemDefaults(cluster: Cluster): DefaultSet[] {
  const priorityClasses: DefaultSet<PriorityClass> = {
    resource: PRIORITY_CLASSES,
    objects: parseObjects<PriorityClass>(generated.priorityclasses, { generation: 1 }).map((object) => ({
      ...object,
      description: PRIORITY_DESCRIPTIONS[object.metadata.name],
    })),
  };
  return [priorityClasses, localApiServices(cluster), ...flowControlDefaults(cluster)];
}

/** Until aborted, puts back a default of flow control that has been deleted: without `catch-all`, nothing would be queued. */
export async function restoreFlowControl(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const queue = new WorkQueue(cluster);
  using subscriptions = new DisposableStack();
  for (const resource of [FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS] as Resource[]) {
    const onChange = ({ current }: Change<KubeObject>) => current ?? queue.addAfter("defaults", RESTORE_AFTER_MS);
    subscriptions.defer(cluster.cached(resource).subscribe(onChange));
  }
  await queue.run(async () => {
    for (const { resource, objects } of flowControlDefaults(cluster)) {
      const missing = objects.filter(({ metadata }) => cluster.cached(resource).get(metadata) === undefined);
      for (const object of missing)
        await ignoring("AlreadyExists", cluster.client.create(resource, object, { signal }));
    }
  }, signal);
}

function flowControlDefaults({ clock }: Cluster): DefaultSet[] {
  const lastTransitionTime = formatTime(clock.nowMs());
  return [
    flowControl(PRIORITY_LEVEL_CONFIGURATIONS, generated.prioritylevelconfigurations, () => ({})),
    flowControl(FLOW_SCHEMAS, generated.flowschemas, ({ spec }) => ({
      conditions: [{ ...danglingCondition(spec.priorityLevelConfiguration.name, true), lastTransitionTime }],
    })),
  ];
}

/** An edit to `spec` is undone at the next start, unless the object's annotation has been set to "false". */
function flowControl<T extends FlowSchema | PriorityLevelConfiguration>(
  resource: Resource<T>,
  lines: string[],
  statusOf: (object: T) => T["status"],
): DefaultSet<T> {
  const objects = parseObjects<T>(lines, { generation: 1, annotations: { [AUTOUPDATE]: "true" } });
  return {
    resource,
    objects: objects.map((object) => ({ ...object, status: statusOf(object) })),
    repair: (existing, { spec }) =>
      own(existing.metadata.annotations, AUTOUPDATE) !== "true" || semanticEqual(existing.spec, spec)
        ? undefined
        : { ...existing, spec },
  };
}
