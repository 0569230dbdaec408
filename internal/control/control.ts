import { join } from "node:path";
import type { Clock } from "../clock/clock.ts";
import type { ServerConfig } from "../config/server-config.ts";
import { openSqliteStore } from "../kine/sqlite/open.ts";
import { runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { addressAt, formatIp, hostAndPort, parseIp } from "../net/ip.ts";
import { TokenKey } from "./apiserver/authn/service-account-token-key.ts";
import { apiServerOptions } from "./apiserver/options.ts";
import type { ApiServer } from "./apiserver/server.ts";
import { addOnParts } from "./cluster/add-ons.ts";
import { writeAdminKubeconfig } from "./cluster/admin-kubeconfig.ts";
import { followHostAddress } from "./cluster/advertise.ts";
import { type Certificates, ensureCertificates } from "./cluster/certificates.ts";
import { joinInterceptor } from "./cluster/join/joining.ts";
import { TokenFiles } from "./cluster/join/token-files.ts";
import { planComponents } from "./components/components.ts";
import { openComponents } from "./components/open.ts";

export interface ControlDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  /** Called once no other proa can be using the data directory. */
  onLocked(): void;
  /** Called once the API server answers. */
  onServing(api: Pick<ApiServer, "clientFor">, certificates: Certificates): void;
}

/** Runs the store, the API server, the scheduler, the controllers and the add-ons until the signal aborts. */
export async function runControl(deps: ControlDeps, signal: AbortSignal): Promise<void> {
  const { config, clock, log } = deps;
  // No second server can open the same SQLite file.
  const components = await planComponents({ config, clock, log, mayHaveRivals: false });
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
    nodeAddresses: [...config.node.ips, ...config.node.externalIps, "127.0.0.1"],
    clock,
    log,
  });
  const serverUrl = `https://${hostAndPort(localAddress(config), config.listen.port)}`;
  const { openApiServer } = await import("./apiserver/server.ts");
  // Whoever sees the server ready may read the kubeconfig at once, and one that fails to start leaves another's alone.
  const tokens = new TokenFiles(directory, certificates.serverCa.certificate);
  const beforeServing = async (): Promise<void> => {
    await Promise.all([
      writeAdminKubeconfig({ ...config.kubeconfig, serverUrl, certificates }),
      tokens.ensure(config.tokens),
    ]);
  };
  const intercept = joinInterceptor({ config, certificates, tokens, clock, log: log.named("join") });
  const options = { ...apiServerOptions(config, certificates), beforeServing, intercept };
  await using api = await openApiServer({ ...options, store, clock, log: log.named("apiserver") }, signal);
  await using opened = await openComponents(components, {
    clock,
    nodeName: config.node.name,
    clientFor: api.clientFor,
    tls: options.listen.tls,
    credentials: {
      rootCa: certificates.serverCa.certificate,
      authorities: { client: certificates.clientCa, server: certificates.serverCa },
      signToken: (claims) => new TokenKey(certificates.serviceAccountKey).sign(claims),
    },
  });
  log.info("the API server is ready", { url: serverUrl, kubeconfig: config.kubeconfig.path });
  deps.onServing(api, certificates);
  const addOns = addOnParts({ config, clock, log, api, serverUrl, certificates });
  await runAll([api.run, ...opened.parts, ...addOns, (own) => followHostAddress({ ...deps, api }, own)], signal);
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
  const onHost = ["localhost", "127.0.0.1", "::1", localAddress(config), node.name, ...node.ips, advertise.address];
  return [...new Set([...inCluster, ...clusterIps, ...onHost, ...node.externalIps, ...tlsNames])];
}

function localAddress({ listen }: ServerConfig): string {
  return parseIp(listen.address)?.value === 0n ? "127.0.0.1" : listen.address;
}
