import { randomBytes } from "node:crypto";
import { OperatorError } from "../../errors/operator-error.ts";
import { StoreError } from "../store.ts";
import type { Database, Query } from "./database.ts";

const FORMAT_VERSION = 1;
/** "proa" in ASCII. */
const CREATION_LOCK = 0x70726f61;
/** An entry of an index must fit in a third of a page. */
export const MAX_KEY_BYTES = 2600;

// Users' data is in this format, which docs/datastores.md describes. Whatever an older release would misread needs a
// new FORMAT_VERSION and an upgrade.
const SCHEMA = `
CREATE TABLE proa_state (
  single boolean PRIMARY KEY DEFAULT true CHECK (single),
  format integer NOT NULL,
  cluster_id bigint NOT NULL,
  revision bigint NOT NULL DEFAULT 1,
  compacted_revision bigint NOT NULL DEFAULT 0,
  purged_revision bigint NOT NULL DEFAULT 0,
  lease_stamp bigint NOT NULL DEFAULT 0
);
CREATE TABLE proa_history (
  revision bigint NOT NULL,
  ended bigint,
  create_revision bigint NOT NULL,
  version bigint NOT NULL,
  lease bigint NOT NULL,
  place integer NOT NULL,
  key bytea NOT NULL,
  value bytea NOT NULL,
  PRIMARY KEY (key, revision)
);
CREATE UNIQUE INDEX proa_history_by_revision ON proa_history (revision, place);
CREATE INDEX proa_history_current ON proa_history (key) WHERE ended IS NULL;
CREATE INDEX proa_history_ended ON proa_history (ended, key) WHERE ended IS NOT NULL;
CREATE INDEX proa_history_leased ON proa_history (lease) WHERE ended IS NULL AND lease <> 0;
CREATE TABLE proa_leases (id bigint PRIMARY KEY, ttl_seconds bigint NOT NULL, stamp bigint NOT NULL);
`;

/** How far the store has come. */
export interface Position {
  revision: number;
  compactedRevision: number;
  /** Rows that only earlier revisions need may be gone. It trails compaction, so that watches can get past. */
  purgedRevision: number;
  /** Rises with each grant, renewal and end of a lease. */
  leaseStamp: number;
}

export type PositionRow = Record<"revision" | "compacted_revision" | "purged_revision" | "lease_stamp", string>;

/** With the lock, no other server writes until this transaction ends. So revisions commit in their own order. */
export async function readPosition(query: Query, { lock = false } = {}): Promise<Position> {
  const [row] = await query<PositionRow>(`SELECT * FROM proa_state${lock ? " FOR UPDATE" : ""}`);
  if (row === undefined) throw new StoreError("Unavailable", "the table proa_state is empty: restore the database");
  return {
    revision: Number(row.revision),
    compactedRevision: Number(row.compacted_revision),
    purgedRevision: Number(row.purged_revision),
    leaseStamp: Number(row.lease_stamp),
  };
}

/** Makes the tables in a database that has none, and returns the cluster's ID. */
export async function prepareTables(database: Database, name: string, readOnly: boolean): Promise<bigint> {
  const prepare = async (query: Query): Promise<bigint> => {
    if (!readOnly) await query(`SELECT pg_advisory_xact_lock(${CREATION_LOCK})`);
    const [found] = await query<{ ours: boolean; kine: boolean }>(
      "SELECT to_regclass('proa_state') IS NOT NULL AS ours, to_regclass('kine') IS NOT NULL AS kine",
    );
    if (!found?.ours) {
      if (found?.kine) throw kineRefusal(name);
      if (readOnly) throw new OperatorError(`${name} holds no cluster`, { fix: "check the database's name" });
      await query(SCHEMA);
      const clusterId = (randomBytes(8).readBigUInt64BE() >> 1n) | 1n;
      await query("INSERT INTO proa_state (format, cluster_id) VALUES ($1, $2)", FORMAT_VERSION, clusterId);
    }
    const [state] = await query<{ format: number; cluster_id: string }>("SELECT * FROM proa_state");
    if (state === undefined) {
      throw new OperatorError(`${name} is damaged: proa_state is empty`, { fix: "restore it from a backup" });
    }
    if (state.format === FORMAT_VERSION) return BigInt(state.cluster_id);
    throw new OperatorError(`${name} is in format ${state.format}, and this proa knows only ${FORMAT_VERSION}`, {
      fix: "run the newer proa that wrote it; nothing was changed",
    });
  };
  return readOnly ? database.read(prepare) : database.write(prepare);
}

function kineRefusal(name: string): OperatorError {
  return new OperatorError(`${name} holds the table of k3s or kine, which is not proa's format`, {
    fix: 'give proa a database of its own; to bring the cluster along, see "proa migrate --help". Nothing was changed',
  });
}
