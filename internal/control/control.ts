import { existsSync } from "node:fs";
import { join } from "node:path";
import { authenticatedUser, MASTERS_GROUP } from "../api/user.ts";
import type { Clock } from "../clock/clock.ts";
import type { ServerConfig } from "../config/server-config.ts";
import { runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { hostAndPort } from "../net/ip.ts";
import type { Uplink } from "../net/uplink.ts";
import { tlsOf } from "../pki/credential.ts";
import { TokenKey } from "./apiserver/authn/service-account-token-key.ts";
import { apiServerOptions } from "./apiserver/options.ts";
import type { ApiServer } from "./apiserver/server.ts";
import { addOnParts } from "./cluster/add-ons.ts";
import { writeAdminKubeconfigs } from "./cluster/admin-kubeconfig.ts";
import { followHostAddress } from "./cluster/advertise.ts";
import { type CertificateKeeper, localAddress } from "./cluster/certificate-keeper.ts";
import { withChosenPort } from "./cluster/chosen-port.ts";
import { commandRoutes } from "./cluster/commands/routes.ts";
import { describeStore } from "./cluster/commands/store-report.ts";
import { EncryptionAtRest } from "./cluster/encryption/encryption-at-rest.ts";
import { checkFixedSettings, recordFixedSettings } from "./cluster/fixed-settings.ts";
import { joinInterceptor } from "./cluster/join/joining.ts";
import { TokenFiles } from "./cluster/join/token-files.ts";
import { keepLastKnownTime, withLastKnownTime } from "./cluster/last-known-time.ts";
import { keepOwnNode } from "./cluster/own-node.ts";
import { SharedRecord } from "./cluster/shared-record.ts";
import { type Component, planComponents } from "./components/components.ts";
import { type OpenComponents, openComponents } from "./components/open.ts";
import type { AmongServers } from "./servers/among-servers.ts";
import { mayHaveRivals, type OpenStore, openStore, serverDirectory } from "./store/open-store.ts";
import { openStorePort } from "./store/store-port.ts";

export interface ControlDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  /** The agent's, which keeps it fresh. */
  uplink?: Uplink;
  /** Called once no other proa can be using the data directory. */
  onLocked(): void;
  /** Called once the API server answers. */
  onServing(api: Pick<ApiServer, "clientFor">, keeper: CertificateKeeper): void;
}

const ROLES_USER = authenticatedUser("system:node-roles", MASTERS_GROUP);

/** Runs the store, the API server, the scheduler, the controllers and the add-ons until the signal aborts. */
export async function runControl(given: ControlDeps, signal: AbortSignal): Promise<void> {
  const directory = serverDirectory(given.config);
  const [chosen, known] = await Promise.all([withChosenPort(given.config), withLastKnownTime(given.clock, directory)]);
  const deps = { ...given, config: chosen, clock: known };
  const { config, clock, log } = deps;
  const isFirstStart = !existsSync(join(directory, "token"));
  const hasRivals = mayHaveRivals(config);
  const components = await planComponents({ config, clock, log, mayHaveRivals: hasRivals });
  // Disposal goes in reverse, after a failed start too, so the store outlives all its users.
  // Certificates go by the host's clock: the last known time may be years old, and they must hold today.
  await using store = await openStore({ ...deps, clock: given.clock }, signal);
  deps.onLocked();
  const { backend, raft, keeper, backups } = store;
  const { certificates } = keeper;
  await checkFixedSettings(config, backend);
  const among = hasRivals ? (await import("./servers/among-servers.ts")).AmongServers : undefined;
  await using servers = await among?.open(
    { config, store: backend, raft, certificates, clock, log: log.named("servers") },
    signal,
  );
  const encryption = await EncryptionAtRest.open({
    backend,
    config,
    directory: join(directory, "cred"),
    shared: hasRivals ? new SharedRecord(backend, "encryption-keys", certificates.etcdPeerCa.key) : undefined,
    clock,
    log: log.named("encryption"),
  });
  const serverUrl = `https://${hostAndPort(localAddress(config), config.listen.port)}`;
  await using _storePort = await openStorePort(deps, store);
  await using api = await openApi(deps, { store, servers, encryption, serverUrl, hostClock: given.clock }, signal);
  await using opened = await openComponentsOn(deps, components, { api, keeper });
  log.info("the API server is ready", { url: serverUrl, kubeconfig: config.kubeconfig.path });
  deps.onServing(api, keeper);
  keeper.subscribe(() => writeAdminKubeconfigs(deps, { serverUrl, certificates }));
  const advertise = async (address: string): Promise<void> => {
    await servers?.move(address);
    await api.advertise({ address });
  };
  await runAll(
    [
      // It goes first, since its reason for stopping explains the others'.
      async (own) => await raft?.run(own),
      api.run,
      () => recordFixedSettings(config, log),
      (own) => keepOwnNode({ config, clock, log, isFirstStart, client: api.clientFor(ROLES_USER, "proa") }, own),
      ...opened.parts,
      ...addOnParts({ config, clock, log, api, serverUrl, certificates, hasRivals }),
      backups.part(backend, api),
      (own) => keeper.run(own),
      (own) => keepLastKnownTime({ host: given.clock, clock, directory, log }, own),
      (own) => encryption.run(api.catchUp, own),
      (own) => followHostAddress({ ...deps, advertise, keeper, raft }, own),
      async (own) => await servers?.run(api, own),
    ],
    signal,
  );
}

async function openApi(
  deps: ControlDeps,
  parts: {
    store: OpenStore;
    servers: AmongServers | undefined;
    encryption: EncryptionAtRest;
    serverUrl: string;
    hostClock: Clock;
  },
  signal: AbortSignal,
): Promise<ApiServer> {
  const { config, clock, log } = deps;
  const { store, servers, encryption, serverUrl, hostClock } = parts;
  const { keeper, raft } = store;
  const { certificates } = keeper;
  const { openApiServer } = await import("./apiserver/server.ts");
  const tokens = new TokenFiles(serverDirectory(config), certificates.serverCa.certificate);
  const options = apiServerOptions(config, certificates);
  options.settings.advertise = { ...config.advertise, others: servers?.otherAddresses };
  const api: ApiServer = await openApiServer(
    {
      ...options,
      // Whoever sees the server ready may read the kubeconfig at once, and one that fails to start leaves another's alone.
      async beforeServing(access) {
        servers?.shareTunnels(access);
        await Promise.all([writeAdminKubeconfigs(deps, { serverUrl, certificates }), tokens.ensure(config.tokens)]);
      },
      intercept: joinInterceptor({ config, certificates, tokens, raft, clock: hostClock, log: log.named("join") }),
      commands: commandRoutes(encryption, keeper, () => describeStore(config, store, api.compactionLagMs())),
      store: encryption.store,
      clock,
      log: log.named("apiserver"),
    },
    signal,
  );
  keeper.subscribe(() => api.replaceCertificate(tlsOf(certificates.apiServer)));
  return api;
}

async function openComponentsOn(
  { config, clock }: ControlDeps,
  components: readonly Component[],
  { api, keeper }: { api: ApiServer; keeper: CertificateKeeper },
): Promise<OpenComponents> {
  const { certificates } = keeper;
  const tlsNow = () => ({ ...tlsOf(certificates.apiServer), clientCa: certificates.clientCa.certificate });
  const opened = await openComponents(components, {
    clock,
    nodeName: config.node.name,
    clientFor: api.clientFor,
    tls: tlsNow(),
    credentials: {
      rootCa: certificates.serverCa.certificate,
      authorities: { client: certificates.clientCa, server: certificates.serverCa },
      signToken: (claims) => new TokenKey(certificates.serviceAccountKey).sign(claims),
    },
  });
  keeper.subscribe(() => {
    for (const listener of opened.listeners) listener.replaceTls(tlsNow());
  });
  return opened;
}
