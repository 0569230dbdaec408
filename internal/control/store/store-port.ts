import { OperatorError } from "../../errors/operator-error.ts";
import { openStoreServer } from "../../kine/server/listener.ts";
import { parseIp } from "../../net/ip.ts";
import { tlsOf } from "../../pki/credential.ts";
import { type OpenStore, type StoreDeps, serverDirectory } from "./open-store.ts";

const DEFAULT = { address: "127.0.0.1", port: 2379, isSecure: true };

/** Serves etcd's API on the built-in store. */
export async function openStorePort(
  { config, clock, log }: StoreDeps,
  { backend, keeper }: OpenStore,
): Promise<AsyncDisposable | undefined> {
  const { datastore, clients } = config.store;
  if (datastore !== undefined || (clients === undefined && !config.opensDefaultPorts)) return undefined;
  const { address, port, isSecure } = clients ?? DEFAULT;
  const { certificates } = keeper;
  const tlsNow = () => ({ ...tlsOf(certificates.etcdServer), clientCa: certificates.etcdServerCa.certificate });
  try {
    const server = await openStoreServer({
      backend,
      address,
      port,
      advertiseAddress: parseIp(address)?.value === 0n ? config.node.ips[0] : undefined,
      portFlag: "--etcd-arg listen-client-urls=URL",
      tls: isSecure ? tlsNow() : undefined,
      async *snapshot(signal) {
        const { exportSnapshot } = await import("../../kine/snapshot/export.ts");
        yield* exportSnapshot({ store: backend, directory: serverDirectory(config), clock }, signal);
      },
      clock,
      log: log.named("store"),
    });
    keeper.subscribe(() => server.replaceTls(tlsNow()));
    return server;
  } catch (error) {
    if (clients !== undefined || !(error instanceof OperatorError)) throw error;
    // A second control plane on one host works as well without it.
    log.warn("going on without a port for etcd's clients", { error });
    return undefined;
  }
}
