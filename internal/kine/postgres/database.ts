import pg from "pg";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { StoreError } from "../store.ts";

/** Runs one statement, or several without parameters. Gives the rows of the last, with each bigint as text. */
export type Query = <Row = never>(sql: string, ...parameters: unknown[]) => Promise<Row[]>;

const MAX_CONNECTIONS = 6;
const ANSWER_TIMEOUT_MS = 60_000;
// Every writer waits for the one that holds the state's row, so a server that hangs or is cut off must lose it.
const STALLED_WRITER_MS = 10_000;

// Whatever the default, a commit must be on disk when it is acknowledged. Every query has an index to walk, which
// the planner would overlook while the statistics trail a quick growth. And a standby's answers may be stale.
const SET_UP = `
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
  SET default_transaction_isolation = 'read committed';
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
  SELECT pg_is_in_recovery() AS "isStandby"`;

/** A few connections, made as they are needed. Failures are `StoreError`s, with the driver's as their cause. */
export class Database implements AsyncDisposable {
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;

  constructor(config: pg.ClientConfig) {
    this.#config = {
      ...config,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      query_timeout: ANSWER_TIMEOUT_MS,
    };
    this.#pool = new pg.Pool({ ...this.#config, max: MAX_CONNECTIONS, min: 1, onConnect: setUp });
    // The pool drops an idle connection that fails, and the next call makes another.
    this.#pool.on("error", ignore);
  }

  /** Only for a statement that is harmless to run twice. */
  readonly query: Query = (sql, ...parameters) => this.#withConnection((query) => query(sql, ...parameters));

  /** Every statement of the work sees the same state. */
  read<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.#withConnection(async (query) => {
      await query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      const result = await work(query);
      await query("COMMIT");
      return result;
    });
  }

  /** The work may be run again, but never once its commit has been sent. */
  write<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    let mayHaveCommitted = false;
    return this.#withConnection(
      async (query) => {
        await query(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = ${STALLED_WRITER_MS}`);
        const result = await work(query);
        mayHaveCommitted = true;
        await query("COMMIT");
        return result;
      },
      () => !mayHaveCommitted,
    );
  }

  /** Calls back once it listens, and at each notification. Ends when the signal aborts, and rejects on a loss. */
  async listen(channel: string, onNews: (payload: string) => void, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const client = new pg.Client(this.#config);
    const ended = Promise.withResolvers<void>();
    const stop = (): void => ended.resolve();
    client.on("error", ended.reject).on("notification", ({ payload = "" }) => onNews(payload));
    signal.addEventListener("abort", stop);
    try {
      client
        .connect()
        .then(() => client.query(`LISTEN ${pg.escapeIdentifier(channel)}`))
        .then(() => onNews(""), ended.reject);
      await ended.promise;
    } catch (error) {
      throw toStoreError(error);
    } finally {
      signal.removeEventListener("abort", stop);
      client.end().catch(ignore);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool.end();
  }

  async #withConnection<Result>(work: (query: Query) => Promise<Result>, mayRepeat = () => true): Promise<Result> {
    // After a restart of PostgreSQL, any of the pool's connections may turn out to be dead.
    for (let spare = MAX_CONNECTIONS; ; spare--) {
      const client = await this.#pool.connect().catch((error: unknown) => Promise.reject(toStoreError(error)));
      try {
        const result = await work(queryOn(client));
        client.release();
        return result;
      } catch (error) {
        // Closing it rolls back, and waits for no peer that is gone.
        client.release(true);
        if (spare === 0 || !isLostConnection(error) || !mayRepeat()) throw toStoreError(error);
      }
    }
  }
}

async function setUp(client: pg.ClientBase): Promise<void> {
  // The statement that is under way fails too, and reports it.
  client.on("error", ignore);
  const [answer] = await queryOn(client)<{ isStandby: boolean }>(SET_UP);
  if (answer?.isStandby) throw Object.assign(new Error("the server is a standby"), { code: "STANDBY" });
}

function queryOn(client: pg.ClientBase): Query {
  return async (sql, ...parameters) => [await client.query(sql, parameters)].flat().at(-1)?.rows ?? [];
}

function isLostConnection(error: unknown): boolean {
  // Shut down, crashed, or ended for being idle.
  const codes = ["57P01", "57P02", "57P05", "25P03", "ECONNRESET", "EPIPE"];
  return hasCode(error, ...codes) || /^Connection terminated|not queryable$/.test(messageOf(error));
}

function toStoreError(cause: unknown): Error {
  if (cause instanceof StoreError) return cause;
  if (hasCode(cause, "53100"))
    return new StoreError("NoSpace", "PostgreSQL's disk is full: free some space", { cause });
  const reason = cause instanceof AggregateError ? cause.errors.map(messageOf).join("; ") : messageOf(cause);
  return new StoreError("Unavailable", `PostgreSQL failed: ${reason}`, { cause });
}

function ignore(): void {}
