import { join } from "node:path";
import type { Clock } from "../clock/clock.ts";
import type { ServerConfig } from "../config/server-config.ts";
import { openSqliteStore } from "../kine/sqlite/open.ts";
import { runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { hostAndPort } from "../net/ip.ts";
import { tlsOf } from "../pki/credential.ts";
import { TokenKey } from "./apiserver/authn/service-account-token-key.ts";
import { apiServerOptions } from "./apiserver/options.ts";
import type { ApiServer } from "./apiserver/server.ts";
import { addOnParts } from "./cluster/add-ons.ts";
import { ownKubeconfigPath, writeAdminKubeconfig } from "./cluster/admin-kubeconfig.ts";
import { followHostAddress } from "./cluster/advertise.ts";
import { CertificateKeeper, localAddress } from "./cluster/certificate-keeper.ts";
import { commandRoutes } from "./cluster/commands/routes.ts";
import { EncryptionAtRest } from "./cluster/encryption/encryption-at-rest.ts";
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
  onServing(api: Pick<ApiServer, "clientFor">, keeper: CertificateKeeper): void;
}

/** Runs the store, the API server, the scheduler, the controllers and the add-ons until the signal aborts. */
export async function runControl(deps: ControlDeps, signal: AbortSignal): Promise<void> {
  const { config, clock, log } = deps;
  // No second server can open the same SQLite file.
  const components = await planComponents({ config, clock, log, mayHaveRivals: false });
  const directory = join(config.dataDirectory, "server");
  // Disposal goes in reverse, after a failed start too, so the store outlives all its users.
  await using backend = await openSqliteStore(
    { directory: join(directory, "db"), clock, log: log.named("store") },
    signal,
  );
  deps.onLocked();
  const keeper = await CertificateKeeper.open({ config, tlsDirectory: join(directory, "tls"), clock, log });
  const { certificates } = keeper;
  const encryption = await EncryptionAtRest.open({
    backend,
    config,
    directory: join(directory, "cred"),
    clock,
    log: log.named("encryption"),
  });
  const serverUrl = `https://${hostAndPort(localAddress(config), config.listen.port)}`;
  const writeKubeconfigs = () => writeAdminKubeconfigs(deps, { serverUrl, certificates });
  const { openApiServer } = await import("./apiserver/server.ts");
  const tokens = new TokenFiles(directory, certificates.serverCa.certificate);
  await using api = await openApiServer(
    {
      ...apiServerOptions(config, certificates),
      // Whoever sees the server ready may read the kubeconfig at once, and one that fails to start leaves another's alone.
      beforeServing: async () => void (await Promise.all([writeKubeconfigs(), tokens.ensure(config.tokens)])),
      intercept: joinInterceptor({ config, certificates, tokens, clock, log: log.named("join") }),
      commands: commandRoutes(encryption, keeper),
      store: encryption.store,
      clock,
      log: log.named("apiserver"),
    },
    signal,
  );
  const componentTls = () => ({ ...tlsOf(certificates.apiServer), clientCa: certificates.clientCa.certificate });
  await using opened = await openComponents(components, {
    clock,
    nodeName: config.node.name,
    clientFor: api.clientFor,
    tls: componentTls(),
    credentials: {
      rootCa: certificates.serverCa.certificate,
      authorities: { client: certificates.clientCa, server: certificates.serverCa },
      signToken: (claims) => new TokenKey(certificates.serviceAccountKey).sign(claims),
    },
  });
  keeper.subscribe(() => {
    api.replaceCertificate(tlsOf(certificates.apiServer));
    for (const listener of opened.listeners) listener.replaceTls(componentTls());
  });
  log.info("the API server is ready", { url: serverUrl, kubeconfig: config.kubeconfig.path });
  deps.onServing(api, keeper);
  keeper.subscribe(writeKubeconfigs);
  await runAll(
    [
      api.run,
      ...opened.parts,
      ...addOnParts({ config, clock, log, api, serverUrl, certificates }),
      (own) => keeper.run(own),
      (own) => encryption.run(api.catchUp, own),
      (own) => followHostAddress({ ...deps, api, keeper }, own),
    ],
    signal,
  );
}

async function writeAdminKubeconfigs(
  { config, log }: ControlDeps,
  content: { serverUrl: string; certificates: CertificateKeeper["certificates"] },
): Promise<void> {
  const own = { path: ownKubeconfigPath(config.dataDirectory), mode: 0o600, directoryMode: 0o700 };
  await Promise.all([
    writeAdminKubeconfig({ ...config.kubeconfig, ...content }),
    // A full disk must not stop a start.
    writeAdminKubeconfig({ ...own, ...content }).catch((error: unknown) =>
      log.warn("proa's commands may not find this server", { error }),
    ),
  ]);
}
