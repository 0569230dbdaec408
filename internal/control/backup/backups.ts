import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { authenticatedUser } from "../../api/user.ts";
import type { Clock } from "../../clock/clock.ts";
import type { SecretSource } from "../../config/secret-source.ts";
import type { SnapshotConfig } from "../../config/snapshot-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Datastore } from "../../kine/migrate/datastore.ts";
import { finishInterruptedRestore, refusePartlyFilled } from "../../kine/migrate/unfinished.ts";
import { isRaftMember } from "../../kine/raft/is-member.ts";
import { DamagedDatabaseError } from "../../kine/sqlite/refusals.ts";
import type { Store } from "../../kine/store.ts";
import type { Part } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { ApiAccess } from "../apiserver/server.ts";

export interface BackupDeps {
  config: {
    dataDirectory: string;
    node: { name: string };
    tokens: { server: SecretSource | undefined };
    snapshots: SnapshotConfig;
  };
  /** Set when the store is etcd or PostgreSQL. */
  datastore?: Datastore | undefined;
  /** Whether this server, once it has no database, would join others and not begin a cluster. */
  canRejoin?: boolean;
  clock: Clock;
  log: Logger;
}

/** All that a server does about snapshots. What is not needed at every start is loaded when it is. */
export class Backups {
  readonly #deps: BackupDeps;
  readonly #directory: string;
  /** What `--auto-restore` did at this start. */
  #report: string | undefined;

  constructor(deps: BackupDeps) {
    this.#deps = { ...deps, log: deps.log.named("snapshots") };
    this.#directory = join(deps.config.dataDirectory, "server");
  }

  /**
   * Opens the store by `open`, which may be called twice. A restore that was interrupted is finished first, and with
   * `--auto-restore` a damaged database is replaced. Either can change the keys, so read those in `open` or later.
   */
  async openStore<Opened extends Store & AsyncDisposable>(
    open: () => Promise<Opened>,
    signal: AbortSignal,
  ): Promise<Opened> {
    if (this.#deps.datastore !== undefined) return await this.#openExternal(open);
    await finishInterruptedRestore(this.#directory, this.#deps.log);
    if (!this.#deps.config.snapshots.autoRestore) return await open();
    try {
      this.#refuseLostDatabase();
      return await open();
    } catch (error) {
      if (!(error instanceof DamagedDatabaseError)) throw error;
      this.#report = await this.#mend(error, signal);
      this.#deps.log.error("--auto-restore has replaced the database", { report: this.#report });
      return await open();
    }
  }

  /** The schedule, and the socket for `proa etcd-snapshot`. */
  part(store: Store, api: Pick<ApiAccess, "clientFor">): Part {
    return async (signal) => {
      const { runSnapshots } = await import("./run.ts");
      const { config, clock, log } = this.#deps;
      const client = api.clientFor(authenticatedUser("system:etcd-snapshot"), "etcd-snapshot");
      const own = { config: config.snapshots, nodeName: config.node.name, directory: this.#directory };
      await runSnapshots({ ...own, report: this.#report, store, client, clock, log }, signal);
    };
  }

  /** For `--cluster-reset --cluster-reset-restore-path`. No store may be open, and the server exits afterwards. */
  async restore(snapshot: string, signal: AbortSignal): Promise<void> {
    const [{ Shelves }, { restoreSnapshot }] = await Promise.all([import("./shelves.ts"), import("./restore.ts")]);
    await using shelves = new Shelves(this.#deps.config.snapshots, signal);
    await using file = await shelves.open(snapshot);
    const { log } = this.#deps;
    for (const line of await restoreSnapshot(file, this.#restoring(signal))) log.info(line);
    log.info("now start this server without --cluster-reset; any other must move its server/db away and join again");
  }

  async #openExternal<Opened extends Store & AsyncDisposable>(open: () => Promise<Opened>): Promise<Opened> {
    if (this.#deps.config.snapshots.autoRestore) {
      throw new OperatorError("--auto-restore is not supported with --datastore-endpoint", {
        fix: "leave it out: proa cannot tell when etcd or PostgreSQL is damaged",
      });
    }
    await using opening = new AsyncDisposableStack();
    const store = opening.use(await open());
    await refusePartlyFilled(store);
    opening.move();
    return store;
  }

  /** An empty cluster would start in its place, and in time prune every snapshot of the real one. */
  #refuseLostDatabase(): void {
    const [database, snapshots] = [join(this.#directory, "db"), this.#deps.config.snapshots.directory];
    const path = join(database, "state.db");
    if (this.#deps.canRejoin || existsSync(path) || !existsSync(join(database, "lock"))) return;
    if (existsSync(snapshots) && readdirSync(snapshots).length > 0)
      throw new DamagedDatabaseError(path, "it is missing");
  }

  async #mend(error: DamagedDatabaseError, signal: AbortSignal): Promise<string> {
    const { config, canRejoin } = this.#deps;
    const { prepareToRejoin, restoreNewest } = await import("./auto-restore.ts");
    const [damage = ""] = error.message.split("\n");
    const restoring = { ...this.#restoring(signal), settings: config.snapshots, nodeName: config.node.name, damage };
    if (canRejoin) return await prepareToRejoin(restoring);
    if (!isRaftMember(join(this.#directory, "db"))) return await restoreNewest(restoring);
    throw new OperatorError(`${damage}; a snapshot would split this server from the others`, {
      fix: 'start it with --server, to take a new copy from them; if there are none, use "proa etcd-snapshot restore"',
      cause: error,
    });
  }

  #restoring(signal: AbortSignal) {
    const { config, datastore, clock, log } = this.#deps;
    return { directory: this.#directory, datastore, token: config.tokens.server, clock, log, signal };
  }
}
