import { type Command, Option } from "commander";
import { withConfigFiles } from "../../internal/config/config-files.ts";
import type { Flag } from "../../internal/config/flags.ts";
import { withKubeletFile } from "../../internal/config/kubelet-file.ts";

/** Gives the command these flags. Returns what reads their text: from the command line, the environment or a file. */
export function addFlags(command: Command, flags: Record<string, Flag>): () => Promise<Record<string, string[]>> {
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
  return async () => {
    const given = options.map(({ name, env, option }) => {
      const fromEnvironment = env === undefined ? undefined : process.env[env];
      return [name, command.getOptionValue(option.attributeName()) ?? (fromEnvironment ? [fromEnvironment] : [])];
    });
    const values = await withConfigFiles(Object.fromEntries(given), flags);
    return { ...values, "kubelet-arg": await withKubeletFile(values["kubelet-arg"]) };
  };
}
