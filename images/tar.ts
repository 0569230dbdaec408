export type TarEntry =
  | { kind: "file"; path: string; mode: number; content: Uint8Array }
  | { kind: "folder"; path: string; mode: number }
  | { kind: "link"; path: string; target: string };

const BLOCK_BYTES = 512;
const MAX_NAME_BYTES = 100;
const TYPE_FLAGS = { file: "0", link: "2", folder: "5" };

/** A ustar archive that depends on the entries alone: all belong to root and date from 1970. */
export function renderTar(entries: readonly TarEntry[]): Uint8Array {
  const blocks = entries.flatMap((entry) => {
    if (entry.kind !== "file") return [renderHeader(entry)];
    const padding = Buffer.alloc((BLOCK_BYTES - (entry.content.length % BLOCK_BYTES)) % BLOCK_BYTES);
    return [renderHeader(entry), entry.content, padding];
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]);
}

function renderHeader(entry: TarEntry): Uint8Array {
  const header = Buffer.alloc(BLOCK_BYTES);
  const writeName = (offset: number, name: string): void => {
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw new Error(`${name} is longer than ${MAX_NAME_BYTES} bytes`);
    header.write(name, offset);
  };
  const writeOctal = (offset: number, digits: number, value: number): void => {
    header.write(`${value.toString(8).padStart(digits, "0")}\0`, offset);
  };
  const offsets = { name: 0, mode: 100, uid: 108, gid: 116, size: 124, time: 136, sum: 148, type: 156, target: 157 };
  writeName(offsets.name, entry.path);
  writeOctal(offsets.mode, 7, entry.kind === "link" ? 0o777 : entry.mode);
  writeOctal(offsets.uid, 7, 0);
  writeOctal(offsets.gid, 7, 0);
  writeOctal(offsets.size, 11, entry.kind === "file" ? entry.content.length : 0);
  writeOctal(offsets.time, 11, 0);
  header.write(TYPE_FLAGS[entry.kind], offsets.type);
  if (entry.kind === "link") writeName(offsets.target, entry.target);
  header.write("ustar\u000000", offsets.target + MAX_NAME_BYTES);
  // The checksum counts its own field as spaces.
  header.fill(" ", offsets.sum, offsets.type);
  const sum = header.reduce((total, byte) => total + byte, 0);
  writeOctal(offsets.sum, 6, sum);
  return header;
}
