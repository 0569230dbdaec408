import type { Clock } from "../../clock/clock.ts";
import { silentLogger } from "../../log/logger.ts";
import type { Backend } from "../backend.ts";
import { Connection } from "./connection.ts";
import { createSchema } from "./format.ts";
import { SqliteStore } from "./sqlite-store.ts";
import { directWriter } from "./writer.ts";

/** The real store without a file or a thread, for tests. */
export function openMemoryStore(clock: Clock, { quotaBytes }: { quotaBytes?: number } = {}): Backend {
  const connection = new Connection({ path: ":memory:" });
  createSchema(connection);
  const writer = directWriter(connection);
  return new SqliteStore({ connection, writer, resources: writer, clock, log: silentLogger, quotaBytes });
}
