import { userInfo } from "node:os";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import pg from "pg";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { abortable } from "../../lifecycle/run.ts";
import { hostAndPort } from "../../net/ip.ts";
import type { Backend } from "../backend.ts";
import type { ExternalOptions } from "../external.ts";
import { readTlsFiles, type TlsMaterial } from "../remote/tls-files.ts";
import { StoreError } from "../store.ts";
import { Database } from "./database.ts";
import { type PostgresEndpoint, parsePostgresEndpoint } from "./endpoint.ts";
import { prepareTables, readPosition } from "./format.ts";
import { PostgresStore } from "./postgres-store.ts";

const NO_SUCH_DATABASE = "3D000";

export async function openPostgres(options: ExternalOptions, signal: AbortSignal): Promise<Backend> {
  const { readOnly = false, clock, log } = options;
  const endpoint = parsePostgresEndpoint(options.endpoint, options);
  const name = `the PostgreSQL database ${JSON.stringify(endpoint.database)} at ${hostAndPort(endpoint.host, endpoint.port)}`;
  const config = configOf(endpoint, await readTlsFiles(endpoint.files));
  for (let mayCreate = !readOnly; ; ) {
    const database = new Database(config);
    try {
      const clusterId = await abortable(prepareTables(database, name, readOnly), signal);
      const position = await readPosition(database.query);
      return new PostgresStore({ database, clusterId, position, readOnly, clock, log });
    } catch (error) {
      void database[Symbol.asyncDispose]();
      signal.throwIfAborted();
      if (endpoint.sslMode === "prefer" && config.ssl && /does not support SSL/.test(messageOf(error))) {
        config.ssl = false;
      } else if (mayCreate && hasCode(causeOf(error), NO_SUCH_DATABASE)) {
        mayCreate = false;
        await abortable(createDatabase(config, endpoint.database, name), signal);
      } else throw explain(error, name);
    }
  }
}

function configOf(endpoint: PostgresEndpoint, files: TlsMaterial): pg.ClientConfig {
  const { host, port, database, password, sslMode, options } = endpoint;
  const tls: ConnectionOptions = {
    ...files,
    rejectUnauthorized: sslMode === "verify-ca" || sslMode === "verify-full",
    checkServerIdentity: (_, peer) => (sslMode === "verify-full" ? checkServerIdentity(host, peer) : undefined),
  };
  return {
    ...{ host, port, database, password, options },
    user: endpoint.user ?? process.env.PGUSER ?? userInfo().username,
    ssl: sslMode === "disable" || host.startsWith("/") ? false : tls,
    application_name: endpoint.applicationName,
    connectionTimeoutMillis: endpoint.connectTimeoutMs,
  };
}

async function createDatabase(config: pg.ClientConfig, database: string, name: string): Promise<void> {
  await using server = new Database({ ...config, database: "postgres" });
  await server.query(`CREATE DATABASE ${pg.escapeIdentifier(database)}`).catch((error: unknown) => {
    // Another server was first.
    if (hasCode(causeOf(error), "42P04", "23505")) return;
    throw new OperatorError(`${name} does not exist, and cannot be made: ${messageOf(causeOf(error))}`, {
      fix: "create it, with proa's user as its owner",
    });
  });
}

const FIXES = [
  { codes: ["28P01", "28000"], fix: "check the user, the password, the client certificate and pg_hba.conf" },
  { codes: ["42501", "3F000"], fix: "let proa's user create tables there, as the database's owner may" },
  { codes: ["STANDBY", "25006"], fix: "point the endpoint at the primary" },
  { codes: [NO_SUCH_DATABASE], fix: "check the database's name" },
];

function explain(error: unknown, name: string): unknown {
  if (!(error instanceof StoreError)) return error;
  if (error.cause instanceof OperatorError) return error.cause;
  const reason = error.message.replace("PostgreSQL failed: ", "");
  const fix =
    FIXES.find(({ codes }) => hasCode(error.cause, ...codes))?.fix ??
    (/certificate|SSL|TLS/.test(reason)
      ? "check sslmode, and that --datastore-cafile has the CA of a certificate for that host"
      : /password/.test(reason)
        ? "give the password in the endpoint"
        : "check that PostgreSQL runs there, and that this host can reach it");
  return new OperatorError(`cannot open ${name}: ${reason}`, { fix });
}

function causeOf(error: unknown): unknown {
  return error instanceof StoreError ? (error.cause ?? error) : error;
}
