import { parseQuantity, unitsOf } from "../api/quantity.ts";
import type { Read } from "./flags.ts";
import { badValue, splitList } from "./values.ts";

export const EVICTION_SIGNALS = [
  "memory.available",
  "nodefs.available",
  "nodefs.inodesFree",
  "imagefs.available",
  "imagefs.inodesFree",
  "pid.available",
] as const;
export type EvictionSignal = (typeof EVICTION_SIGNALS)[number];

/** Bytes, inodes or processes; or a share of all that there are. `text` is as it was given. */
export type Amount = { text: string } & ({ units: number } | { share: number });
export type BySignal<T> = Partial<Record<EvictionSignal, T>>;

export function amountOf(amount: Amount | undefined, capacity: number): number {
  if (amount === undefined) return 0;
  return "units" in amount ? amount.units : Math.floor(amount.share * capacity);
}

/** Reads a list such as `memory.available<100Mi,nodefs.available<5%`. */
export function bySignal<T>(separator: "<" | "=", read: Read<T>): Read<BySignal<T>> {
  return (flag, text) => {
    const pairs = splitList([text]).map((item) => {
      const [signal, value, ...more] = item.split(separator).map((part) => part.trim());
      if (value === undefined || more.length > 0 || !EVICTION_SIGNALS.some((known) => known === signal)) {
        throw badValue(flag, item, `give SIGNAL${separator}VALUE, with one of ${EVICTION_SIGNALS.join(", ")}`);
      }
      return [signal, read(flag, value)];
    });
    return Object.fromEntries(pairs);
  };
}

export function readAmount(flag: string, text: string): Amount {
  const percent = /^\d+(?:\.\d+)?%$/.test(text) ? Number.parseFloat(text) : undefined;
  // Upstream takes 100% to turn a threshold off, like 0%.
  if (percent !== undefined && percent <= 100) return { text, share: (percent % 100) / 100 };
  if ((parseQuantity(text)?.nanos ?? -1n) >= 0n) return { text, units: Number(unitsOf(text)) };
  throw badValue(flag, text, "give a quantity, as in 500Mi, or a percentage, as in 10%");
}
