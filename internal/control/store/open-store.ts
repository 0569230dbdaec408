import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Backend } from "../../kine/backend.ts";
import { refusePartlyFilled } from "../../kine/migrate/unfinished.ts";
import { isRaftMember } from "../../kine/raft/is-member.ts";
import type { PeerTls, RaftBackend, Start } from "../../kine/raft/open.ts";
import { openSqliteStore } from "../../kine/sqlite/open.ts";
import type { Logger } from "../../log/logger.ts";
import { parseIp } from "../../net/ip.ts";
import { Backups } from "../backup/backups.ts";
import { CertificateKeeper } from "../cluster/certificate-keeper.ts";
import type { Certificates } from "../cluster/certificates.ts";
import { TokenFiles } from "../cluster/join/token-files.ts";
import { noteDatabase, refuseLostDatabase } from "./lost-database.ts";

export interface StoreDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
}

/** A server's store, with the keys that belong to it. */
export interface OpenStore extends Opened, AsyncDisposable {
  backups: Backups;
}

interface Opened {
  backend: Backend;
  /** The same, if it is replicated. */
  raft: RaftBackend | undefined;
  keeper: CertificateKeeper;
}

type Deps = StoreDeps & { directory: string; resources: AsyncDisposableStack };

export function serverDirectory({ dataDirectory }: ServerConfig): string {
  return join(dataDirectory, "server");
}

/** Whether other servers can be using the same store. */
export function mayHaveRivals(config: ServerConfig): boolean {
  const { datastore, begins, joins } = config.store;
  return Boolean(datastore ?? joins ?? begins) || isRaftMember(join(serverDirectory(config), "db"));
}

export async function openStore(given: StoreDeps, signal: AbortSignal): Promise<OpenStore> {
  const { config } = given;
  await using resources = new AsyncDisposableStack();
  const deps = { ...given, directory: serverDirectory(config), resources };
  const backups = backupsOf(given);
  const opened = Promise.withResolvers<Opened>();
  await backups.openStore(async () => {
    const open = config.store.datastore ? openDatastore : mayHaveRivals(config) ? openMember : openSingle;
    if (!config.store.datastore && !config.store.joins) refuseLostDatabase(deps.directory);
    opened.resolve(await open(deps, signal));
    return (await opened.promise).backend;
  }, signal);
  if (!config.store.datastore) {
    const noting = noteDatabase(deps.directory, given.log);
    resources.defer(() => noting);
  }
  const owned = resources.move();
  return { ...(await opened.promise), backups, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/** For `--cluster-reset`, after which the server exits. */
export async function resetCluster(given: StoreDeps, signal: AbortSignal): Promise<void> {
  const { config, log } = given;
  const { restorePath } = config.snapshots;
  if (restorePath !== undefined) return await backupsOf(given).restore(restorePath, signal);
  const directory = serverDirectory(config);
  if (config.store.datastore !== undefined || !isRaftMember(join(directory, "db"))) {
    throw new OperatorError(`--cluster-reset has nothing to do: ${directory} is no member of a replicated store`, {
      fix: "leave it out; or, to restore a snapshot, give --cluster-reset-restore-path too",
    });
  }
  await using resources = new AsyncDisposableStack();
  await openMember({ ...given, directory, resources }, signal, { kind: "reset" });
  log.info(
    "this is now the only server: start it without --cluster-reset; others must remove their server/db and join again",
  );
}

function backupsOf(deps: StoreDeps): Backups {
  const { datastore, joins } = deps.config.store;
  return new Backups({ ...deps, datastore, canRejoin: joins !== undefined });
}

async function openSingle(deps: Deps, signal: AbortSignal): Promise<Opened> {
  const { config, directory, resources, clock, log } = deps;
  const member = { name: config.node.name, clientUrls: [] };
  const options = { directory: join(directory, "db"), quotaBytes: config.store.quotaBytes, member, clock };
  const habits = { keepsReserve: true, holdsHeartbeats: !config.store.hasDurableHeartbeats };
  const backend = resources.use(await openSqliteStore({ ...options, ...habits, log: log.named("store") }, signal));
  return { backend, raft: undefined, keeper: await openKeeper(deps) };
}

async function openMember(deps: Deps, signal: AbortSignal, given?: Start): Promise<Opened> {
  const { config, directory, resources, clock, log } = deps;
  const { joins, begins, peers, quotaBytes } = config.store;
  const { lockServer } = await import("../../kine/migrate/sqlite-files.ts");
  let start: Start | undefined = given ?? (begins ? { kind: "init" } : undefined);
  let keeper: CertificateKeeper;
  {
    // The store takes this lock itself, but needs the keys first.
    using _lock = await lockServer(directory);
    if (joins !== undefined && !isRaftMember(join(directory, "db"))) {
      const { enrolServer } = await import("../servers/enrol.ts");
      start = { kind: "join", peerUrls: await enrolServer(deps, joins, signal) };
    } else if (joins !== undefined) start ??= likelyPeerAt(joins, peers.url);
    keeper = await openKeeper(deps);
  }
  const { openRaftStore } = await import("../../kine/raft/open.ts");
  const member = { name: config.node.name, peerUrl: peers.url, listenAddress: peers.listenAddress, start, quotaBytes };
  const options = { ...member, directory: join(directory, "db"), tls: peerTlsOf(keeper.certificates), clock };
  const raft = resources.use(await openRaftStore({ ...options, keepsReserve: true, log: log.named("store") }, signal));
  keeper.subscribe(() => raft.replaceTls(peerTlsOf(keeper.certificates)));
  return { backend: raft, raft, keeper };
}

async function openDatastore(deps: Deps, signal: AbortSignal): Promise<Opened> {
  const { config, directory, resources, clock, log } = deps;
  const { lockServer } = await import("../../kine/migrate/sqlite-files.ts");
  const { openExternalBackend } = await import("../../kine/external.ts");
  const { fetchKeys, publishKeys } = await import("../servers/datastore-keys.ts");
  resources.use(await lockServer(directory));
  const options = { endpoint: "", ...config.store.datastore, clock, log: log.named("store") };
  const backend = resources.use(await openExternalBackend(options, signal));
  if (existsSync(join(directory, "db/state.db")) && (await backend.currentRevision()) === 1) {
    throw new OperatorError(`the datastore is empty, and this server's cluster is in ${join(directory, "db")}`, {
      fix: 'copy it there with "proa migrate"; or move that folder aside to start an empty cluster',
    });
  }
  // Before the keys, or this server would put its own among another cluster's data.
  await refusePartlyFilled(backend);
  await fetchKeys(deps, backend, signal);
  const keeper = await openKeeper(deps);
  await new TokenFiles(directory, keeper.certificates.serverCa.certificate).ensure(config.tokens);
  await publishKeys(deps, backend);
  return { backend, raft: undefined, keeper };
}

/** When every server has a new address, `--server` is all that leads one to another. Peers are certified by address. */
function likelyPeerAt(server: string, ownPeerUrl: string): Start | undefined {
  const { hostname } = new URL(server);
  if (parseIp(hostname.replace(/^\[|\]$/g, "")) === undefined) return undefined;
  return { kind: "join", peerUrls: [`https://${hostname}${ownPeerUrl.slice(ownPeerUrl.lastIndexOf(":"))}`] };
}

function openKeeper({ config, directory, clock, log }: Deps): Promise<CertificateKeeper> {
  return CertificateKeeper.open({ config, tlsDirectory: join(directory, "tls"), clock, log });
}

function peerTlsOf({ etcdPeerCa, etcdPeer }: Certificates): PeerTls {
  return { ca: etcdPeerCa.certificate, serving: etcdPeer, client: etcdPeer };
}
