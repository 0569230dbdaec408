import Database from "better-sqlite3";

export type Parameter = number | bigint | string | Uint8Array;

export interface ConnectionOptions {
  /** Of a file that exists, or ":memory:". */
  path: string;
  readOnly?: boolean;
  /** SQLite's addon, where it is not to be found in node_modules. */
  addon?: object | undefined;
  /** How long to wait for another connection's lock. */
  busyTimeoutMs?: number;
}

// The kernel caches the file anyway, and can give that memory back.
const PAGE_CACHE_KIB = 512;
const COPY_STEP_PAGES = 4096;

/** One SQLite connection, which prepares each statement on first use. Rows are arrays, and integers are bigints. */
export class Connection implements Disposable {
  readonly path: string;
  readonly #addon: object | undefined;
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement<Parameter[]>>();

  constructor({ path, readOnly = false, addon, busyTimeoutMs = 5000 }: ConnectionOptions) {
    this.path = path;
    this.#addon = addon;
    // The library takes a loaded addon as well as a path, which its types do not say.
    const nativeBinding = addon as string | undefined;
    const options = { readonly: readOnly, fileMustExist: true, timeout: busyTimeoutMs, nativeBinding };
    this.#database = new Database(path, options).defaultSafeIntegers();
    try {
      this.execute(`PRAGMA cache_size = -${PAGE_CACHE_KIB}; PRAGMA temp_store = MEMORY`);
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  get isInMemory(): boolean {
    return this.#database.memory;
  }

  /** Runs a script of statements once. */
  execute(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#prepare(sql).run(...parameters).changes;
  }

  row<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  rows<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  /** Holds a read lock until the loop over it ends, so that loop must not wait for anything. */
  iterate<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Iterable<Row> {
    return this.#prepare(sql).iterate(...parameters) as Iterable<Row>;
  }

  number(sql: string, ...parameters: Parameter[]): number | undefined {
    const row = this.row<[bigint]>(sql, ...parameters);
    return row === undefined ? undefined : Number(row[0]);
  }

  /** Does all of the work or none. Within another such call, a failure undoes the inner work alone. */
  atomically<Result>(work: () => Result): Result {
    const nested = this.#database.inTransaction;
    // A transaction that has already read cannot wait for the write lock, so a writer takes it first.
    const begin = this.#database.readonly ? "BEGIN" : "BEGIN IMMEDIATE";
    this.run(nested ? "SAVEPOINT work" : begin);
    try {
      const result = work();
      this.run(nested ? "RELEASE work" : "COMMIT");
      return result;
    } catch (error) {
      // After some faults, such as a full disk, SQLite has already rolled everything back.
      if (this.#database.inTransaction) this.execute(nested ? "ROLLBACK TO work; RELEASE work" : "ROLLBACK");
      throw error;
    }
  }

  /** Takes the whole content of another database file, in one commit that is not yet synced. Readers go on. */
  async replaceWith(sourcePath: string): Promise<void> {
    using source = new Connection({ path: sourcePath, addon: this.#addon, readOnly: true });
    await source.#database.backup(this.path, { progress: () => COPY_STEP_PAGES });
  }

  serialize(): Buffer {
    return this.#database.serialize();
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #prepare(sql: string): Database.Statement<Parameter[]> {
    let statement = this.#statements.get(sql);
    if (statement === undefined) {
      statement = this.#database.prepare<Parameter[]>(sql);
      if (statement.reader) statement.raw();
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

/** Whether SQLite failed with one of these codes, or with an extended form of one (`SQLITE_IOERR_FSYNC`). */
export function hasSqliteCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Database.SqliteError && codes.some((code) => error.code.startsWith(code));
}
