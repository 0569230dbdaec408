import { CelList, CelMap, keyIdentity } from "../values/collections.ts";
import { fail, Optional, typeNameOf, Uint, type Value } from "../values/values.ts";
import type { Run } from "./run.ts";

/** `holder.key` or `holder[key]`. Past a `?`, or on an optional, what is absent gives `optional.none()`. */
export function access(run: Run, holder: Value, key: Value, optionally: boolean): Value {
  if (!optionally && !(holder instanceof Optional)) {
    run.charge(1);
    const found = lookUp(holder, key);
    if (found !== undefined) return found;
    return fail(`${holder instanceof CelList ? "index out of bounds" : "no such key"}: ${shown(key)}`);
  }
  const found = lookUp(holder instanceof Optional ? holder.value : holder, key);
  if (found === undefined) return Optional.NONE;
  run.charge(1);
  return new Optional(found);
}

/** `has(holder.field)`. */
export function isPresent(holder: Value, field: string): boolean {
  const inner = holder instanceof Optional ? holder.value : holder;
  return inner instanceof CelMap ? inner.has(field) : lookUp(inner, field) !== undefined;
}

function lookUp(holder: Value | undefined, key: Value): Value | undefined {
  if (holder instanceof CelMap) return holder.get(key);
  if (!(holder instanceof CelList)) return undefined;
  const index = keyIdentity(key);
  if (typeof index !== "bigint") fail(`unsupported index type '${typeNameOf(key)}' in list`);
  return index >= 0n && index < holder.size ? holder.at(Number(index)) : undefined;
}

function shown(key: Value): string {
  return key instanceof Uint ? String(key.value) : typeof key === "object" ? typeNameOf(key) : String(key);
}
