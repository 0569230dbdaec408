import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { configuredValue } from "../../internal/config/config-files.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { defaultDataDirectory } from "../../internal/config/node-config.ts";
import { NODE_FLAGS } from "../../internal/config/node-flags.ts";

/** Gives a command `--data-dir`. Returns what reads it: by default, the folder that `proa server` would use. */
export function addDataDirectory(command: Command): () => Promise<string> {
  command.addOption(
    new Option("-d, --data-dir <folder>", "the server's or agent's (default: /var/lib/proa)").env(
      NODE_FLAGS["data-dir"].env,
    ),
  );
  return async () =>
    resolve(
      command.getOptionValue("dataDir") ?? (await configuredValue("data-dir")) ?? defaultDataDirectory(readHostFacts()),
    );
}
