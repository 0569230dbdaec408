import { once } from "node:events";
import { existsSync, fstatSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { systemClock as clock } from "../../../internal/clock/clock.ts";
import { prefixRange } from "../../../internal/kine/keys.ts";
import { raftLogPath } from "../../../internal/kine/raft/is-member.ts";
import { openRaftStore } from "../../../internal/kine/raft/open.ts";
import type { Compare, KeyValue } from "../../../internal/kine/store.ts";
import { createLogger } from "../../../internal/log/logger.ts";

// A member of a Raft store on a test host, with a small JSON interface on loopback. Its disk can be made slow, and a
// start drops some of what the log had not synced, as a real power cut would.

const DIRECTORY = "/var/lib/member";
const SYNCED = "/var/lib/member-synced";
// Large enough that a member which is away for a few seconds needs a snapshot.
const VALUE_BYTES = 8000;

interface Request {
  key: string;
  value: string;
  expected?: number;
  revision: number;
  delayMs: number;
}

const { port, ...options } = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8"));
let syncDelayMs = 0;
dropUnsynced();
await watchSyncs();

const log = createLogger({ clock, write: (line) => process.stderr.write(line) });
const never = new AbortController().signal;
const store = await openRaftStore({ ...options, directory: DIRECTORY, clock, log }, never);

createServer(async (request, response) => {
  try {
    const result = await serve(request.url, (await json(request)) as Request, response);
    response.end(JSON.stringify(result ?? null));
  } catch (error) {
    if (response.headersSent) response.end(`${JSON.stringify({ error: String(error) })}\n`);
    else response.writeHead(503).end(String(error));
  }
}).listen(port, "127.0.0.1");
await store.run(never);

async function serve(path: string | undefined, request: Request, response: ServerResponse): Promise<unknown> {
  const { key, value, expected, revision } = request;
  if (path === "/watch") return stream(revision, response);
  if (path === "/compact") return store.compact(revision);
  if (path === "/hash") return store.maintenance.hash(revision);
  if (path === "/status") return { isLeader: store.isLeader, term: (await store.maintenance.status()).term };
  if (path === "/slow") {
    syncDelayMs = request.delayMs;
    return undefined;
  }
  if (path === "/get") {
    const { revision, entries } = await store.range({ key });
    return { revision, value: entries.map(valueIn)[0], changedAt: entries[0]?.modRevision ?? 0 };
  }
  const compare: Compare[] =
    expected === undefined ? [] : [{ key, target: "modRevision", operator: "=", operand: expected }];
  const padded = Buffer.from(value.padEnd(VALUE_BYTES));
  const result = await store.transact({ compare, success: [{ kind: "put", key, value: padded }] });
  return { revision: result.revision, succeeded: result.succeeded };
}

async function stream(fromRevision: number, response: ServerResponse): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort()).flushHeaders();
  for await (const { events } of store.watch({ ...prefixRange(""), fromRevision }, gone.signal)) {
    const changes = events.map(({ entry }) => ({ revision: entry.modRevision, key: entry.key, value: valueIn(entry) }));
    if (!response.write(`${JSON.stringify({ changes })}\n`)) await once(response, "drain", gone);
  }
}

function valueIn({ value }: KeyValue): string {
  return Buffer.from(value).toString().trimEnd();
}

/** The log's appends are all that use `datasync`. */
async function watchSyncs(): Promise<void> {
  await using sample = await open(process.execPath);
  const handles: FileHandle = Object.getPrototypeOf(sample);
  const { sync, datasync, appendFile } = handles;
  handles.sync = async function () {
    if (syncDelayMs > 0) await setTimeout(syncDelayMs);
    return sync.call(this);
  };
  handles.appendFile = function (...args) {
    const { ino, size } = fstatSync(this.fd);
    if (ino === statSync(raftLogPath(DIRECTORY)).ino) writeFileSync(SYNCED, String(size).padEnd(20), { flag: "r+" });
    return appendFile.apply(this, args);
  };
  handles.datasync = async function () {
    if (syncDelayMs > 0) await setTimeout(syncDelayMs);
    await datasync.call(this);
    writeFileSync(SYNCED, " ".repeat(20), { flag: "r+" });
  };
}

/** While an append is not synced, SYNCED holds the size that the log had before it. */
function dropUnsynced(): void {
  const synced = existsSync(SYNCED) ? Number(readFileSync(SYNCED, "utf8")) : 0;
  if (synced > 0) {
    const unsynced = statSync(raftLogPath(DIRECTORY)).size - synced;
    truncateSync(raftLogPath(DIRECTORY), synced + Math.floor(Math.random() * unsynced));
    console.error(`tore an append of ${unsynced} bytes`);
  }
  writeFileSync(SYNCED, "");
}
