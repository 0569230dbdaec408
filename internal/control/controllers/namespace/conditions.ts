import { withCondition } from "../../../api/conditions.ts";
import type { NamespaceCondition } from "../../../api/generated/core-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";

/** What one pass over a namespace left behind. */
export interface Sweep {
  discoveryFailure?: string;
  failures: string[];
  remaining: { resource: Resource; objects: KubeObject[] }[];
}

export function isClean({ discoveryFailure, failures, remaining }: Sweep): boolean {
  return discoveryFailure === undefined && failures.length === 0 && remaining.length === 0;
}

/** The conditions that tell a user why a namespace is still there. */
export function planConditions(
  existing: NamespaceCondition[] | undefined,
  sweep: Sweep,
  now: string,
): NamespaceCondition[] {
  const { discoveryFailure, failures, remaining } = sweep;
  const resources = remaining.map(
    ({ resource, objects }) => `${resource.plural}.${resource.group} has ${objects.length} resource instances`,
  );
  const finalizers = remaining.flatMap(({ objects }) => objects).flatMap(({ metadata }) => metadata.finalizers ?? []);
  const holders = [...Map.groupBy(finalizers, (name) => name)].map(
    ([name, uses]) => `${name} in ${uses.length} resource instances`,
  );
  return [
    condition("NamespaceDeletionDiscoveryFailure", ["ResourcesDiscovered", "All resources successfully discovered"], {
      reason: "DiscoveryFailed",
      prefix: "Discovery failed: ",
      details: discoveryFailure === undefined ? [] : [discoveryFailure],
    }),
    condition("NamespaceDeletionGroupVersionParsingFailure", [
      "ParsedGroupVersions",
      "All legacy kube types successfully parsed",
    ]),
    condition(
      "NamespaceDeletionContentFailure",
      ["ContentDeleted", "All content successfully deleted, may be waiting on finalization"],
      {
        reason: "ContentDeletionFailed",
        prefix: `Failed to delete all resource types, ${failures.length} remaining: `,
        details: failures,
      },
    ),
    condition("NamespaceContentRemaining", ["ContentRemoved", "All content successfully removed"], {
      reason: "SomeResourcesRemain",
      prefix: "Some resources are remaining: ",
      details: resources,
    }),
    condition(
      "NamespaceFinalizersRemaining",
      ["ContentHasNoFinalizers", "All content-preserving finalizers finished"],
      {
        reason: "SomeFinalizersRemain",
        prefix: "Some content in the namespace has finalizers remaining: ",
        details: holders,
      },
    ),
  ].reduce<NamespaceCondition[]>((all, next) => withCondition(all, next, now), existing ?? []);
}

function condition(
  type: string,
  [reason, message]: [reason: string, message: string],
  problem?: { reason: string; prefix: string; details: string[] },
): NamespaceCondition {
  if (problem === undefined || problem.details.length === 0) return { type, status: "False", reason, message };
  return {
    type,
    status: "True",
    reason: problem.reason,
    message: problem.prefix + problem.details.toSorted().join(", "),
  };
}
