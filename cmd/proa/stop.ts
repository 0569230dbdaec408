import { Command, Option } from "commander";
import { addDataDirectory } from "./data-directory.ts";
import { runTask } from "./task.ts";

export function stopCommand(): Command {
  const command = new Command("stop")
    .description("stop proa and all pods on this host, and keep the data")
    .addOption(new Option("--pods-if-host-stops").hideHelp());
  const readDataDirectory = addDataDirectory(command);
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
