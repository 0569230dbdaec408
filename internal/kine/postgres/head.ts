import { wentBackError } from "../remote/errors.ts";
import type { Query } from "./database.ts";
import type { Position } from "./format.ts";

/** The furthest position that this server knows to be committed. */
export class Head {
  /** Where servers tell each other of their commits. */
  readonly channel: string;
  readonly #onBroken: (error: Error) => void;
  readonly #waiters = new Set<() => void>();
  #position: Position;

  constructor(clusterId: bigint, position: Position, onBroken: (error: Error) => void) {
    this.channel = `proa_${clusterId}`;
    this.#position = position;
    this.#onBroken = onBroken;
  }

  get position(): Position {
    return this.#position;
  }

  /** Answers arrive in any order, so nothing here moves back. */
  advance(seen: Position): void {
    const known = this.#position;
    this.#position = {
      revision: Math.max(known.revision, seen.revision),
      compactedRevision: Math.max(known.compactedRevision, seen.compactedRevision),
      purgedRevision: Math.max(known.purgedRevision, seen.purgedRevision),
      leaseStamp: Math.max(known.leaseStamp, seen.leaseStamp),
    };
    if (textOf(known) !== textOf(this.#position)) this.wake();
  }

  /** Takes in a position that is read from now on, which can be no older than any known. */
  async checked(read: () => Promise<Position>): Promise<Position> {
    const { revision } = this.#position;
    const position = await read();
    if (position.revision < revision) {
      const error = wentBackError(revision, position.revision);
      this.#onBroken(error);
      throw error;
    }
    this.advance(position);
    return position;
  }

  /** Saves a writer's position. The notification goes out with the commit. */
  async publish(query: Query, before: Position, after: Position): Promise<void> {
    if (textOf(before) === textOf(after)) return;
    await query(
      "UPDATE proa_state SET revision = $1, compacted_revision = $2, lease_stamp = $3 RETURNING pg_notify($4, $5)",
      ...[after.revision, after.compactedRevision, after.leaseStamp, this.channel, textOf(after)],
    );
  }

  isNews(notification: string): boolean {
    return notification !== textOf(this.#position);
  }

  /** Resolves when the position moves, at `wake`, or when the signal aborts. */
  nextMove(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiters.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiters.add(wake);
      signal.addEventListener("abort", wake);
    });
  }

  wake(): void {
    for (const wake of this.#waiters) wake();
  }
}

function textOf({ revision, compactedRevision, leaseStamp }: Position): string {
  return `${revision} ${compactedRevision} ${leaseStamp}`;
}
