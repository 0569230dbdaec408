import { StoreError } from "../store.ts";

// Every member must be able to decode and apply what one has encoded, whatever room its stack has.
const MAX_DEPTH = 200;

/**
 * Plain data as a 32-bit length, JSON of that length, and the bytes that the JSON leaves out. In it, `{"$b":3}` stands
 * for the next 3 of those bytes, and `{"$n":"3"}` for a bigint.
 */
export function encode(data: unknown, { leadBytes = 0 } = {}): Buffer {
  const blobs: Uint8Array[] = [];
  const json = JSON.stringify(flatten(data, blobs, 0));
  const start = leadBytes + 4;
  let offset = start + Buffer.byteLength(json);
  const encoded = Buffer.allocUnsafe(blobs.reduce((total, { length }) => total + length, offset));
  encoded.writeUInt32BE(offset - start, leadBytes);
  encoded.write(json, start);
  for (const blob of blobs) {
    encoded.set(blob, offset);
    offset += blob.length;
  }
  return encoded;
}

/** The result shares the input's memory. Its type is taken on trust: only members write what members read. */
export function decode<Data>(encoded: Uint8Array): Data {
  try {
    return unflatten(Buffer.from(encoded.buffer, encoded.byteOffset, encoded.length)) as Data;
  } catch (cause) {
    // JSON's own message would quote the data, into the log.
    throw new Error("the encoded data is damaged", { cause });
  }
}

function unflatten(bytes: Buffer): unknown {
  let offset = 4 + bytes.readUInt32BE(0);
  const restore = (data: unknown): unknown => {
    if (typeof data !== "object" || data === null) return data;
    const fields = data as Record<string, unknown>;
    if (typeof fields.$n === "string") return BigInt(fields.$n);
    if (typeof fields.$b === "number") {
      offset += fields.$b;
      return bytes.subarray(offset - fields.$b, offset);
    }
    for (const name of Object.keys(fields)) fields[name] = restore(fields[name]);
    return fields;
  };
  const data = restore(JSON.parse(bytes.toString("utf8", 4, offset)));
  if (offset !== bytes.length) throw new Error("the encoded data has the wrong length");
  return data;
}

function flatten(data: unknown, blobs: Uint8Array[], depth: number): unknown {
  if (typeof data === "bigint") return { $n: String(data) };
  if (typeof data !== "object" || data === null) return data;
  if (data instanceof Uint8Array) {
    blobs.push(data);
    return { $b: data.length };
  }
  if (depth > MAX_DEPTH) throw new StoreError("InvalidArgument", "the transaction is nested too deeply");
  if (Array.isArray(data)) return data.map((each) => flatten(each, blobs, depth + 1));
  const flat: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(data)) flat[name] = flatten(value, blobs, depth + 1);
  return flat;
}
