import { statSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { syncDirectory, writeFileDurably } from "../../files/durable.ts";
import { isRaftMember } from "../raft/is-member.ts";
import { findAlteredRow } from "./checksums.ts";
import { Connection, hasSqliteCode } from "./connection.ts";
import { APPLICATION_ID, createSchema, FORMAT_VERSION, MEMBER_FORMAT_VERSION, readPosition } from "./format.ts";
import { findLogDamage } from "./log-damage.ts";
import { DamagedDatabaseError, NewerFormatError } from "./refusals.ts";

// In SQLite's file header, these two bytes are 2 in a database that uses a write-ahead log.
const JOURNAL_MODE_BYTES = { start: 18, end: 20, wal: 2 };

// Only a crash in a defragment leaves a larger one.
const MAX_VERIFIED_LOG_BYTES = 128 * 1024 * 1024;

const FAULTS_OF_THE_HOST = ["FULL", "IOERR", "CANTOPEN", "READONLY", "BUSY", "NOMEM"].map((code) => `SQLITE_${code}`);

/** Opens the database for reading, and makes it first if there is none. One that it refuses is left as it was. */
export async function openDatabaseFile(path: string, addon: object | undefined): Promise<Connection> {
  const sizeBytes = sizeOf(path);
  const logBytes = sizeOf(`${path}-wal`);
  // SQLite would take either for a new database, and discard the log.
  if (sizeBytes === 0) throw new DamagedDatabaseError(path, "it is empty");
  if (sizeBytes === undefined && (logBytes !== undefined || isRaftMember(dirname(path))))
    throw new DamagedDatabaseError(path, "it is missing, but its log is there");
  if (sizeBytes === undefined) await create(path, addon);
  if (logBytes !== undefined && logBytes > 0) {
    await verifyLog(path, logBytes);
    // A killed proa can leave a commit in the kernel's cache alone, which must not be shown until it is on disk.
    await syncLog(path);
  }
  const connection = openVerified(path, addon);
  if (connection.row<[string]>("PRAGMA journal_mode")?.[0] === "wal") return connection;
  // A copy made by "VACUUM INTO" has lost that setting.
  connection[Symbol.dispose]();
  switchToLog(path, addon);
  return openVerified(path, addon);
}

/** The file appears whole or not at all, so an empty or partial one is always damage. */
async function create(path: string, addon: object | undefined): Promise<void> {
  using connection = new Connection({ path: ":memory:", addon });
  createSchema(connection);
  const { wal, start, end } = JOURNAL_MODE_BYTES;
  await writeFileDurably(path, connection.serialize().fill(wal, start, end), { mode: 0o600 });
}

/** Puts every commit so far on disk, whichever connection made it. */
export async function syncLog(path: string): Promise<void> {
  await using log = await open(`${path}-wal`, "r");
  await Promise.all([log.sync(), syncDirectory(dirname(path))]);
}

/**
 * This holds only while a lone store syncs each commit before it writes the next: otherwise a power cut looks like damage.
 * A member's commits are not synced one by one, and its Raft log has those that SQLite drops.
 */
async function verifyLog(path: string, logBytes: number): Promise<void> {
  if (isRaftMember(dirname(path)) || logBytes > MAX_VERIFIED_LOG_BYTES) return;
  const offset = findLogDamage(await readFile(`${path}-wal`));
  if (offset !== undefined) throw new DamagedDatabaseError(path, `its log is broken at byte ${offset}, before its end`);
}

function switchToLog(path: string, addon: object | undefined): void {
  using connection = new Connection({ path, addon });
  connection.execute("PRAGMA journal_mode = WAL");
}

function openVerified(path: string, addon: object | undefined): Connection {
  let connection: Connection | undefined;
  try {
    connection = new Connection({ path, addon, readOnly: true });
    verify(connection, path);
    return connection;
  } catch (error) {
    connection?.[Symbol.dispose]();
    const isOtherFault = hasSqliteCode(error, ...FAULTS_OF_THE_HOST) || error instanceof OperatorError;
    throw isOtherFault ? error : new DamagedDatabaseError(path, messageOf(error));
  }
}

function verify(connection: Connection, path: string): void {
  if (connection.number("PRAGMA application_id") !== APPLICATION_ID) {
    throw new OperatorError(`${path} is another program's database, not proa's`, {
      fix: "choose another place with --data-dir; the file has not been changed",
    });
  }
  const format = connection.number("PRAGMA user_version") ?? 0;
  if (format > MEMBER_FORMAT_VERSION) throw new NewerFormatError(path, format, MEMBER_FORMAT_VERSION);
  if (format < FORMAT_VERSION) throw new DamagedDatabaseError(path, "it has no format version");
  const [verdict = "no verdict"] = connection.row<[string]>("PRAGMA quick_check(1)") ?? [];
  if (verdict !== "ok") throw new DamagedDatabaseError(path, verdict.replace(/^\*\*\*.*\n/, "").replaceAll("\n", "; "));
  const altered = findAlteredRow(connection);
  if (altered !== undefined) throw new DamagedDatabaseError(path, `${altered} is not as it was written`);
  connection.execute("SELECT 1 FROM leases, lease_keys LIMIT 0");
  if ((connection.number("SELECT max(revision) FROM history") ?? 0) > readPosition(connection).revision) {
    throw new DamagedDatabaseError(path, "its history runs ahead of its revision");
  }
}

function sizeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.size;
}
