import { setOwn } from "./json.ts";
import { formatMillis, millisOf, quantityOf } from "./quantity.ts";

/** Amounts by resource name, such as a container's limits or a node's capacity. */
export type ResourceList = Record<string, string>;

export function isHugePages(name: string): boolean {
  return name.startsWith("hugepages-");
}

export function isPodLevelResource(name: string): boolean {
  return name === "cpu" || name === "memory" || isHugePages(name);
}

/** The default of every resource list: amounts are rounded up to thousandths, in place. */
export function roundResourceLists(...lists: (ResourceList | undefined | null)[]): void {
  for (const list of lists) {
    if (!list) continue;
    for (const [name, text] of Object.entries(list)) {
      const { nanos, format } = quantityOf(text);
      if (nanos % 1_000_000n !== 0n) setOwn(list, name, formatMillis(millisOf(text), format));
    }
  }
}
