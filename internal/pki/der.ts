// As much of ASN.1's DER as it takes to write a certificate.

export const TAGS = { boolean: 1, integer: 2, bits: 3, octets: 4, null: 5, oid: 6, utf8: 12, sequence: 48, set: 49 };
const [UTC_TIME, GENERALIZED_TIME] = [23, 24];

export function element(tag: number, ...contents: Uint8Array[]): Buffer {
  const length = contents.reduce((sum, content) => sum + content.length, 0);
  const digits = digitsOf(length, 256);
  const head = length < 128 ? [tag, length] : [tag, 128 + digits.length, ...digits];
  return Buffer.concat([Buffer.from(head), ...contents]);
}

export function sequence(...contents: Uint8Array[]): Buffer {
  return element(TAGS.sequence, ...contents);
}

export function oid(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split(".").map(Number);
  const arcs = [first * 40 + second, ...rest].map((arc) => digitsOf(arc, 128));
  const bytes = arcs.flatMap((digits) => digits.map((digit, at) => (at < digits.length - 1 ? digit + 128 : digit)));
  return element(TAGS.oid, Buffer.from(bytes));
}

/** RFC 5280 wants two digits for the years that they can stand for. */
export function time(date: Date): Buffer {
  const text = date.toISOString().replace(/[-:T]|\.\d+/g, "");
  const isShort = date.getUTCFullYear() >= 1950 && date.getUTCFullYear() < 2050;
  return isShort ? element(UTC_TIME, Buffer.from(text.slice(2))) : element(GENERALIZED_TIME, Buffer.from(text));
}

// These two read only what OpenSSL has accepted.

export function contentOf(whole: Buffer): Buffer {
  const first = whole.readUInt8(1);
  const start = first < 128 ? 2 : 2 + first - 128;
  return whole.subarray(start, start + (first < 128 ? first : whole.readUIntBE(2, start - 2)));
}

export function childrenOf(whole: Buffer | undefined): Buffer[] {
  const children: Buffer[] = [];
  for (let rest = whole === undefined ? Buffer.alloc(0) : contentOf(whole); rest.length > 0; ) {
    const content = contentOf(rest);
    const end = content.byteOffset - rest.byteOffset + content.length;
    children.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  }
  return children;
}

function digitsOf(value: number, base: number): number[] {
  return value < base ? [value] : [...digitsOf(Math.floor(value / base), base), value % base];
}
