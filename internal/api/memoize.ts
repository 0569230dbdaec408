export interface MemoryBounds {
  /** The lengths of the keys that are remembered add up to at most twice this. */
  totalLength: number;
  /** A longer key is not remembered. */
  keyLength: number;
}

// What an entry costs besides its key.
const ENTRY_LENGTH = 64;

/** Remembers the recent results of a pure function. Callers share them, and must not change them. */
export function memoize<Result>(compute: (key: string) => Result, bounds: MemoryBounds): (key: string) => Result {
  let [recent, older] = [new Map<string, Result>(), new Map<string, Result>()];
  let length = 0;
  return (key) => {
    if (key.length > bounds.keyLength) return compute(key);
    const known = recent.get(key);
    if (known !== undefined) return known;
    const result = older.get(key) ?? compute(key);
    length += key.length + ENTRY_LENGTH;
    if (length > bounds.totalLength) [recent, older, length] = [new Map(), recent, key.length + ENTRY_LENGTH];
    recent.set(key, result);
    return result;
  };
}

export const SHORT_KEYS: MemoryBounds = { totalLength: 32 * 1024, keyLength: 256 };
