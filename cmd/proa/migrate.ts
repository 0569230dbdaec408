import { resolve } from "node:path";
import { Command, Option } from "commander";
import { Flags } from "../../internal/config/flags.ts";
import { readSecretSource } from "../../internal/config/secret-source.ts";
import { readPassword } from "../../internal/config/snapshot-token.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { withProgress } from "../../internal/log/progress.ts";
import { addDataDirectory } from "./data-directory.ts";
import { runTask, type Task } from "./task.ts";

type Side = "from" | "to";
type Given = Partial<
  Record<`${Side}${"Cafile" | "Certfile" | "Keyfile"}` | "to" | "dataDir" | "token" | "tokenFile", string> &
    Record<"fromKeys" | "fromEncryptionConfig", string> &
    Record<"dryRun" | "verbatim", boolean>
> & { from: string };

export function migrateCommand(): Command {
  const command = new Command("migrate")
    .description("copy a cluster into an empty store; the source is never changed")
    .requiredOption("--from <source>", "a data directory or state.db of proa or k3s, a snapshot, etcd or PostgreSQL")
    .option("--to <target>", "etcd, PostgreSQL, or a data directory (default: the data directory)")
    .option("--dry-run", "read and check everything, and write nothing")
    .option("--from-encryption-config <file>", "the source's EncryptionConfiguration")
    .option("--from-keys <folder>", "the folder server with the source's CAs and keys (default: where its db is)")
    .addOption(
      new Option("--verbatim", "copy encrypted values as they are, and no keys").conflicts([
        "fromKeys",
        "fromEncryptionConfig",
      ]),
    )
    .addOption(new Option("-t, --token <token>", "what opens a snapshot").env("PROA_TOKEN"))
    .addOption(new Option("--token-file <file>", "a file that holds it").env("PROA_TOKEN_FILE"));
  for (const [side, whose] of Object.entries({ from: "source", to: "target" })) {
    command
      .option(`--${side}-cafile <file>`, `the CA that signed the ${whose}'s certificate`)
      .option(`--${side}-certfile <file>`, `the certificate to show to the ${whose}`)
      .option(`--${side}-keyfile <file>`, "its key");
  }
  const readDataDirectory = addDataDirectory(command);
  return command.action((given: Given) => runTask(async (task) => runMigrate(given, await readDataDirectory(), task)));
}

async function runMigrate(given: Given, defaultDataDirectory: string, task: Task): Promise<void> {
  const [from, to] = [datastoreOf(given, "from"), datastoreOf(given, "to")];
  const folder = (to === undefined ? given.to : undefined) ?? given.dataDir;
  const { migrate } = await import("../../internal/kine/migrate/migrate.ts");
  const { renderReport } = await import("../../internal/kine/migrate/report.ts");
  const migration = {
    from: from ?? given.from,
    datastore: to,
    dataDirectory: folder === undefined ? undefined : resolve(folder),
    defaultDataDirectory,
    keysDirectory: given.fromKeys,
    encryptionFile: given.fromEncryptionConfig,
    password: await passwordOf(given),
    verbatim: given.verbatim === true,
    dryRun: given.dryRun === true,
  };
  task.print(renderReport(await withProgress(task, "migrating", () => migrate(migration, task))));
}

function datastoreOf(given: Given, side: Side) {
  const endpoint = given[side];
  if (endpoint === "") throw new OperatorError(`--${side} is empty`, { fix: "give a path or an endpoint" });
  const files = {
    caFile: given[`${side}Cafile`],
    certFile: given[`${side}Certfile`],
    keyFile: given[`${side}Keyfile`],
  };
  if (endpoint?.includes("://")) return { endpoint, ...files };
  if (Object.values(files).every((file) => file === undefined)) return undefined;
  throw new OperatorError(`--${side}-cafile, --${side}-certfile and --${side}-keyfile are for an endpoint`, {
    fix: `give --${side} with its scheme, as in https://127.0.0.1:2379`,
  });
}

async function passwordOf({ token, tokenFile }: Given): Promise<string | undefined> {
  const flags = new Flags({ token: token ? [token] : [], "token-file": tokenFile ? [tokenFile] : [] });
  return await readPassword(readSecretSource(flags, "token", "token-file"));
}
