import { Command, Option } from "commander";
import { addDataDirectory } from "./data-directory.ts";
import { runTask } from "./task.ts";

/** As `addDataDirectory`, but it also knows what the installer was told. */
export function addServiceDataDirectory(command: Command): () => Promise<string> {
  const read = addDataDirectory(command);
  return async () => {
    const { readSavedSetting } = await import("../../internal/agent/teardown/saved-settings.ts");
    process.env.PROA_CONFIG_FILE ||= (await readSavedSetting("PROA_CONFIG_FILE")) ?? "";
    command.setOptionValue("dataDir", command.getOptionValue("dataDir") ?? (await readSavedSetting("PROA_DATA_DIR")));
    return await read();
  };
}

export function stopCommand(): Command {
  const command = new Command("stop")
    .description("stop proa and all pods on this host, and keep the data")
    .addOption(new Option("--pods-if-host-stops").hideHelp());
  const readDataDirectory = addServiceDataDirectory(command);
  return command.action(({ podsIfHostStops }) =>
    runTask(async (task) => {
      const { requireRoot, stopHost, stopPodsIfHostStops } = await import("../../internal/agent/teardown/stop.ts");
      requireRoot("stop");
      if (podsIfHostStops) return await stopPodsIfHostStops(task.signal);
      await stopHost({ ...task, dataDirectory: await readDataDirectory() });
      task.print("proa has stopped. Its pods come back when it starts.");
    }),
  );
}
