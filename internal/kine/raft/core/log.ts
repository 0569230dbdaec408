import assert from "node:assert";
import type { Checkpoint, Entry, Membership, Point } from "./types.ts";

// About what an entry costs in memory beside its command.
const ENTRY_OVERHEAD_BYTES = 256;

export function sizeOf({ command }: { command?: Uint8Array }): number {
  return ENTRY_OVERHEAD_BYTES + (command?.length ?? 0);
}

/** The entries in memory, which follow `base`. All up to `base` are committed and applied. */
export class RaftLog {
  commit: number;
  #base: Point;
  #entries: Entry[] = [];
  /** Running totals of size: one for the base, and one for each entry. */
  #offsets = [0];
  /** The last is in force, and the first can no longer be undone. */
  #memberships: { index: number; membership: Membership }[];

  constructor(applied: Checkpoint, base: Point = applied, entries: Entry[] = []) {
    this.commit = applied.index;
    this.#base = { index: base.index, term: base.term };
    this.#memberships = [applied];
    for (const entry of entries) this.append(entry);
  }

  get base(): Point {
    return this.#base;
  }

  get lastIndex(): number {
    return this.#base.index + this.#entries.length;
  }

  get membership(): Membership {
    return this.#newestMembership.membership;
  }

  get isMembershipCommitted(): boolean {
    return this.#newestMembership.index <= this.commit;
  }

  termAt(index: number): number | undefined {
    return index === this.#base.index ? this.#base.term : this.#entries[index - this.#base.index - 1]?.term;
  }

  pointAt(index: number): Point {
    const term = this.termAt(index);
    assert(term !== undefined, "the log lacks an entry that it must have");
    return { index, term };
  }

  /** The highest index at which a log that has this point can equal ours. It is below the base if none here can. */
  lastPossibleMatch(point: Point): number {
    let index = Math.min(point.index, this.lastIndex);
    while ((this.termAt(index) ?? 0) > point.term) index--;
    return index;
  }

  /** The entries after one index and up to another: as many as fit, and at least one. */
  between(after: number, through: number, limitBytes = Number.POSITIVE_INFINITY): Entry[] {
    assert(after >= this.#base.index, "those entries have been dropped");
    let end = Math.min(after + 1, through);
    while (end < through && this.bytesBetween(after, end + 1) <= limitBytes) end++;
    return this.#entries.slice(after - this.#base.index, end - this.#base.index);
  }

  bytesBetween(after: number, through: number): number {
    return this.#offsetOf(through) - this.#offsetOf(after);
  }

  /** The lowest index after which no more than so many bytes lead up to `through`. */
  startOfTail(through: number, limitBytes: number): number {
    let index = through;
    while (index > this.#base.index && this.bytesBetween(index - 1, through) <= limitBytes) index--;
    return index;
  }

  append(entry: Entry): void {
    assert(entry.index === this.lastIndex + 1, "the log must have no gap");
    this.#offsets.push(this.#offsetOf(this.lastIndex) + sizeOf(entry));
    this.#entries.push(entry);
    const { index, membership } = entry;
    if (membership !== undefined && index > this.#newestMembership.index) this.#memberships.push({ index, membership });
  }

  truncateAfter(index: number): void {
    assert(index >= this.commit, "a committed entry must never be replaced");
    this.#entries.length = index - this.#base.index;
    this.#offsets.length = this.#entries.length + 1;
    this.#memberships = this.#memberships.filter((each) => each.index <= index);
  }

  dropThrough(index: number): void {
    const count = index - this.#base.index;
    if (count <= 0) return;
    this.#base = this.pointAt(index);
    this.#entries = this.#entries.slice(count);
    this.#offsets = this.#offsets.slice(count);
    const settled = this.#memberships.findLastIndex((each) => each.index <= index);
    this.#memberships = this.#memberships.slice(Math.max(0, settled));
  }

  restartAt(checkpoint: Checkpoint): void {
    this.commit = checkpoint.index;
    this.#base = { index: checkpoint.index, term: checkpoint.term };
    this.#entries = [];
    this.#offsets = [0];
    this.#memberships = [checkpoint];
  }

  get #newestMembership(): { index: number; membership: Membership } {
    const newest = this.#memberships.at(-1);
    assert(newest !== undefined);
    return newest;
  }

  #offsetOf(index: number): number {
    return this.#offsets[Math.max(0, Math.min(index, this.lastIndex) - this.#base.index)] ?? 0;
  }
}
