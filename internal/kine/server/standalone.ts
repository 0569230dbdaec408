import { isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import type { StoreConfig } from "../../config/store-config.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { parseIp } from "../../net/ip.ts";
import { isCertifiableName } from "../../pki/leaf.ts";
import { openExternalBackend } from "../external.ts";
import { finishInterruptedRestore, refusePartlyFilled } from "../migrate/unfinished.ts";
import { exportSnapshot } from "../snapshot/export.ts";
import { openSqliteStore } from "../sqlite/open.ts";
import { ensureStoreCertificates } from "./certificates.ts";
import { openStoreServer, requireLoopback } from "./listener.ts";

/** Runs a store with nothing but its etcd API, until the signal aborts. Its files lie where a server's would. */
export async function runStore(
  { config, clock, log }: { config: StoreConfig; clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  const { address, port, isSecure, datastore, quotaBytes } = config;
  if (!isSecure) requireLoopback(address);
  const directory = join(config.dataDirectory, "server");
  await finishInterruptedRestore(directory, log);
  await using backend = datastore
    ? await openExternalBackend({ ...datastore, clock, log }, signal)
    : await openSqliteStore({ directory: join(directory, "db"), quotaBytes, clock, log }, signal);
  if (datastore) await refusePartlyFilled(backend);
  const names = [...namesOf(address), ...config.tlsSans];
  const tls = isSecure
    ? await ensureStoreCertificates({ directory: join(directory, "tls/etcd"), names, clock })
    : undefined;
  // An address that stands for all is of no use to a client that asks for the members.
  const advertiseAddress =
    parseIp(address)?.value === 0n ? names.find((name) => isIP(name) === 4 && !name.startsWith("127.")) : undefined;
  const snapshot = (running: AbortSignal) => exportSnapshot({ store: backend, directory, clock }, running);
  await using server = await openStoreServer({
    backend,
    address,
    advertiseAddress,
    port,
    portFlag: "--listen",
    tls,
    snapshot,
    clock,
    log,
  });
  log.info("serving etcd's API", { url: server.url });
  await untilAborted(signal);
}

function namesOf(address: string): string[] {
  const ofHost = Object.values(networkInterfaces()).flatMap((addresses = []) =>
    addresses.filter(({ scopeid }) => !scopeid),
  );
  const addresses = parseIp(address)?.value === 0n ? ofHost.map((each) => each.address) : [address];
  return [hostname().toLowerCase(), ...addresses].filter(isCertifiableName);
}
