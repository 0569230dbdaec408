import { open, rm } from "node:fs/promises";
import { type Clock, sleep } from "../../clock/clock.ts";
import { temporaryPathIn } from "../../files/durable.ts";
import type { Logger } from "../../log/logger.ts";
import { Connection } from "../sqlite/connection.ts";
import type { StoreFiles } from "../sqlite/directory.ts";
import { readCounter } from "../sqlite/format.ts";
import type { Channel } from "./channel.ts";
import type { MemberId } from "./core/types.ts";
import type { Replica } from "./replica.ts";
import { readCheckpoint } from "./state.ts";

const CHUNK_BYTES = 256 * 1024;
const STALL_MS = 30_000;
// Each try copies the whole database.
const RETRY_MS = 2000;
const INCOMING = "incoming";

type Frame = { chunk: Uint8Array } | { term: number };

export interface SnapshotsParts {
  files: StoreFiles;
  replica: Replica;
  clock: Clock;
  log: Logger;
  dial: (to: MemberId) => Promise<Channel>;
}

/** Streams a copy of the database to a member that the log can no longer bring up to date, and takes such copies. */
export class Snapshots {
  readonly #parts: SnapshotsParts;
  /** One to each peer at most, and one coming in. */
  readonly #transfers = new Map<string, { cancel: AbortController; ended: Promise<unknown> }>();

  constructor(parts: SnapshotsParts) {
    this.#parts = parts;
  }

  /** It never rejects: the leader asks again while the need lasts. */
  async send(to: MemberId): Promise<void> {
    const { replica, clock, log } = this.#parts;
    const { leader, term } = replica.node;
    const member = replica.node.log.membership.members.find(({ id }) => id === to)?.name;
    try {
      const bytes = await this.#transfer(to, (signal) => this.#stream(to, term, signal));
      log.info("sent a snapshot", { member, bytes });
    } catch (error) {
      if (!replica.signal.aborted) log.warn("cannot send a snapshot", { member, error });
      await sleep(clock, RETRY_MS, replica.signal).catch(() => {});
    }
    leader?.snapshotEnded(to);
    replica.wake();
  }

  async receive(channel: Channel): Promise<void> {
    const { files, replica, log } = this.#parts;
    try {
      await this.#transfer(INCOMING, async (signal) => {
        await using cleanup = new AsyncDisposableStack();
        const path = cleanup.adopt(temporaryPathIn(files.directory), (each) => rm(each, { force: true }));
        endOnAbort(channel, signal);
        const term = await saveChunks(channel, path);
        using copy = new Connection({ path, addon: files.addon, readOnly: true });
        const compactedRevision = readCounter(copy, "compacted_revision");
        await replica.install({ path, checkpoint: readCheckpoint(copy), compactedRevision }, term);
      });
    } catch (error) {
      if (!replica.signal.aborted) log.warn("cannot take the leader's snapshot", { error });
      return;
    }
    await channel.deliver("installed");
  }

  /** Resolves once the files of all that were under way are gone. */
  async cancelAll(): Promise<void> {
    const transfers = [...this.#transfers.values()];
    for (const { cancel } of transfers) cancel.abort(new Error("the transfer was cancelled"));
    await Promise.allSettled(transfers.map(({ ended }) => ended));
  }

  async #transfer<Result>(name: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#parts.replica.signal.throwIfAborted();
    const [previous, cancel] = [this.#transfers.get(name), new AbortController()];
    previous?.cancel.abort(new Error("a newer snapshot took its place"));
    const ended = Promise.allSettled([previous?.ended]).then(() => work(cancel.signal));
    this.#transfers.set(name, { cancel, ended });
    try {
      return await ended;
    } finally {
      if (this.#transfers.get(name)?.ended === ended) this.#transfers.delete(name);
    }
  }

  async #stream(to: MemberId, term: number, signal: AbortSignal): Promise<number> {
    const { files, dial } = this.#parts;
    await using cleanup = new AsyncDisposableStack();
    const path = cleanup.adopt(temporaryPathIn(files.directory), (each) => rm(each, { force: true }));
    await files.writer.copyTo(path);
    const file = cleanup.use(await open(path, "r"));
    const channel = cleanup.use(await dial(to));
    endOnAbort(channel, signal);
    channel.socket.setTimeout(STALL_MS);
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let bytes = 0;
    for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer)) {
      await channel.deliver({ chunk: buffer.subarray(0, read.bytesRead) } satisfies Frame);
      bytes += read.bytesRead;
    }
    await channel.deliver({ term } satisfies Frame);
    // Installing takes as long as it takes. If the peer dies, TCP's keep-alive ends the wait.
    channel.socket.setTimeout(0);
    await channel.receive();
    return bytes;
  }
}

/** Returns the term of the leader, which comes last and so marks the file as whole. */
async function saveChunks(channel: Channel, path: string): Promise<number> {
  await using file = await open(path, "ax", 0o600);
  channel.socket.setTimeout(STALL_MS);
  for (;;) {
    const frame = await channel.receive<Frame>();
    if ("chunk" in frame) await file.appendFile(frame.chunk);
    else {
      channel.socket.setTimeout(0);
      return frame.term;
    }
  }
}

function endOnAbort(channel: Channel, signal: AbortSignal): void {
  signal.throwIfAborted();
  signal.addEventListener("abort", () => channel.socket.destroy(signal.reason), { once: true });
}
