import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatTime } from "../../api/time.ts";
import { readDatastore } from "../../config/datastore-flags.ts";
import { Flags, type FlagValues } from "../../config/flags.ts";
import { defaultDataDirectory, type HostFacts } from "../../config/node-config.ts";
import { readSecretSource } from "../../config/secret-source.ts";
import { overrideSettings, readSnapshotName, resolveSnapshotConfig } from "../../config/snapshot-config.ts";
import { mentionsS3 } from "../../config/snapshot-s3.ts";
import { badValue, readDnsName, readPath } from "../../config/values.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { openDatastore, type Surroundings } from "../../kine/migrate/datastore.ts";
import { finishReplacing } from "../../kine/migrate/replace.ts";
import { databaseIn, lockServer } from "../../kine/migrate/sqlite-files.ts";
import { openStoppedDatabase } from "../../kine/migrate/sqlite-source.ts";
import { hasUnfinishedReplacement, refusePartlyFilled } from "../../kine/migrate/unfinished.ts";
import { passwordOf, readClusterKeys } from "../../kine/snapshot/cluster-keys.ts";
import { type Contents, contentsOf } from "../../kine/snapshot/contents.ts";
import { encodeSnapshot } from "../../kine/snapshot/export.ts";
import { withProgress } from "../../log/progress.ts";
import { renderTable } from "../../log/table.ts";
import { passwordFor, type Restoring, restoreSnapshot } from "./restore.ts";
import type { Series } from "./shelf.ts";
import { Shelves } from "./shelves.ts";
import { askSettings, askSnapshot, type ServerSettings } from "./socket.ts";
import { statusOf } from "./status.ts";

export interface Invocation extends Surroundings {
  /** From the command line and the environment. */
  given: FlagValues<string>;
  /** From the server's configuration files. */
  configured: FlagValues<string>;
  host: HostFacts;
  print(line: string): void;
}

/** `proa etcd-snapshot`. What is given holds over a running server's settings, and those over its files. */
export class SnapshotCommands implements AsyncDisposable {
  readonly #invocation: Invocation;
  readonly #flags: Flags<string>;
  readonly #directory: string;
  readonly #settings: ServerSettings;
  readonly #isRunning: boolean;
  readonly #shelves: Shelves;

  static async open(invocation: Invocation): Promise<SnapshotCommands> {
    const flags = new Flags({ ...invocation.configured, ...invocation.given });
    const dataDirectory = flags.one("data-dir", readPath) ?? defaultDataDirectory(invocation.host);
    const running = await askSettings(join(dataDirectory, "server"), invocation.signal);
    return new SnapshotCommands(invocation, dataDirectory, running);
  }

  private constructor(invocation: Invocation, dataDirectory: string, running: ServerSettings | undefined) {
    const { given, configured, host, signal } = invocation;
    const values = { ...withoutReplaced(configured, given), ...given };
    const readNodeName = (flag: string, text: string): string => readDnsName(flag, text.trim().toLowerCase());
    this.#invocation = invocation;
    this.#flags = new Flags(values);
    this.#directory = join(dataDirectory, "server");
    this.#isRunning = running !== undefined;
    this.#settings = {
      ...(running ? overrideSettings(running, given, process.env) : resolveSnapshotConfig(values, dataDirectory)),
      nodeName:
        new Flags(running ? given : values).one("node-name", readNodeName) ??
        running?.nodeName ??
        readNodeName("--node-name, by default the host's name,", host.hostname),
    };
    this.#shelves = new Shelves(this.#settings, signal);
  }

  async save(): Promise<void> {
    const { clock, signal, print } = this.#invocation;
    const { compress } = this.#settings;
    const series = this.#series();
    await using stack = new AsyncDisposableStack();
    const chunks = this.#isRunning ? askSnapshot(this.#directory, compress, signal) : await this.#snapshotAtRest(stack);
    const saved = await withProgress(this.#invocation, "saving", () => this.#shelves.save(series, chunks, clock));
    print(`saved ${saved.path} (${saved.sizeBytes} bytes)`);
    const location = await withProgress(this.#invocation, "uploading", () => this.#shelves.upload(saved));
    if (location !== undefined) print(`uploaded ${location}`);
  }

  async list(): Promise<void> {
    const snapshots = (await this.#shelves.list()).map(({ name, location, sizeBytes, createdMs }) => ({
      name,
      location,
      size: sizeBytes,
      created: formatTime(createdMs),
    }));
    this.#show(snapshots, [["Name", "Location", "Size", "Created"], ...snapshots.map(Object.values)]);
  }

  /** Of the newest, if none is named. */
  async status(given: string | undefined): Promise<void> {
    const name = given ?? (await this.#shelves.list()).at(-1)?.location;
    if (name === undefined) {
      throw new OperatorError("there are no snapshots", { fix: 'name a file, or run "proa etcd-snapshot save"' });
    }
    await using file = await this.#shelves.open(name);
    const restoring = this.#restoring();
    const status = await statusOf(file, await passwordFor(restoring), restoring.signal);
    this.#show(status, Object.entries(status));
    if (status.opens || restoring.token === undefined) return;
    throw new OperatorError(`${restoring.token.flag} does not open that snapshot`, {
      fix: "give the server's token as it was when the snapshot was saved",
    });
  }

  async prune(): Promise<void> {
    const { print } = this.#invocation;
    const names = await this.#shelves.prune(this.#series());
    for (const name of names) print(`deleted ${name}`);
    if (names.length === 0) print("there was nothing to prune");
  }

  async delete(names: string[]): Promise<void> {
    for (const name of names) {
      await this.#shelves.remove(name);
      this.#invocation.print(`deleted ${name}`);
    }
  }

  async restore(name: string): Promise<void> {
    if (this.#isRunning) {
      throw new OperatorError(`a server is running on ${this.#directory}`, {
        fix: "stop it, and every other server of the cluster; nothing has been changed",
      });
    }
    await using file = await this.#shelves.open(name);
    const lines = await withProgress(this.#invocation, "restoring", () => restoreSnapshot(file, this.#restoring()));
    for (const line of lines) this.#invocation.print(line);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#shelves[Symbol.asyncDispose]();
  }

  async #snapshotAtRest(stack: AsyncDisposableStack): Promise<AsyncIterable<Buffer>> {
    const { clock, signal, print } = this.#invocation;
    const contents = await this.#contentsAtRest(stack);
    const keys = await readClusterKeys(this.#directory);
    const password = passwordOf(keys) ?? (await passwordFor(this.#restoring()));
    if (password === undefined) print(`warning: ${this.#directory} has no token, so this snapshot is not encrypted`);
    return encodeSnapshot({ contents, keys, password, clock, compress: this.#settings.compress }, signal);
  }

  async #contentsAtRest(stack: AsyncDisposableStack): Promise<Contents> {
    const [directory, datastore] = [this.#directory, readDatastore(this.#flags)];
    if (datastore !== undefined) {
      const store = stack.use(await openDatastore(datastore, { readOnly: true }, this.#invocation));
      await refusePartlyFilled(store);
      return await contentsOf(store);
    }
    if (!existsSync(databaseIn(directory)) && !hasUnfinishedReplacement(directory)) {
      throw new OperatorError(`no server is running on ${directory}, and it has no database`, {
        fix: "give the server's --data-dir, and its --datastore-endpoint if it has one",
      });
    }
    stack.use(await lockServer(directory));
    await finishReplacing(directory);
    return stack.use(await openStoppedDatabase(databaseIn(directory))).contents;
  }

  #series(): Series {
    return { name: this.#flags.one("name", readSnapshotName) ?? "on-demand", nodeName: this.#settings.nodeName };
  }

  #restoring(): Restoring {
    const token = readSecretSource(this.#flags, "token", "token-file");
    return { ...this.#invocation, directory: this.#directory, datastore: readDatastore(this.#flags), token };
  }

  #show(value: unknown, rows: unknown[][]): void {
    const format = this.#flags.texts("output").at(-1) ?? "table";
    if (format !== "json" && format !== "table") throw badValue("--output", format, "give table or json");
    this.#invocation.print(
      format === "json" ? JSON.stringify(value, null, 2) : renderTable(rows.map((row) => row.map(printable))),
    );
  }
}

/** Anyone who may write to the bucket chooses names. */
function printable(cell: unknown): string {
  return String(cell).replace(/\p{Cc}/gu, "?");
}

/** A token that is given replaces the configured one in either form, and flags for S3 replace its Secret. */
function withoutReplaced(configured: FlagValues<string>, given: FlagValues<string>): FlagValues<string> {
  const replaced = [
    ...(given.token || given["token-file"] ? ["token", "token-file"] : []),
    ...(mentionsS3(given) ? ["etcd-s3-config-secret"] : []),
  ];
  return Object.fromEntries(Object.entries(configured).filter(([name]) => !replaced.includes(name)));
}
