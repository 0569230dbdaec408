import assert from "node:assert/strict";
import type { Field, Method, Schema } from "../../internal/grpc/schema.ts";
import type { FieldDescriptor, FileDescriptor, ServiceDescriptor } from "./descriptors.ts";

export interface GrpcSelection {
  services: string[];
  /** The default is all of them. */
  methods?: string[];
  /** Those that no method leads to, since they travel inside an Any. */
  messages?: string[];
  /** As `Message.field`. */
  omittedFields?: string[];
}

export interface GrpcApi {
  schema: Schema;
  services: { name: string; methods: Record<string, Method> }[];
}

/** The chosen services, with every message and enum that they lead to. */
export function deriveGrpcApi(files: FileDescriptor[], selection: GrpcSelection): GrpcApi {
  const builder = new SchemaBuilder(files, selection.omittedFields ?? []);
  for (const name of selection.messages ?? []) builder.include(name);
  const services = selection.services.map((name) => {
    const service = files.flatMap((file) => file.services).find((candidate) => candidate.name === name);
    assert(service !== undefined, `the program does not describe ${name}`);
    const methods = service.methods
      .filter((method) => selection.methods?.includes(method.name) ?? true)
      .map((method): [string, Method] => [
        camelCase(method.name),
        {
          path: `/${name}/${method.name}`,
          request: builder.include(method.request),
          response: builder.include(method.response),
          kind: kindOf(method),
        },
      ]);
    return { name: name.slice(name.lastIndexOf(".") + 1), methods: Object.fromEntries(methods) };
  });
  return { schema: builder.schema, services };
}

class SchemaBuilder {
  readonly schema: Schema = { messages: {}, enums: {} };
  readonly #files: FileDescriptor[];
  readonly #omittedFields: string[];
  readonly #wholeNames = new Map<string, string>();

  constructor(files: FileDescriptor[], omittedFields: string[]) {
    this.#omittedFields = omittedFields;
    this.#files = files;
  }

  /** Adds a type and all that it refers to, and returns its name without the package. */
  include(wholeName: string): string {
    if (!wholeName.includes(".")) return wholeName;
    const name = wholeName.replace(/^([a-z][^.]*\.)+/, "").replaceAll(".", "");
    if (this.#wholeNames.has(name)) {
      assert.equal(this.#wholeNames.get(name), wholeName, `two types would be called ${name}`);
      return name;
    }
    this.#wholeNames.set(name, wholeName);
    const values = this.#files.flatMap((file) => file.enums).find((type) => type.name === wholeName)?.values;
    const fields = this.#message(wholeName)?.fields.filter(
      (field) => !this.#omittedFields.includes(`${name}.${camelCase(field.name)}`),
    );
    if (values !== undefined) this.schema.enums[name] = values;
    else if (fields !== undefined) this.schema.messages[name] = fields.map((field) => this.#field(field));
    else assert.fail(`the program does not describe ${wholeName}`);
    return name;
  }

  #field({ number, name, type, repeated, inOneof }: FieldDescriptor): Field {
    const entry = this.#message(type);
    if (entry?.isMapEntry) {
      const [key, value] = entry.fields;
      assert(key?.type === "string" && value !== undefined, `the keys of ${type} are not strings`);
      return [number, camelCase(name), this.include(value.type), "map"];
    }
    const single = [number, camelCase(name), this.include(type)] as const;
    return repeated ? [...single, "list"] : inOneof ? [...single, "optional"] : single;
  }

  #message(wholeName: string) {
    return this.#files.flatMap((file) => file.messages).find((type) => type.name === wholeName);
  }
}

function kindOf({ requestStream, responseStream }: ServiceDescriptor["methods"][number]): Method["kind"] {
  if (requestStream) return responseStream ? "duplex" : "clientStream";
  return responseStream ? "serverStream" : "unary";
}

function camelCase(name: string): string {
  return name
    .replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())
    .replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (capitals) => capitals.toLowerCase());
}
