import { isRecord, type JsonObject, own, setOwn } from "../../../api/json.ts";
import { type FieldType, type ListType, type ObjectType, partsOf, typeOfKey } from "./field-type.ts";
import { groupByStep, itemStep } from "./steps.ts";

/** Lays an applied configuration over the live value. It removes nothing, and shares parts with both. */
export function merge(type: FieldType, live: unknown, config: unknown): unknown {
  const divided = partsOf(type, config);
  if (divided?.kind === "object" && isRecord(live) && Object.keys(live).length > 0) {
    return isRecord(config) ? mergeFields(divided, live, config) : live;
  }
  if (divided?.kind === "list" && Array.isArray(live) && live.length > 0) {
    return Array.isArray(config) ? mergeItems(divided, live, config) : live;
  }
  return config;
}

function mergeFields(type: ObjectType, live: JsonObject, config: JsonObject): JsonObject {
  const merged = { ...live };
  for (const [name, value] of Object.entries(config)) {
    setOwn(merged, name, merge(typeOfKey(type, name), own(live, name), value));
  }
  return merged;
}

/** The applied items take the configuration's order. The others stay in theirs, ahead of the applied item they led. */
function mergeItems(type: ListType, live: unknown[], config: unknown[]): unknown[] {
  const liveSteps = live.map((item) => itemStep(type, item));
  const liveGroups = groupByStep(type, live);
  const applied = new Map(config.map((item) => [itemStep(type, item), item]));
  const shared = [...applied.keys()].filter((step) => liveGroups.has(step));
  const merged: unknown[] = [];
  let [cursor, sharedPlaced] = [0, 0];
  const takeOthersUpTo = (awaited: string | undefined): void => {
    for (; cursor < live.length; cursor++) {
      const step = liveSteps[cursor] ?? "";
      if (!applied.has(step)) merged.push(live[cursor]);
      else if (step === awaited) return;
    }
  };
  for (const [step, item] of applied) {
    takeOthersUpTo(shared[sharedPlaced]);
    const group = liveGroups.get(step);
    // Items that share a key are replaced together.
    merged.push(merge(type.item, group?.length === 1 ? group[0] : undefined, item));
    if (group !== undefined) sharedPlaced++;
    if (liveSteps[cursor] === step) cursor++;
  }
  takeOthersUpTo(undefined);
  return merged;
}
