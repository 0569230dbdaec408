import { hash } from "node:crypto";
import { join } from "node:path";
import { sleep } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import {
  ENCRYPTION_FILE,
  openClusterKeys,
  passwordOf,
  readClusterKeys,
  sealClusterKeys,
  writeClusterKeys,
} from "../../kine/snapshot/cluster-keys.ts";
import type { Store } from "../../kine/store.ts";
import { type EnrolDeps, refuseOtherCluster, SERVER_CA_FILE, serverTokenOf } from "./enrol.ts";

/** Servers on etcd or PostgreSQL get the cluster's keys from a record there, which the token seals. */

interface KeysRecord {
  serverCa: string;
  sealed: string;
}

const KEY = "/proa/cluster-keys";
// An empty record is the claim of a server that is making the keys. It lapses if that one fails.
const CLAIM_SECONDS = 30;
const POLL_MS = 250;

/** Resolves once this server has the cluster's keys, or is the one that may make them. */
export async function fetchKeys(deps: EnrolDeps, store: Store, signal: AbortSignal): Promise<void> {
  const { directory, clock } = deps;
  for (;;) {
    const [entry] = (await store.range({ key: KEY })).entries;
    if (entry === undefined && (await claim(store))) return;
    if (entry === undefined || entry.value.length === 0) {
      await sleep(clock, POLL_MS, signal);
      continue;
    }
    const { serverCa, sealed }: KeysRecord = JSON.parse(Buffer.from(entry.value).toString());
    const own = await readClusterKeys(directory);
    refuseOtherCluster(directory, own, serverCa);
    // The token is written last, so with it the rest is there.
    if (own.token !== undefined) return;
    const keys = await openClusterKeys(Buffer.from(sealed, "base64"), (await serverTokenOf(deps, own)).secret);
    if (keys !== undefined) return await writeClusterKeys(directory, keys);
    throw new OperatorError("the token does not open the keys of the cluster in this datastore", {
      fix: "give --token, with what is in the first server's /var/lib/proa/server/token",
    });
  }
}

/** Writes the record, if there is none or this server's keys or token have changed. Sealing is too slow for every start. */
export async function publishKeys({ directory }: EnrolDeps, store: Store): Promise<void> {
  const { [ENCRYPTION_FILE]: _sharedOtherwise, ...keys } = await readClusterKeys(directory);
  const [markPath, mark] = [join(directory, "cred/keys-published"), hash("sha256", JSON.stringify(keys))];
  const [entry] = (await store.range({ key: KEY })).entries;
  const published = await readTextIfPresent(markPath);
  if (!entry?.value.length || (published ?? mark) !== mark) {
    const sealed = (await sealClusterKeys(keys, passwordOf(keys) ?? "")).toString("base64");
    const record: KeysRecord = { serverCa: keys[SERVER_CA_FILE] ?? "", sealed };
    await store.transact({ success: [{ kind: "put", key: KEY, value: Buffer.from(JSON.stringify(record)) }] });
  }
  if (published === mark) return;
  await makeDirectoryDurably(join(directory, "cred"), { mode: 0o700 });
  await writeFileDurably(markPath, mark, { mode: 0o600 });
}

async function claim(store: Store): Promise<boolean> {
  const { id: lease } = await store.grantLease({ ttlSeconds: CLAIM_SECONDS });
  const { succeeded } = await store.transact({
    compare: [{ key: KEY, target: "version", operator: "=", operand: 0 }],
    success: [{ kind: "put", key: KEY, value: new Uint8Array(), lease }],
  });
  return succeeded;
}
