import { join } from "node:path";
import { authenticatedUser } from "../api/user.ts";
import type { Clock } from "../clock/clock.ts";
import type { ServerConfig } from "../config/server-config.ts";
import { openSqliteStore } from "../kine/sqlite/open.ts";
import { type Part, runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { addressAt, formatIp, hostAndPort, parseIp } from "../net/ip.ts";
import { TokenKey } from "./apiserver/authn/service-account-token-key.ts";
import { apiServerOptions } from "./apiserver/options.ts";
import type { ApiServer } from "./apiserver/server.ts";
import { writeAdminKubeconfig } from "./cluster/admin-kubeconfig.ts";
import { type Certificates, ensureCertificates } from "./cluster/certificates.ts";

export interface ControlDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  /** Called once no other proa can be using the data directory. */
  onLocked(): void;
  /** Called once the API server answers. */
  onServing(api: Pick<ApiServer, "clientFor">, certificates: Certificates): void;
}

/** Runs the store, the API server, the scheduler and the controllers until the signal aborts. */
export async function runControl(deps: ControlDeps, signal: AbortSignal): Promise<void> {
  const { config, clock, log } = deps;
  const directory = join(config.dataDirectory, "server");
  // Disposal goes in reverse, after a failed start too, so the store outlives all its users.
  await using store = await openSqliteStore(
    { directory: join(directory, "db"), clock, log: log.named("store") },
    signal,
  );
  deps.onLocked();
  const certificates = await ensureCertificates({
    tlsDirectory: join(directory, "tls"),
    names: apiServerNames(config),
    nodeName: config.node.name,
    nodeAddresses: [config.node.ip, "127.0.0.1"],
    clock,
    log,
  });
  const serverUrl = `https://${hostAndPort(localAddress(config), config.listen.port)}`;
  const { openApiServer } = await import("./apiserver/server.ts");
  // The kubeconfig comes first: whoever sees the server ready may read it at once.
  await writeAdminKubeconfig({ ...config.kubeconfig, serverUrl, certificates });
  const options = apiServerOptions(config, certificates);
  await using api = await openApiServer({ ...options, store, clock, log: log.named("apiserver") }, signal);
  log.info("the API server is ready", { url: serverUrl, kubeconfig: config.kubeconfig.path });
  deps.onServing(api, certificates);

  const scheduler: Part = async (running) => {
    const { runScheduler } = await import("./scheduler/scheduler.ts");
    const client = api.clientFor(authenticatedUser("system:kube-scheduler"), "kube-scheduler");
    await runScheduler({ client, clock, log: log.named("scheduler") }, running);
  };
  const controllers: Part = async (running) => {
    const { runControllers } = await import("./controllers/controllers.ts");
    const settings = {
      ...config.controllers,
      clusterCidrs: [config.clusterCidr],
      rootCa: certificates.serverCa.certificate,
      signToken: (claims: object) => new TokenKey(certificates.serviceAccountKey).sign(claims),
    };
    await runControllers(
      { clientFor: (user) => api.clientFor(user, "kube-controller-manager"), clock, log, settings },
      running,
    );
  };
  const { disabled } = config;
  await runAll(
    [api.run, ...(disabled.scheduler ? [] : [scheduler]), ...(disabled.controllers ? [] : [controllers])],
    signal,
  );
}

function apiServerNames(config: ServerConfig): string[] {
  const { serviceCidrs, clusterDomain, node, advertise, tlsNames } = config;
  const inCluster = [
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    `kubernetes.default.svc.${clusterDomain}`,
  ];
  const clusterIps = serviceCidrs.map((cidr) => formatIp(addressAt(cidr, 1n)));
  const onHost = ["localhost", "127.0.0.1", "::1", localAddress(config), node.name, node.ip, advertise.address];
  return [...new Set([...inCluster, ...clusterIps, ...onHost, ...tlsNames])];
}

function localAddress({ listen }: ServerConfig): string {
  return parseIp(listen.address)?.value === 0n ? "127.0.0.1" : listen.address;
}
