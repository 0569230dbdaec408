/** The messages and enums of one gRPC API, as `npm run generate` writes them. */
export interface Schema {
  messages: Record<string, readonly Field[]>;
  enums: Record<string, Record<string, number>>;
}

/**
 * The type is a scalar's name or a key of the schema. A map's keys are strings. An optional field tells a zero from
 * its absence, as a single message always does.
 */
export type Field = readonly [number: number, name: string, type: string, shape?: "list" | "map" | "optional"];

export interface Method {
  /** On the wire, such as `/runtime.v1.RuntimeService/Version`. */
  path: string;
  request: string;
  response: string;
  kind: "unary" | "serverStream" | "clientStream" | "duplex";
}

/** The types of one method. */
export interface Rpc<Kind extends Method["kind"] = Method["kind"], Request = unknown, Response = unknown> {
  kind: Kind;
  request: Request;
  response: Response;
}

export interface Service<Rpcs> {
  schema: Schema;
  methods: Record<keyof Rpcs, Method>;
}

/** A message as it is sent: any field may be left out, and a 64-bit integer may be a number. */
export type Init<T> = T extends bigint
  ? bigint | number
  : T extends Uint8Array
    ? Uint8Array
    : T extends (infer Item)[]
      ? readonly Init<Item>[]
      : T extends object
        ? { readonly [Key in keyof T]?: Init<T[Key]> }
        : T;
