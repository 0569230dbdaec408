import { OperatorError } from "../errors/operator-error.ts";
import type { Read } from "./flags.ts";
import { suggestOr } from "./suggest.ts";
import { badValue, readPath, splitList, splitPair } from "./values.ts";

export const APISERVER_FLAG = "--kube-apiserver-arg";

/** A file that a setting names, with that setting for errors. */
export interface NamedFile {
  path: string;
  flag: string;
}

/** The `name=value` pairs of `--kube-apiserver-arg`. A name is supported if some reader asks for it. */
export class ApiServerSettings {
  readonly #pairs: [name: string, value: string | undefined][];
  readonly #asked = new Set<string>();

  constructor(texts: readonly string[]) {
    this.#pairs = texts.map((text) => splitPair(text.replace(/^--/, "")));
  }

  texts(wanted: string): string[] {
    this.#asked.add(wanted);
    return this.#pairs.flatMap(([name, value]) => {
      if (name !== wanted) return [];
      if (value !== undefined) return value;
      throw new OperatorError(`${APISERVER_FLAG} ${name} has no value`, { fix: `give ${name}=VALUE` });
    });
  }

  text(name: string): string | undefined {
    return this.texts(name).at(-1);
  }

  one<T>(name: string, read: Read<T>): T | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : read(`${APISERVER_FLAG} ${name}`, text);
  }

  /** Undefined if it was not given, and empty if it was given so. */
  list(name: string): string[] | undefined {
    const texts = this.texts(name);
    return texts.length === 0 ? undefined : splitList(texts);
  }

  file(name: string): NamedFile | undefined {
    return this.files(name).at(-1);
  }

  files(name: string): NamedFile[] {
    const flag = `${APISERVER_FLAG} ${name}`;
    return this.texts(name).flatMap((text) => (text === "" ? [] : { path: readPath(flag, text), flag }));
  }

  choice<const T extends string>(name: string, allowed: readonly T[]): T | undefined {
    return this.one(name, (flag, text) => readChoice(flag, text, allowed));
  }

  /** The names that were given and start so. */
  givenWith(prefix: string): string[] {
    return this.#pairs.flatMap(([name]) => (name.startsWith(prefix) ? name : []));
  }

  get askedNames(): string[] {
    return [...this.#asked].sort();
  }

  /** Call it once every reader has run. */
  refuseOthers(knownNames: () => string[]): void {
    const [name] = this.#pairs.find(([given]) => !this.#asked.has(given)) ?? [];
    if (name === undefined) return;
    throw new OperatorError(`${APISERVER_FLAG} ${name} is not supported`, {
      fix: suggestOr(name, knownNames(), "leave it out: docs/configuration.md lists the settings that proa has"),
    });
  }
}

export function readChoice<const T extends string>(flag: string, text: string, allowed: readonly T[]): T {
  const found = allowed.find((it) => it === text);
  if (found === undefined) throw badValue(flag, text, `give one of ${allowed.join(", ")}`);
  return found;
}

export function readCount(flag: string, text: string): number {
  if (/^\d{1,12}$/.test(text)) return Number(text);
  throw badValue(flag, text, "give a whole number");
}

export function unsupported(what: string, fix: string): OperatorError {
  return new OperatorError(`${APISERVER_FLAG} ${what} is not supported`, { fix: `leave it out: ${fix}` });
}

export function needsError(given: string, needed: string): OperatorError {
  return new OperatorError(`${APISERVER_FLAG} ${given} needs ${needed}`, { fix: "give both, or neither" });
}

export function clashError(one: string, other: string): OperatorError {
  return new OperatorError(`${APISERVER_FLAG} ${one} and ${other} are both set`, { fix: "give one of them" });
}
