/** A key's bytes, one character each, so that `<` is byte order. ASCII text is its own key. */
export type Key = string;

/** One key, or with `end` every key from `key` up to but not including `end`. */
export interface KeyRange {
  key: Key;
  end?: Key;
}

/** As the end of a range: no upper bound. As its start: the first possible key. */
export const UNBOUNDED: Key = "\0";

const NON_ASCII = /[\u0080-\uffff]/;

export function keyFromText(text: string): Key {
  return NON_ASCII.test(text) ? Buffer.from(text, "utf8").toString("latin1") : text;
}

export function keyToText(key: Key): string {
  return NON_ASCII.test(key) ? keyToBytes(key).toString("utf8") : key;
}

export function keyToBytes(key: Key): Buffer {
  return Buffer.from(key, "latin1");
}

export function prefixRange(prefix: Key): Required<KeyRange> {
  return { key: prefix === "" ? UNBOUNDED : prefix, end: prefixEnd(prefix) };
}

/** The first key after all those that start with the prefix. */
export function prefixEnd(prefix: Key): Key {
  for (let index = prefix.length - 1; index >= 0; index--) {
    const byte = prefix.charCodeAt(index);
    if (byte < 0xff) return prefix.slice(0, index) + String.fromCharCode(byte + 1);
  }
  return UNBOUNDED;
}

/** The very next key: where the page after one that ended at this key starts. */
export function keyAfter(key: Key): Key {
  return `${key}\0`;
}

export function rangeContains({ key, end }: KeyRange, candidate: Key): boolean {
  if (end === undefined) return candidate === key;
  return candidate >= key && (end === UNBOUNDED || candidate < end);
}
