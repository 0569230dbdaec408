import { isRecord, semanticEqual } from "../../../api/json.ts";
import { parseQuantity } from "../../../api/quantity.ts";

/** For values that hold pods' specs: as `semanticEqual`, and `1Ki` is the same as `1024`. */
export function sameSpec(a: unknown, b: unknown): boolean {
  return semanticEqual(a, b) || semanticEqual(withPlainQuantities(a), withPlainQuantities(b));
}

const RESOURCE_LISTS = new Set(["limits", "requests", "overhead"]);
const LONE_QUANTITIES = new Set(["emptyDir.sizeLimit", "resourceFieldRef.divisor"]);

function withPlainQuantities(value: unknown, parent = "", key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => withPlainQuantities(item));
  if (isRecord(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, it]) => [name, withPlainQuantities(it, key, name)]));
  }
  const isQuantity = RESOURCE_LISTS.has(parent) || LONE_QUANTITIES.has(`${parent}.${key}`);
  return isQuantity && typeof value === "string" ? (parseQuantity(value)?.nanos ?? value) : value;
}
