// As little of HPACK, the compression of HTTP/2's headers, as the load generator needs.

const FIRST_DYNAMIC_INDEX = 62;
// The static table's entries for the statuses 200, 204 and 206.
const STATIC_SUCCESSES = [8, 9, 10];
const TABLE_BYTES = 4096;
const ENTRY_OVERHEAD_BYTES = 32;
const MAX_ENTRIES = TABLE_BYTES / ENTRY_OVERHEAD_BYTES;
const HUFFMAN_TWO = 0b00010;

/** Sends a field that repeats, such as a token, as an index, as client-go does. Paths are sent whole. */
export class HeaderWriter {
  /** Each field's place in the order in which the server's table took them. */
  readonly #places = new Map<string, Map<string, number>>();
  #count = 0;
  #tableBytes = 0;

  write(headers: Record<string, string>): Buffer {
    let block = "";
    for (const [name, value] of Object.entries(headers)) {
      const place = this.#places.get(name)?.get(value);
      if (place !== undefined) block += integer(0x80, 0x7f, FIRST_DYNAMIC_INDEX + this.#count - 1 - place);
      else block += `${this.#keep(name, value) ? "\x40" : "\0"}${text(name)}${text(value)}`;
    }
    return Buffer.from(block, "latin1");
  }

  #keep(name: string, value: string): boolean {
    const bytes = this.#tableBytes + name.length + value.length + ENTRY_OVERHEAD_BYTES;
    if (name === ":path" || bytes > TABLE_BYTES) return false;
    this.#places.set(name, (this.#places.get(name) ?? new Map<string, number>()).set(value, this.#count++));
    this.#tableBytes = bytes;
    return true;
  }
}

function text(value: string): string {
  return integer(0, 0x7f, value.length) + value;
}

function integer(flags: number, mask: number, value: number): string {
  if (value < mask) return String.fromCharCode(flags | value);
  const bytes = [flags | mask];
  let rest = value - mask;
  for (; rest >= 0x80; rest >>= 7) bytes.push((rest & 0x7f) | 0x80);
  return String.fromCharCode(...bytes, rest);
}

/** Reads no more of an answer's headers than whether the first, its status, starts with a 2. Give it every block. */
export class HeaderReader {
  /** For each entry of the dynamic table, the newest first: whether its value starts with a 2. */
  readonly #table: boolean[] = [];

  isSuccess(block: Buffer): boolean {
    let at = 0;
    const readInteger = (mask: number): number => {
      let value = block.readUInt8(at++) & mask;
      for (let [more, shift] = [value === mask, 0]; more; shift += 7) {
        const byte = block.readUInt8(at++);
        [value, more] = [value + ((byte & 0x7f) << shift), byte >= 0x80];
      }
      return value;
    };
    const startsWithTwo = (): boolean => {
      const isHuffman = block.readUInt8(at) >= 0x80;
      const length = readInteger(0x7f);
      const first = length === 0 ? 0xff : block.readUInt8(at);
      at += length;
      return isHuffman ? first >> 3 === HUFFMAN_TWO : first === "2".charCodeAt(0);
    };
    const fields: boolean[] = [];
    while (at < block.length) {
      const kind = block.readUInt8(at);
      if (kind >= 0x80) {
        const index = readInteger(0x7f);
        fields.push(this.#table[index - FIRST_DYNAMIC_INDEX] ?? STATIC_SUCCESSES.includes(index));
      } else if (kind >> 5 === 1) {
        readInteger(0x1f);
      } else {
        const isKept = kind >= 0x40;
        if (readInteger(isKept ? 0x3f : 0x0f) === 0) startsWithTwo();
        const field = startsWithTwo();
        fields.push(field);
        if (isKept && this.#table.unshift(field) > MAX_ENTRIES) this.#table.pop();
      }
    }
    return fields[0] ?? false;
  }
}
