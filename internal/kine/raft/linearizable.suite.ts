/**
 * Says why a history of calls is not linearizable, or returns undefined. Revisions name the only order that is
 * possible, so no search is needed.
 *
 * `changes` is all that the store did, in order: `{ revision, key, value }`, each value unique.
 * A call is `{ kind: "put" | "get", key, value, startedAt, endedAt, revision }`, and has no `revision` if it failed.
 * A put with `expected` was conditional on the key's last change having that revision, and has `succeeded`.
 */
export function findViolation(calls, changes) {
  const byKey = Map.groupBy(changes, ({ key }) => key);
  const stateAt = (key, revision) => lastWhere(byKey.get(key) ?? [], (change) => change.revision <= revision);
  const byValue = new Map(changes.map((change) => [change.value, change]));
  if (byValue.size < changes.length) return "a write took effect twice";
  const asked = new Set(calls.filter(({ kind }) => kind === "put").map(({ value }) => value));
  const unasked = changes.find(({ value }) => !asked.has(value));
  if (unasked !== undefined) return `nobody wrote ${JSON.stringify(unasked)}`;

  const answered = calls.filter(({ revision }) => revision !== undefined).sort((a, b) => a.endedAt - b.endedAt);
  let highest = 0;
  const shown = answered.map(({ endedAt, revision }) => {
    highest = Math.max(highest, revision);
    return { endedAt, revision: highest };
  });

  for (const call of calls) {
    const { kind, key, value, revision, expected } = call;
    const floor = lastWhere(shown, ({ endedAt }) => endedAt < call.startedAt)?.revision ?? 0;
    const change = kind === "put" ? byValue.get(value) : undefined;
    const meetsCondition = (at) => (stateAt(key, at)?.revision ?? 0) === expected;
    const problem = (() => {
      if (revision < floor) return `it went back behind revision ${floor}`;
      if (change?.revision <= floor) return "it took effect before it began";
      if (change !== undefined && expected !== undefined && !meetsCondition(change.revision - 1)) {
        return "it took effect against its condition";
      }
      if (revision === undefined) return undefined;
      if (kind === "get") return stateAt(key, revision)?.value === value ? undefined : "it read another value";
      if (call.succeeded === false) return change || meetsCondition(revision) ? "it was wrongly refused" : undefined;
      return change?.revision === revision && change.key === key ? undefined : "it was acknowledged and lost";
    })();
    if (problem !== undefined) return `${JSON.stringify(call)}: ${problem}`;
  }
  return undefined;
}

/** For a list in which the condition holds up to some place, and nowhere after it. */
function lastWhere(list, holds) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(list[middle])) low = middle + 1;
    else high = middle;
  }
  return list[low - 1];
}
