import { readSwitch, splitList } from "./values.ts";

export interface Flag {
  short?: string;
  /** What its value is called in the help. A flag without one is a switch. */
  value?: string;
  repeatable?: boolean;
  /** The environment variable that k3s has for it. A server or an agent also reads one named after the flag. */
  env?: string;
  help: string;
}

/** The text that was given for each flag, in order. A switch has "true" or "false". */
export type FlagValues<Name extends string> = Partial<Record<Name, string[]>>;

export type Values = Record<string, string[]>;

export type Read<T> = (flag: string, text: string) => T;

export class Flags<Name extends string> {
  readonly #values: FlagValues<Name>;

  constructor(values: FlagValues<Name>) {
    this.#values = values;
  }

  /** The last one given holds. */
  one<T>(name: Name, read: Read<T>): T | undefined {
    const text = this.#values[name]?.at(-1);
    return text === undefined ? undefined : read(`--${name}`, text);
  }

  all<T>(name: Name, read: Read<T>): T[] {
    return splitList(this.texts(name)).map((text) => read(`--${name}`, text));
  }

  /** For values that have commas of their own. */
  texts(name: Name): string[] {
    return this.#values[name] ?? [];
  }

  isOn(name: Name): boolean {
    return this.one(name, readSwitch) ?? false;
  }
}
