import { Command, Option } from "commander";
import { addDataDirectory } from "./data-directory.ts";
import { print } from "./print.ts";

const load = () => import("../../internal/control/cluster/commands/secrets-encrypt.ts");

export function secretsEncryptCommand(): Command {
  const command = new Command("secrets-encrypt").description("manage the keys that encrypt Secrets in the store");
  const status = command
    .command("status")
    .description("show the keys, and whether all that is stored is under the current one")
    .addOption(new Option("-o, --output <format>", "how to print it").choices(["text", "json"]).default("text"));
  const statusDirectory = addDataDirectory(status);
  status.action(async ({ output }) => print(await (await load()).showEncryption(await statusDirectory(), output)));

  const rotate = command.command("rotate-keys").description("rewrite all Secrets under a new key, and drop the old");
  const rotateDirectory = addDataDirectory(rotate);
  rotate.action(async () => print(await (await load()).rotateKeys(await rotateDirectory(), print)));
  return command;
}
