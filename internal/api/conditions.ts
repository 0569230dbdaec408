export interface ConditionLike {
  type: string;
  status: string;
}

type Conditions<C> = readonly C[] | undefined | null;

export function findCondition<C extends ConditionLike>(conditions: Conditions<C>, type: string): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isConditionTrue(conditions: Conditions<ConditionLike>, type: string): boolean {
  return findCondition(conditions, type)?.status === "True";
}

/** A copy of the list with this condition in it. Its `lastTransitionTime` becomes `now` only if its status is new. */
export function withCondition<C extends ConditionLike & { lastTransitionTime?: string | null }>(
  conditions: Conditions<C>,
  condition: NoInfer<C>,
  now: string,
): C[] {
  const old = findCondition(conditions, condition.type);
  const next = { ...condition, lastTransitionTime: old?.status === condition.status ? old.lastTransitionTime : now };
  const all = conditions ?? [];
  return old === undefined ? [...all, next] : all.map((existing) => (existing === old ? next : existing));
}
