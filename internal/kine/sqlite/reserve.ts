import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import { isStoreError } from "../store.ts";
import { diskFullError, toStoreError } from "./failure.ts";
import type { Command } from "./state-machine.ts";

const PIECE_BYTES = 1024 * 1024;
const PIECES = 16;
/** A first start has better uses for the disk, and a throwaway cluster is gone by then. */
export const FIRST_FILL_DELAY_MS = 20_000;

/** What a write does to the store's contents. Ending a pod, and keeping a node alive, take changes. */
export type Need = "add" | "change" | "free";

/** How many pieces each must leave for those after it. */
const LEAVES: Record<Need, number> = { add: PIECES, change: PIECES / 2, free: 0 };

export function needOf(command: Command): Need {
  if (command.kind === "grant") return "change";
  if (command.kind !== "transact") return "free";
  const { compare = [], success = [], failure = [] } = command.transaction;
  if ([...success, ...failure].every(({ kind }) => kind === "delete" || kind === "range")) return "free";
  return compare.some(({ target, operand }) => target !== "lease" && operand === 0) ? "add" : "change";
}

/**
 * Room that is set aside in files, since getting out of a full disk takes writes too. It is given up a file at a time:
 * each frees an inode as well, and whatever filled the disk can take no more than that one.
 */
export class DiskReserve implements AsyncDisposable {
  readonly #directory: string;
  readonly #log: Logger;
  readonly #turns = new Turns();
  readonly #cancelFirstFill: () => void = () => {};
  #pieces = 0;
  #spendings = 0;
  #isShort = false;
  #isClosed = false;

  /** It fills in the background. */
  constructor(storeDirectory: string, { clock, log }: { clock: Clock; log: Logger }) {
    this.#directory = join(storeDirectory, "reserve");
    this.#log = log;
    if (existsSync(this.#directory)) void this.#refill();
    else this.#cancelFirstFill = clock.after(FIRST_FILL_DELAY_MS, () => void this.#refill());
  }

  get isShort(): boolean {
    return this.#isShort;
  }

  bytesFor(need: Need): number {
    return Math.max(0, this.#pieces - LEAVES[need]) * PIECE_BYTES;
  }

  /** Takes back what room it can, and refuses a write whose share is used up. */
  async admit(need: Need): Promise<void> {
    if (need === "free") return;
    await this.#refill();
    if (this.#isShort && this.#pieces < LEAVES[need]) throw diskFullError();
  }

  /** Runs a write that has no effect when it fails for lack of room, and again after each piece given up for it. */
  async cover<Result>(need: Need, write: () => Promise<Result>): Promise<Result> {
    if (this.#isShort) await this.admit(need);
    for (;;) {
      const seen = this.#spendings;
      try {
        return await write();
      } catch (error) {
        if (!isStoreError(error, "NoSpace") || !(await this.#spend(need, seen))) throw error;
      }
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    this.#cancelFirstFill();
    await this.#turns.take(async () => {});
  }

  /** Writes that failed together share one piece. */
  #spend(need: Need, seen: number): Promise<boolean> {
    return this.#turns.take(async () => {
      if (this.#spendings !== seen) return true;
      if (this.#isClosed || this.bytesFor(need) === 0) return false;
      this.#spendings++;
      await this.#remove(--this.#pieces);
      this.#setShort(true);
      return true;
    });
  }

  #refill(): Promise<void> {
    return this.#turns.take(async () => {
      try {
        await mkdir(this.#directory, { recursive: true, mode: 0o700 });
        // Zeros would take no room on a file system that compresses.
        for (let content: Buffer | undefined; this.#pieces < PIECES && !this.#isClosed; this.#pieces++) {
          const path = this.#pathOf(this.#pieces);
          if ((await stat(path).catch(() => undefined))?.size === PIECE_BYTES) continue;
          content ??= randomBytes(PIECE_BYTES);
          await writeFile(path, content, { mode: 0o600 });
        }
        this.#setShort(false);
      } catch (error) {
        await this.#remove(this.#pieces);
        const isFull = toStoreError(error).code === "NoSpace";
        if (!isFull) this.#log.warn("cannot set room aside for a full disk", { error });
        this.#setShort(isFull);
      }
    });
  }

  #setShort(isShort: boolean): void {
    if (isShort === this.#isShort || this.#isClosed) return;
    this.#isShort = isShort;
    if (isShort) this.#log.error("the disk is full: the store lives on its reserve, and takes no new objects");
    else this.#log.info("the store's disk has room again");
  }

  #remove(piece: number): Promise<void> {
    return rm(this.#pathOf(piece), { force: true }).catch(() => {});
  }

  #pathOf(piece: number): string {
    return join(this.#directory, String(piece));
  }
}

/** A store that has no reserve just writes. */
export function covered<Result>(reserve: DiskReserve | undefined, need: Need, write: () => Promise<Result>) {
  return reserve === undefined ? write() : reserve.cover(need, write);
}
