import { Command, Option, type ParseOptionsResult } from "commander";
import { withConfigFiles } from "../../internal/config/config-files.ts";
import { DATASTORE_FLAGS } from "../../internal/config/datastore-flags.ts";
import type { Flag } from "../../internal/config/flags.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { SERVER_FLAGS } from "../../internal/config/server-flags.ts";
import { S3_FLAGS, SNAPSHOT_FLAGS } from "../../internal/config/snapshot-flags.ts";
import type { SnapshotCommands } from "../../internal/control/backup/commands.ts";
import { runTask } from "./task.ts";

const FLAGS: Record<string, Flag> = {
  ...SERVER_FLAGS,
  ...SNAPSHOT_FLAGS,
  ...DATASTORE_FLAGS,
  token: { ...SERVER_FLAGS.token, help: "the server's token (default: the one in the data directory)" },
  name: { value: "name", help: "how the snapshots' names begin (default: on-demand)" },
  output: { short: "o", value: "format", help: "table or json (default: table)" },
};

const S3 = Object.keys(S3_FLAGS).filter((name) => !/-(?:config-secret|retention)$/.test(name));
const PLACES = ["config", "data-dir", "etcd-snapshot-dir", ...S3];
const SERIES = ["name", "node-name"];
const TOKEN = ["token", "token-file"];
const DATASTORE = Object.keys(DATASTORE_FLAGS);

export function etcdSnapshotCommand(): Command {
  const subcommands = [
    new Subcommand("save", [...SERIES, "etcd-snapshot-compress", ...TOKEN, ...DATASTORE])
      .description("save a snapshot now, of a server that is running or stopped")
      .runs((commands) => commands.save()),
    new Subcommand("list", ["output"])
      .aliases(["ls", "l"])
      .description("list the snapshots, oldest first")
      .runs((commands) => commands.list()),
    new Subcommand("status", ["output", ...TOKEN])
      .argument("[snapshot]", "a path, or a name from the list (default: the newest)")
      .description("check a snapshot, and show what it holds")
      .runs((commands, [name]) => commands.status(name)),
    new Subcommand("prune", [...SERIES, "etcd-snapshot-retention", "etcd-s3-retention"])
      .description("delete all but the newest snapshots of one name")
      .runs((commands) => commands.prune()),
    new Subcommand("delete", [])
      .argument("<name...>", "names from the list")
      .description("delete snapshots")
      .runs((commands, names) => commands.delete(names)),
    new Subcommand("restore", [...TOKEN, ...DATASTORE])
      .argument("<snapshot>", "a path, or a name from the list")
      .description("replace a stopped server's data with a snapshot's, and keep the old data aside")
      .runs((commands, [name = ""]) => commands.restore(name)),
  ];
  const command = new Command("etcd-snapshot").description("save, check and restore snapshots of the cluster");
  for (const subcommand of subcommands) command.addCommand(subcommand);
  return command;
}

/** Takes some of the server's flags, and reads the server's configuration files. */
class Subcommand extends Command {
  readonly #flags: { name: string; option: Option }[];

  constructor(name: string, flags: string[]) {
    super(name);
    this.#flags = [...flags, ...PLACES].map((flag) => ({ name: flag, option: optionFor(flag) }));
    for (const { option } of this.#flags) this.addOption(option);
  }

  /** A switch takes a value after "=" alone, or it would swallow the snapshot's name. */
  override parseOptions(args: string[]): ParseOptionsResult {
    const switchFor = (arg: string) => this.options.find((it) => it.optional && [it.short, it.long].includes(arg));
    return super.parseOptions(args.map((arg) => (switchFor(arg) ? `${arg}=true` : arg)));
  }

  runs(run: (commands: SnapshotCommands, args: string[]) => Promise<void>): this {
    return this.action(() =>
      runTask(async (task) => {
        const given = this.#given();
        const configured = await withConfigFiles({ config: given.config ?? [] }, FLAGS);
        const { SnapshotCommands } = await import("../../internal/control/backup/commands.ts");
        await using commands = await SnapshotCommands.open({ ...task, given, configured, host: readHostFacts() });
        await run(commands, this.args);
      }),
    );
  }

  #given(): Partial<Record<string, string[]>> {
    const texts = this.#flags.flatMap(({ name, option }) => {
      const text = this.getOptionValue(option.attributeName()) ?? (process.env[FLAGS[name]?.env ?? ""] || undefined);
      return text === undefined ? [] : [[name, [text]]];
    });
    return Object.fromEntries(texts);
  }
}

/** As in k3s, a flag of the server's also goes by a shorter name here. */
function optionFor(name: string): Option {
  const { short, value, env, help = "" } = FLAGS[name] ?? {};
  const shorter = name === "etcd-snapshot-dir" ? "dir" : name.replace(/^etcd-/, "");
  const other = short === undefined ? (shorter === name ? "" : `--${shorter}, `) : `-${short}, `;
  const usage = `${other}--${name} ${value === undefined ? "[=false]" : `<${value}>`}`;
  return new Option(usage, env === undefined ? help : `${help} [$${env}]`);
}
