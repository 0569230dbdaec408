import { constants, inflateRawSync } from "node:zlib";
import { Reader } from "../../internal/api/codec/wire.ts";

/** What a Go program knows of one .proto file. Names are whole, such as `runtime.v1.Container`. */
export interface FileDescriptor {
  path: string;
  package: string;
  messages: MessageDescriptor[];
  enums: EnumDescriptor[];
  services: ServiceDescriptor[];
}

export interface MessageDescriptor {
  name: string;
  fields: FieldDescriptor[];
  isMapEntry: boolean;
}

export interface FieldDescriptor {
  name: string;
  number: number;
  /** A scalar's name, or the whole name of a message or an enum. */
  type: string;
  repeated: boolean;
  inOneof: boolean;
}

export interface EnumDescriptor {
  name: string;
  values: Record<string, number>;
}

export interface ServiceDescriptor {
  name: string;
  methods: { name: string; request: string; response: string; requestStream: boolean; responseStream: boolean }[];
}

// By the number that a descriptor gives the type.
const SCALARS = new Map([
  [1, "double"],
  [2, "float"],
  [3, "int64"],
  [4, "uint64"],
  [5, "int32"],
  [8, "bool"],
  [9, "string"],
  [12, "bytes"],
  [13, "uint32"],
]);
const LABEL_REPEATED = 3;
const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 0xff]);
const MAX_DESCRIPTOR_BYTES = 1024 * 1024;

/** Finds the descriptors that Go's protobuf generators embed in a program: older ones gzip them, newer ones do not. */
export function findDescriptors(program: Buffer): FileDescriptor[] {
  return [...gzipMembers(program), ...plainStarts(program)].flatMap((bytes) => {
    try {
      const file = readFile(bytes);
      return file.path.endsWith(".proto") ? [file] : [];
    } catch {
      // Other data that happens to start alike.
      return [];
    }
  });
}

function* gzipMembers(program: Buffer): Generator<Buffer> {
  for (const at of positionsOf(GZIP_HEADER, program)) {
    const deflated = program.subarray(at + GZIP_HEADER.length, at + MAX_DESCRIPTOR_BYTES);
    try {
      yield inflateRawSync(deflated, { finishFlush: constants.Z_SYNC_FLUSH });
    } catch {
      // Not gzip after all.
    }
  }
}

// A descriptor starts with field 1, its path, and then field 2, its package.
function* plainStarts(program: Buffer): Generator<Buffer> {
  const suffix = Buffer.from(".proto\x12");
  for (const at of positionsOf(suffix, program)) {
    const pathEnd = at + suffix.length - 1;
    for (let length = suffix.length; length < 128; length++) {
      const start = pathEnd - length - 2;
      if (program[start] === 0x0a && program[start + 1] === length)
        yield upToSyntax(program.subarray(start, start + MAX_DESCRIPTOR_BYTES));
    }
  }
}

// Nothing marks the end of a plain descriptor, but its syntax comes last.
function upToSyntax(bytes: Buffer): Buffer {
  const syntax = "\x62\x06proto3";
  return bytes.subarray(0, bytes.indexOf(syntax, 0, "latin1") + syntax.length);
}

function* positionsOf(needle: Buffer, haystack: Buffer): Generator<number> {
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + 1)) yield at;
}

function readFile(bytes: Buffer): FileDescriptor {
  const raw = new RawMessage(bytes);
  const file: FileDescriptor = { path: raw.text(1), package: raw.text(2), messages: [], enums: [], services: [] };
  addTypes(file, file.package, raw.messages(4), raw.messages(5));
  file.services = raw.messages(6).map((service) => ({
    name: `${file.package}.${service.text(1)}`,
    methods: service.messages(2).map((method) => ({
      name: method.text(1),
      request: method.text(2).slice(1),
      response: method.text(3).slice(1),
      requestStream: method.integer(5) === 1,
      responseStream: method.integer(6) === 1,
    })),
  }));
  return file;
}

function addTypes(file: FileDescriptor, scope: string, messages: RawMessage[], enums: RawMessage[]): void {
  for (const message of messages) {
    const name = `${scope}.${message.text(1)}`;
    const isMapEntry = message.messages(7)[0]?.integer(7) === 1;
    file.messages.push({ name, isMapEntry, fields: message.messages(2).map(readField) });
    addTypes(file, name, message.messages(3), message.messages(4));
  }
  for (const raw of enums) {
    const values = Object.fromEntries(raw.messages(2).map((value) => [value.text(1), value.integer(2) ?? 0]));
    file.enums.push({ name: `${scope}.${raw.text(1)}`, values });
  }
}

function readField(raw: RawMessage): FieldDescriptor {
  const typeNumber = raw.integer(5) ?? 0;
  return {
    name: raw.text(1),
    number: raw.integer(3) ?? 0,
    type: raw.text(6).slice(1) || (SCALARS.get(typeNumber) ?? `scalar ${typeNumber}`),
    repeated: raw.integer(4) === LABEL_REPEATED,
    inOneof: raw.integer(9) !== undefined,
  };
}

/** A message's fields by number, read without a schema. */
class RawMessage {
  readonly #integers = new Map<number, number>();
  readonly #chunks = new Map<number, Buffer[]>();

  constructor(bytes: Buffer) {
    const reader = new Reader(bytes);
    reader.eachField(
      (number) => this.#chunks.set(number, [...(this.#chunks.get(number) ?? []), reader.bytes()]),
      (number, value) => this.#integers.set(number, value),
    );
  }

  integer(number: number): number | undefined {
    return this.#integers.get(number);
  }

  text(number: number): string {
    return this.#chunks.get(number)?.[0]?.toString() ?? "";
  }

  messages(number: number): RawMessage[] {
    return (this.#chunks.get(number) ?? []).map((bytes) => new RawMessage(bytes));
  }
}
