import { deepEqual } from "../../../api/json.ts";
import { union } from "./field-set.ts";
import { withoutIdentity } from "./ignored.ts";
import { capUpdaters, fieldsOwnedBy, isSameManager, type Managers, withFields } from "./managers.ts";
import { entryOf, handOver, type Write } from "./write.ts";

/** The managers after any write but an apply. The writer takes over whatever it changes, without a conflict. */
export function recordUpdate(write: Write, live: unknown, object: unknown, managers: Managers): Managers {
  const { changed, remaining } = handOver(write, live, object, managers);
  const taken = withoutIdentity(changed);
  if (taken === undefined) return capUpdaters(remaining);
  const entry = entryOf(write, "Update", write.time);
  const isWriters = isSameManager.bind(undefined, entry);
  const kept = remaining.find(isWriters);
  const fields = union(kept && fieldsOwnedBy(kept), taken);
  // A controller mostly changes what it already owns, and the set that it had is the one that others share.
  const before = fieldsOwnedBy(managers.find(isWriters) ?? {});
  const others = remaining.filter((it) => it !== kept);
  return capUpdaters([...others, ...withFields(entry, deepEqual(fields, before) ? before : fields)]);
}
