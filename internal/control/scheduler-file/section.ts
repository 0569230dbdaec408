import { isRecord, type JsonObject, own } from "../../api/json.ts";

/** One mapping of a settings file. What is wrong in it, and each key that nobody asked for, becomes a problem. */
export class Section {
  readonly path: string;
  readonly #values: JsonObject;
  readonly #problems: string[];
  readonly #known = new Set<string>();

  private constructor(path: string, values: JsonObject, problems: string[]) {
    this.path = path;
    this.#values = values;
    this.#problems = problems;
  }

  /** An absent mapping reads as an empty one. */
  static read<T>(path: string, value: unknown, problems: string[], read: (section: Section) => T): T {
    if (!isRecord(value ?? {})) problems.push(`${path || "the file"}: must be a mapping of keys to values`);
    const section = new Section(path, isRecord(value) ? value : {}, problems);
    const result = read(section);
    for (const key of Object.keys(section.#values).filter((name) => !section.#known.has(name))) {
      const meant = section.#known.values().find((name) => name.toLowerCase() === key.trim().toLowerCase());
      section.complain(
        key,
        meant ? `is spelled ${meant}` : `is unknown here; the keys are ${[...section.#known].join(", ")}`,
      );
    }
    return result;
  }

  /** An empty key means the section itself. */
  complain(key: string, why: string): undefined {
    this.#problems.push(`${this.pathOf(key)}: ${why}`);
  }

  pathOf(key: string): string {
    return [this.path, key].filter(Boolean).join(".");
  }

  raw(key: string): unknown {
    this.#known.add(key);
    return own(this.#values, key) ?? undefined;
  }

  section<T>(key: string, read: (section: Section) => T): T {
    return Section.read(this.pathOf(key), this.raw(key), this.#problems, read);
  }

  list(key: string): unknown[] {
    return this.#typed<unknown[]>(key, Array.isArray, "a list") ?? [];
  }

  sections<T>(key: string, read: (section: Section) => T): T[] {
    return this.list(key).map((item, index) =>
      Section.read(this.pathOf(`${key}[${index}]`), item, this.#problems, read),
    );
  }

  /** Empty text counts as absent. */
  text(key: string): string | undefined {
    return this.#typed<string>(key, (value) => typeof value === "string", "text") || undefined;
  }

  requiredText(key: string): string | undefined {
    return (this.raw(key) ?? "") === "" ? this.complain(key, "is required") : this.text(key);
  }

  choice<T extends string>(key: string, choices: readonly T[]): T | undefined {
    return this.#typed(key, (value) => choices.includes(value as T), choices.join(" or "));
  }

  boolean(key: string): boolean | undefined {
    return this.#typed(key, (value) => typeof value === "boolean", "true or false");
  }

  integer(key: string, least: number, most = 2 ** 31 - 1): number | undefined {
    const isInRange = (value: unknown) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
    return this.#typed(key, isInRange, `a whole number from ${least} to ${most}`);
  }

  /** For a key of upstream's that proa has no use for. It may still be given as one of the harmless values. */
  unsupported(key: string, why: string, harmless: readonly unknown[] = []): void {
    const value = this.raw(key);
    const isHarmless = value === undefined || harmless.some((each) => JSON.stringify(each) === JSON.stringify(value));
    if (!isHarmless) this.complain(key, `is not supported: ${why}`);
  }

  /** Leaves the keys that were not read so far unjudged, after a problem that makes them meaningless. */
  skipRest(): void {
    for (const key of Object.keys(this.#values)) this.#known.add(key);
  }

  #typed<T>(key: string, isRight: (value: unknown) => boolean, wanted: string): T | undefined {
    const value = this.raw(key);
    if (value === undefined || isRight(value)) return value as T | undefined;
    return this.complain(key, `must be ${wanted}, not ${JSON.stringify(value).slice(0, 80)}`);
  }
}
