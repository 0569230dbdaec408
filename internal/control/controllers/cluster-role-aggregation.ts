import { CLUSTER_ROLES, type ClusterRole, type PolicyRule } from "../../api/generated/rbac-v1.ts";
import { compareBytes, semanticEqual } from "../../api/json.ts";
import { matchesSelector } from "../../api/labels.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { ControllerContext } from "./context.ts";

/** Fills each ClusterRole that has an aggregation rule with the rules of the roles that it selects. */
export async function runClusterRoleAggregation(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const roles = context.informers.of(CLUSTER_ROLES);
  const rolesThat = roles.index(({ aggregationRule }) => (aggregationRule ? ["aggregate"] : []));
  // One at a time and last first: `view` goes into `edit`, and that into `admin`, so each is written once.
  const queue = new WorkQueue({ ...context, workers: 1 });
  await roles.synced(signal);
  roles.subscribe(() => {
    for (const { metadata } of rolesThat("aggregate").toReversed()) queue.add(metadata.name);
  });
  await queue.run(async (name) => {
    const role = roles.get(name);
    if (!role?.aggregationRule) return;
    const rules = planAggregatedRules(role, roles.list());
    if (semanticEqual(rules, role.rules)) return;
    const options = { signal, fieldManager: "clusterrole-aggregation-controller" };
    await context.client.update(CLUSTER_ROLES, { ...role, rules }, options);
  }, signal);
}

/** In the order of the selectors, then of the roles' names, with each rule once. */
export function planAggregatedRules(role: ClusterRole, allRoles: readonly ClusterRole[]): PolicyRule[] {
  const others = allRoles
    .filter(({ metadata }) => metadata.name !== role.metadata.name)
    .sort((a, b) => compareBytes(a.metadata.name, b.metadata.name));
  const rules = (role.aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) => others.filter(({ metadata }) => matchesSelector(selector, metadata.labels)))
    .flatMap((source) => source.rules ?? []);
  return [...new Map(rules.map((rule) => [identityOf(rule), rule])).values()];
}

function identityOf({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string {
  return JSON.stringify([verbs, apiGroups, resources, resourceNames, nonResourceURLs].map((list) => list ?? []));
}
