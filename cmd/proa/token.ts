import { Command, Option } from "commander";
import { JOINING_GROUP } from "../../internal/api/bootstrap-token.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { defaultKubeconfig } from "../../internal/config/node-config.ts";
import { addDataDirectory } from "./data-directory.ts";
import { print } from "./print.ts";

const load = () => import("../../internal/control/cluster/join/token-commands.ts");

export function tokenCommand(): Command {
  const token = new Command("token").description("manage the tokens by which nodes join");
  const onApi = (usage: string, description: string): Command =>
    token
      .command(usage)
      .description(description)
      .addOption(
        new Option("--kubeconfig <file>", "the administrator's (default: /etc/proa/proa.yaml)").env("KUBECONFIG"),
      );
  const open = async ({ kubeconfig }: { kubeconfig?: string }) =>
    (await load()).BootstrapTokens.open(kubeconfig || defaultKubeconfig(readHostFacts()), systemClock);

  onApi("create [token]", "make a bootstrap token, by which agents can join until it expires")
    .option("--ttl <duration>", "how long it lasts, or 0 for ever", "24h")
    .option("--description <text>", "what it is for")
    .option("--groups <names>", "the groups that it is in", JOINING_GROUP)
    .option("--usages <names>", "what it can be used for", "signing,authentication")
    .action(async (given, options) => print(await (await open(options)).create(given, options)));
  onApi("list", "list the bootstrap tokens")
    .addOption(new Option("-o, --output <format>", "how to print them").choices(["text", "json"]).default("text"))
    .action(async (options) => print(await (await open(options)).list(options.output)));
  onApi("delete <token...>", "delete bootstrap tokens, each given whole or by its ID").action(
    async (given, options) => {
      const tokens = await open(options);
      for (const text of given) await print(await tokens.delete(text));
    },
  );
  token
    .command("generate")
    .description("print a random bootstrap token, for create")
    .action(async () => print((await load()).generateBootstrapToken()));
  const rotate = token
    .command("rotate")
    .description("replace the server's token; nodes that have joined stay")
    .option("-t, --token <token>", "the present one, as a check")
    .option("--new-token <token>", "the new one (default: a random one)");
  const directory = addDataDirectory(rotate);
  rotate.action(async (given) => print(await (await load()).rotateServerToken(await directory(), given)));
  return token;
}
