/**
 * Reads the struct layouts that a Go program carries for reflection. They alone say which fields are pointers
 * and which are left out when empty, and both codecs must match that exactly.
 * Knows position-independent linux/amd64 programs built by Go 1.24 or 1.25.
 */

export type GoType =
  | { kind: "bool" | "int32" | "int64" | "uint8" | "float64" | "string" | "other"; name: string }
  | { kind: "pointer" | "slice" | "map"; name: string; element: () => GoType }
  | GoStruct;

export interface GoStruct {
  kind: "struct";
  name: string;
  packagePath: string;
  fields: () => GoField[];
}

export interface GoField {
  name: string;
  tags: Map<string, string>;
  type: GoType;
}

const SCALAR_KINDS = new Map<number, "bool" | "int32" | "int64" | "uint8" | "float64" | "string">([
  [1, "bool"],
  [2, "int64"],
  [5, "int32"],
  [6, "int64"],
  [8, "uint8"],
  [14, "float64"],
  [24, "string"],
]);
const KIND = { map: 21, pointer: 22, slice: 23, struct: 25, mask: 31 };
// Byte offsets within the runtime's type descriptors.
const AT = { flags: 20, kind: 23, name: 40, element: 48, mapElement: 56, fields: 56, fieldCount: 64, package: 80 };
const FIELD_BYTES = 24;
const TYPE_IS_NAMED = 1 << 2;
const NAME_HAS_TAG = 1 << 1;

/** Every named struct that the program ever points to. */
export function readGoStructs(program: Buffer): GoStruct[] {
  const image = new Image(program);
  const links = image.section(".data.rel.ro.typelink");
  const structs: GoStruct[] = [];
  for (let at = links.offset; at < links.offset + links.size; at += 4) {
    const type = readType(image, image.typesAddress + program.readInt32LE(at));
    const target = type.kind === "pointer" ? type.element() : undefined;
    if (target?.kind === "struct" && target.packagePath !== "") structs.push(target);
  }
  return structs;
}

function readType(image: Image, address: number): GoType {
  const kind = image.byte(address + AT.kind) & KIND.mask;
  const named = (image.byte(address + AT.flags) & TYPE_IS_NAMED) !== 0;
  const name = named
    ? (image
        .nameAtOffset(address + AT.name)
        .split(".")
        .at(-1) ?? "")
    : "";
  const elementAt = (offset: number) => () => readType(image, image.pointer(address + offset));
  switch (kind) {
    case KIND.pointer:
      return { kind: "pointer", name, element: elementAt(AT.element) };
    case KIND.slice:
      return { kind: "slice", name, element: elementAt(AT.element) };
    case KIND.map:
      return { kind: "map", name, element: elementAt(AT.mapElement) };
    case KIND.struct: {
      const packagePath = named ? image.nameAtOffset(address + AT.package) : "";
      return { kind: "struct", name, packagePath, fields: () => readFields(image, address) };
    }
    default:
      return { kind: SCALAR_KINDS.get(kind) ?? "other", name };
  }
}

function readFields(image: Image, address: number): GoField[] {
  return Array.from({ length: image.int32(address + AT.fieldCount) }, (_, index) => {
    const field = image.pointer(address + AT.fields) + index * FIELD_BYTES;
    const { name, tag } = image.name(image.pointer(field));
    const tags = new Map([...tag.matchAll(/(\w+):"([^"]*)"/g)].map(([, key = "", value = ""]) => [key, value]));
    return { name, tags, type: readType(image, image.pointer(field + 8)) };
  });
}

interface Section {
  address: number;
  offset: number;
  size: number;
}

/** An ELF file, read by the addresses that it would have in memory. */
class Image {
  readonly typesAddress: number;
  readonly #file: Buffer;
  readonly #sections = new Map<string, Section>();
  readonly #relocations = new Map<number, number>();
  readonly #addressBias: number;

  constructor(file: Buffer) {
    this.#file = file;
    const word = (at: number): number => Number(file.readBigUInt64LE(at));
    const header = (index: number): number => word(40) + index * 64;
    const names = word(header(file.readUInt16LE(62)) + 24);
    for (let index = 0; index < file.readUInt16LE(60); index++) {
      const at = header(index);
      const nameAt = names + file.readUInt32LE(at);
      const name = file.toString("latin1", nameAt, file.indexOf(0, nameAt));
      this.#sections.set(name, { address: word(at + 16), offset: word(at + 24), size: word(at + 32) });
    }
    const types = this.section(".data.rel.ro");
    this.typesAddress = types.address;
    this.#addressBias = types.address - types.offset;
    const table = this.section(".rela");
    for (let at = table.offset; at < table.offset + table.size; at += 24)
      this.#relocations.set(word(at), word(at + 16));
  }

  section(name: string): Section {
    const section = this.#sections.get(name);
    if (section === undefined) throw new Error(`no ${name} section: this is not a position-independent Go program`);
    return section;
  }

  byte(address: number): number {
    return this.#file.readUInt8(address - this.#addressBias);
  }

  int32(address: number): number {
    return this.#file.readInt32LE(address - this.#addressBias);
  }

  pointer(address: number): number {
    const target = this.#relocations.get(address);
    if (target === undefined) throw new Error(`no pointer at 0x${address.toString(16)}: Go's layout has changed`);
    return target;
  }

  nameAtOffset(address: number): string {
    const offset = this.int32(address);
    return offset === 0 ? "" : this.name(this.typesAddress + offset).name;
  }

  name(address: number): { name: string; tag: string } {
    let at = address + 1;
    const text = (): string => {
      let length = 0;
      for (let shift = 0, more = true; more; shift += 7) {
        const byte = this.byte(at++);
        length |= (byte & 0x7f) << shift;
        more = byte >= 0x80;
      }
      at += length;
      return this.#file.toString("utf8", at - length - this.#addressBias, at - this.#addressBias);
    };
    return { name: text(), tag: this.byte(address) & NAME_HAS_TAG ? text() : "" };
  }
}
