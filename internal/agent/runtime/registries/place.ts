import { isRecord } from "../../../api/json.ts";

/** What is wrong at a place. Its line is looked up only then. */
export class Refusal extends Error {
  readonly keys: readonly string[];
  readonly fix: string;

  constructor(problem: string, keys: readonly string[], fix: string) {
    super(problem);
    this.keys = keys;
    this.fix = fix;
  }
}

/** A value in a YAML file, which knows where it stands. No error quotes a value, since it may be a password. */
export class Place {
  readonly file: string;
  readonly key: string;
  readonly #keys: string[];
  readonly #value: unknown;

  constructor(file: string, keys: string[], value: unknown) {
    this.file = file;
    this.key = keys.at(-1) ?? "";
    this.#keys = keys;
    this.#value = value ?? "";
  }

  refuse(problem: string, fix: string): never {
    const path = this.#keys.map((key) => (/^\w+$/.test(key) ? key : JSON.stringify(key))).join(".");
    throw new Refusal(`${path} ${problem}`, this.#keys, fix);
  }

  text(): string {
    if (typeof this.#value === "string") return this.#value;
    return this.refuse("is not one value", "put it on the same line, in quotes");
  }

  /** One value stands for a list of one. */
  items(): Place[] {
    if (!Array.isArray(this.#value)) return this.#value === "" ? [] : [this];
    return this.#value.map((item, index) => this.#at(String(index), item));
  }

  entries(): Place[] {
    if (isRecord(this.#value)) return Object.entries(this.#value).map(([key, value]) => this.#at(key, value));
    if (this.#value === "" || this.#value === "null" || this.#value === "~") return [];
    return this.refuse("has no keys", 'write them below it, indented, as "key: value" with no dash');
  }

  fields<const Name extends string>(...names: Name[]): Record<Name, Place> {
    const given = new Map(this.entries().map((entry) => [entry.key, entry]));
    const unknown = given.values().find(({ key }) => !names.some((name) => name === key));
    unknown?.refuse("is unknown", `check its spelling and its indentation: the keys there are ${names.join(", ")}`);
    const fields = names.map((name) => [name, given.get(name) ?? this.#at(name, "")]);
    return Object.fromEntries(fields);
  }

  #at(key: string, value: unknown): Place {
    return new Place(this.file, [...this.#keys, key], value);
  }
}
