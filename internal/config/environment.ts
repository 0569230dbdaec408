import type { Flag, Values } from "./flags.ts";

/** k3s's name first, where that is not simply the flag's. */
export function variablesOf(name: string, { env }: Flag): string[] {
  const plain = `PROA_${name.toUpperCase().replaceAll("-", "_")}`;
  return env === undefined || env === plain ? [plain] : [env, plain];
}

/** The flags that variables set. An empty variable sets nothing. */
export function readEnvironment(flags: Record<string, Flag>, environment: NodeJS.ProcessEnv): Values {
  const entries = Object.entries(flags).flatMap(([name, flag]) => {
    const text = variablesOf(name, flag)
      .map((variable) => environment[variable])
      .find(Boolean);
    // Not at commas, which a component's setting may have in its value.
    return text === undefined ? [] : [[name, flag.repeatable ? text.trim().split(/\s+/) : [text]]];
  });
  return Object.fromEntries(entries);
}
