import { createInterface } from "node:readline/promises";
import { Command, Option } from "commander";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { addDataDirectory } from "./data-directory.ts";
import { print } from "./print.ts";
import { addServiceDataDirectory } from "./stop.ts";
import { runTask } from "./task.ts";

export function uninstallCommand(): Command {
  const command = new Command("uninstall")
    .description("remove proa and its cluster from this host, and keep the volumes")
    .option("--delete-volumes", "delete the local-path volumes in the data directory too")
    .addOption(new Option("--keep-data", "keep the cluster and its settings").conflicts("deleteVolumes"))
    .option("-y, --yes", "do not ask at a terminal");
  const readDataDirectory = addServiceDataDirectory(command);
  return command.action(async (options) => {
    const [{ requireRoot }, { uninstall }] = await Promise.all([
      import("../../internal/agent/teardown/stop.ts"),
      import("../../internal/agent/teardown/uninstall.ts"),
    ]);
    requireRoot("uninstall");
    const dataDirectory = await readDataDirectory();
    if (process.stdin.isTTY && !options.yes && !options.keepData) {
      await confirm(
        `Delete the cluster in ${dataDirectory}, with its snapshots${options.deleteVolumes ? " and volumes" : ""}?`,
      );
    }
    await runTask((task) => uninstall({ ...task, dataDirectory }, options));
  });
}

/** For the installer, which cannot read the configuration files. */
export function dataDirectoryCommand(): Command {
  const command = new Command("data-dir").description("print the data directory");
  const readDataDirectory = addDataDirectory(command);
  return command.action(async () => print(await readDataDirectory()));
}

async function confirm(question: string): Promise<void> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  if (/^y(es)?$/i.test((await terminal.question(`${question} [y/N] `).catch(() => "")).trim())) return;
  throw new OperatorError("nothing was removed", { fix: 'answer "y", or give --keep-data' });
}
