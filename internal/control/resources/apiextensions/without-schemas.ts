// Within a string these quotes would be escaped, so this is found only where a schema starts.
const SCHEMA_START = Buffer.from('{"openAPIV3Schema":{');
const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\{}');

/** A stored definition with `{}` for each schema. Skipping them makes no garbage, where parsing makes megabytes. */
export function withoutSchemas(stored: Uint8Array): Buffer {
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
  const kept: Buffer[] = [];
  let from = 0;
  for (let at = bytes.indexOf(SCHEMA_START); at >= 0; at = bytes.indexOf(SCHEMA_START, from)) {
    kept.push(bytes.subarray(from, at + SCHEMA_START.length));
    from = closingBrace(bytes, at + SCHEMA_START.length);
  }
  return Buffer.concat([...kept, bytes.subarray(from)]);
}

function closingBrace(bytes: Buffer, start: number): number {
  let depth = 1;
  let isInString = false;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) isInString = !isInString;
    else if (byte === BACKSLASH) at++;
    else if (isInString) continue;
    else if (byte === OPEN) depth++;
    else if (byte === CLOSE && --depth === 0) return at;
  }
  return bytes.length;
}
