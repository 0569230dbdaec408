import { Command, Option } from "commander";
import { print } from "./print.ts";
import { runTask } from "./task.ts";

const load = () => import("../../internal/sandbox/cluster/commands.ts");
const loadOpener = async () => (await import("../../internal/agent/runtime/unpack.ts")).openArchive;

export function sandboxCommand(): Command {
  const sandbox = new Command("sandbox")
    .description("make throwaway clusters on this machine")
    .enablePositionalOptions();
  const onOne = (usage: string, description: string): Command =>
    sandbox
      .command(usage)
      .description(description)
      .addOption(new Option("--name <name>", "the sandbox's name").env("PROA_SANDBOX").default("default"));

  addSpecFlags(onOne("create", "make a cluster, and wait until it is ready")).action((flags) =>
    runTask(async (task) => task.print(await (await load()).create(flags, task.signal))),
  );
  addSpecFlags(sandbox.command("run <command...>"))
    .description("make a cluster, run a command with KUBECONFIG set, and remove the cluster")
    .option("--name <name>", "the sandbox's name (default: one of its own)")
    .passThroughOptions()
    .action(async (command, flags) => {
      const exitCode = await (await load()).run({ name: `run-${process.pid}`, ...flags }, command, await loadOpener());
      process.exit(exitCode);
    });
  sandbox
    .command("list")
    .description("list the sandboxes")
    .addOption(new Option("-o, --output <format>", "how to print them").choices(["text", "json"]).default("text"))
    .action(async ({ output }) => print(await (await load()).list(output)));
  onOne("delete", "remove a sandbox and all its data")
    .option("--all", "remove every sandbox on this machine")
    .action(async (flags) => print(await (await load()).remove(flags)));
  onOne("kubeconfig", "print the administrator's kubeconfig")
    .option("--path", "print where it is instead")
    .action(async (flags) => print((await load()).kubeconfig(flags)));
  onOne("load-image <archive...>", "import archives of images into every node; - is the standard input").action(
    async (archives, { name }) => print(await (await load()).loadImage(name, archives, await loadOpener())),
  );
  onOne("logs <folder>", "save the logs of nodes and pods, and the cluster's state").action(async (folder, { name }) =>
    print(await (await load()).logs(name, folder)),
  );
  addHelpers(sandbox);
  return sandbox;
}

function addSpecFlags(command: Command): Command {
  const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  return command
    .option("--nodes <count>", "how many nodes; the first is the server", "1")
    .option(
      "-p, --port <[address:]port:node-port>",
      "lead a TCP port of the machine to the first node [repeatable]",
      collect,
    )
    .option("--mount <path[:node-path][:ro]>", "show a file or folder on every node [repeatable]", collect)
    .option("--image <archive>", "import an archive of images into every node [repeatable]", collect)
    .option("-c, --config <file>", "the server's config.yaml")
    .option("--agent-config <file>", "the other nodes' config.yaml")
    .option("--offline", "give it no route out")
    .option("--no-wait", "wait for the API alone, not for nodes and DNS")
    .option("--timeout <duration>", "how long it may take to get ready", "5m")
    .option("--logs <folder>", "save the logs there after a failure");
}

/** A sandbox starts these, and talks to them over Node's channel. */
function addHelpers(sandbox: Command): void {
  const addHelper = (usage: string, run: (argument: string) => Promise<unknown>): void => {
    sandbox.command(usage, { hidden: true }).action(async (argument) => {
      if (process.send === undefined)
        sandbox.error('error: this is not started by hand\n  fix: run "proa sandbox create"');
      await run(argument);
    });
  };
  addHelper("keep", async () => (await load()).runKeeper(await loadOpener()));
  // It ends the process itself.
  addHelper("relay", () => import("../../internal/sandbox/relay-program.ts").then(() => new Promise(() => {})));
  addHelper("lend-sockets <address>", async (address) =>
    (await import("../../internal/sandbox/cluster/name-service.ts")).lendSockets(address),
  );
}
