import type { Clock } from "../../clock/clock.ts";
import { abortable, retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { rangeContains } from "../keys.ts";
import { RECONNECT_BACKOFF } from "../remote/errors.ts";
import type { WatchBatch, WatchRequest } from "../store.ts";
import { compactedError } from "../validate.ts";
import type { Database } from "./database.ts";
import { type Position, readPosition } from "./format.ts";
import type { Head } from "./head.ts";
import { type Page, readPage } from "./history.ts";

interface Parts {
  database: Database;
  head: Head;
  clock: Clock;
  log: Logger;
  /** Aborts when the store closes or breaks. */
  closing: AbortSignal;
}

/** Reads watches from history. Those that keep up all want the same page, and share one query for it. */
export class Watches {
  readonly #parts: Parts;
  readonly #reading = new Map<string, Promise<Page>>();
  #newest: Page | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async *follow(request: WatchRequest, started: Promise<Position>, signal: AbortSignal): AsyncGenerator<WatchBatch> {
    const { head, closing } = this.#parts;
    const { previous = false, progress = false, fromRevision: asked = 0 } = request;
    try {
      // One that names its revision loses nothing by waiting for the database.
      const start = await abortable(asked > 0 ? started.catch(() => head.position) : started, signal);
      let fromRevision = asked > 0 ? asked : start.revision + 1;
      if (fromRevision < start.compactedRevision) throw compactedError(fromRevision, start.compactedRevision);
      while (!signal.aborted) {
        closing.throwIfAborted();
        if (fromRevision > head.position.revision) {
          await head.nextMove(signal);
          continue;
        }
        const page = await abortable(this.#pageWith(fromRevision, previous), signal);
        const oldest = Math.max(start.compactedRevision, page.purgedRevision);
        if (fromRevision < oldest) {
          throw compactedError(fromRevision, Math.max(oldest, head.position.compactedRevision));
        }
        const events = page.events
          .filter(({ entry }) => entry.modRevision >= fromRevision && rangeContains(request, entry.key))
          .map((event) =>
            previous && event.entry.modRevision > oldest ? event : { kind: event.kind, entry: event.entry },
          );
        fromRevision = page.toRevision + 1;
        if (events.length > 0 || progress) yield { revision: page.toRevision, events };
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  async #pageWith(revision: number, withPrevious: boolean): Promise<Page> {
    const newest = this.#newest;
    if (newest && newest.fromRevision <= revision && revision <= newest.toRevision) {
      if (newest.hasPrevious || !withPrevious) return newest;
    }
    const name = `${revision} ${withPrevious}`;
    const reading =
      this.#reading.get(name) ?? this.#read(revision, withPrevious).finally(() => this.#reading.delete(name));
    this.#reading.set(name, reading);
    return reading;
  }

  async #read(revision: number, withPrevious: boolean): Promise<Page> {
    const { database, head, clock, log, closing } = this.#parts;
    const attempt = async (): Promise<Page> => {
      const page = await readPage(database.query, revision, withPrevious);
      if (page.toRevision >= revision) return page;
      await head.checked(() => readPosition(database.query));
      throw new Error(`revision ${revision} is missing`);
    };
    const failure = "cannot read the datastore's changes";
    const page = await retry(attempt, { failure, clock, log, signal: closing, backoff: RECONNECT_BACKOFF });
    if (page.toRevision >= (this.#newest?.toRevision ?? 0)) this.#newest = page;
    return page;
  }
}
