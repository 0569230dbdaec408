import { type Command, Option } from "commander";
import type { Flag } from "../../internal/config/server-flags.ts";

/** Gives the command these flags. Returns what reads their text: from the command line, or else the environment. */
export function addFlags(command: Command, flags: Record<string, Flag>): () => Record<string, string[]> {
  const options = Object.entries(flags).map(([name, { short, value, repeatable, env, help }]) => {
    const names = `${short === undefined ? "" : `-${short}, `}--${name}`;
    const notes = [...(repeatable ? ["repeatable"] : []), ...(env === undefined ? [] : [`$${env}`])];
    const option = new Option(
      value === undefined ? `${names} [true|false]` : `${names} <${value}>`,
      notes.length > 0 ? `${help} [${notes.join(", ")}]` : help,
    )
      .preset("true")
      .argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), text]);
    command.addOption(option);
    return { name, env, option };
  });
  return () => {
    const given = options.map(({ name, env, option }) => {
      const fromEnvironment = env === undefined ? undefined : process.env[env];
      return [name, command.getOptionValue(option.attributeName()) ?? (fromEnvironment ? [fromEnvironment] : [])];
    });
    return Object.fromEntries(given);
  };
}
