import { deepEqual, type JsonObject } from "../../../api/json.ts";
import { applyConflictError } from "./conflicts.ts";
import { difference } from "./field-set.ts";
import { withoutIdentity, withoutIgnored } from "./ignored.ts";
import { fieldsAppliedByClient, KUBECTL_MANAGER, withLastApplied } from "./last-applied.ts";
import { fieldsOwnedBy, isSameManager, type Managers, withFields } from "./managers.ts";
import { fieldsOf, fitToType } from "./members.ts";
import { merge } from "./merge.ts";
import { prune } from "./prune.ts";
import { recordUpdate } from "./update.ts";
import { type Conflict, entryOf, handOver, type Write } from "./write.ts";

const UNTRACKED_MANAGER = "before-first-apply";

export interface Owned {
  object: unknown;
  managers: Managers;
}

/** Server-side apply of a configuration that `checkConfig` has passed. Throws a conflict unless it is forced. */
export function apply(write: Write, live: Owned, config: JsonObject, { force }: { force: boolean }): Owned {
  const managers = managersBefore(write, live);
  const applier = entryOf(write, "Apply", undefined);
  const last = managers.find((entry) => isSameManager(entry, applier));
  const lastFields = last && fieldsOwnedBy(last);
  const others = managers.filter((entry) => entry !== last);
  const fields = withoutIgnored(fieldsOf(write.type, config), write.ignored);
  const merged = merge(write.type, live.object, config);
  const dropsNothing = last?.apiVersion === write.apiVersion && difference(lastFields, fields) === undefined;
  const object =
    last === undefined || dropsNothing
      ? merged
      : prune(write, merged, last, [...others, ...withFields(applier, fields)]);
  const { remaining, conflicts } = handOver(write, live.object, object, others);
  if (!force) refuseConflicts(write, live.object, conflicts);
  const owned = withoutIdentity(fields);
  // The time outlasts an entry that was dropped for its version.
  const lastTime = live.managers.find((entry) => isSameManager(entry, applier))?.time;
  const time = deepEqual(live.object, object) ? lastTime : write.time;
  return {
    object: write.manager === KUBECTL_MANAGER ? withLastApplied(object, config) : object,
    managers: [...remaining, ...withFields({ ...applier, time }, deepEqual(owned, lastFields) ? lastFields : owned)],
  };
}

function managersBefore(write: Write, { object, managers }: Owned): Managers {
  if (managers.length === 0) return recordUpdate({ ...write, manager: UNTRACKED_MANAGER }, write.blank(), object, []);
  return managers.flatMap((entry) => {
    const [type, fields] = [write.typeIn(entry.apiVersion ?? ""), fieldsOwnedBy(entry)];
    return withFields(entry, type && fields && fitToType(type, fields));
  });
}

function refuseConflicts(write: Write, live: unknown, conflicts: Conflict[]): void {
  if (conflicts.length === 0) return;
  const allowed = write.manager === KUBECTL_MANAGER ? fieldsAppliedByClient(write, live) : undefined;
  const refused = conflicts
    .map(({ owner, fields }) => ({ owner, fields: difference(fields, allowed) }))
    .filter(({ fields }) => fields !== undefined);
  if (refused.length > 0) throw applyConflictError(refused);
}
