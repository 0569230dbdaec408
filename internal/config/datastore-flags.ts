import { OperatorError } from "../errors/operator-error.ts";
import type { Flag, Flags } from "./flags.ts";
import { readPath } from "./values.ts";

export const DATASTORE_FLAGS = {
  "datastore-endpoint": {
    value: "url",
    env: "PROA_DATASTORE_ENDPOINT",
    help: "keep the data in etcd (https://HOST:2379,...) or PostgreSQL (postgres://USER:PASSWORD@HOST/DATABASE)",
  },
  "datastore-cafile": { value: "file", env: "PROA_DATASTORE_CAFILE", help: "the CA of the datastore's certificate" },
  "datastore-certfile": {
    value: "file",
    env: "PROA_DATASTORE_CERTFILE",
    help: "the certificate to show the datastore",
  },
  "datastore-keyfile": { value: "file", env: "PROA_DATASTORE_KEYFILE", help: "that certificate's key" },
} satisfies Record<string, Flag>;

export interface DatastoreConfig {
  /** It may hold a password: never print it. */
  endpoint: string;
  caFile: string | undefined;
  certFile: string | undefined;
  keyFile: string | undefined;
}

/** Undefined where the data is kept in the data directory. */
export function readDatastore(flags: Pick<Flags<keyof typeof DATASTORE_FLAGS>, "one">): DatastoreConfig | undefined {
  const endpoint = flags.one("datastore-endpoint", (_, text) => text.trim());
  const files = {
    caFile: flags.one("datastore-cafile", readPath),
    certFile: flags.one("datastore-certfile", readPath),
    keyFile: flags.one("datastore-keyfile", readPath),
  };
  if (endpoint) return { endpoint, ...files };
  if (Object.values(files).every((file) => file === undefined)) return undefined;
  throw new OperatorError("a datastore's certificates are given, but no datastore", {
    fix: "give --datastore-endpoint too, or leave them out",
  });
}
