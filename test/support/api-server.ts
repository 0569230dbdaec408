import { mkdtemp, rm } from "node:fs/promises";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { authenticatedUser, MASTERS_GROUP, type User } from "../../internal/api/user.ts";
import type { Client } from "../../internal/client/client.ts";
import { type Clock, systemClock } from "../../internal/clock/clock.ts";
import { resolveServerConfig, type ServerConfig } from "../../internal/config/server-config.ts";
import type { FlagValues } from "../../internal/config/server-flags.ts";
import { apiServerOptions } from "../../internal/control/apiserver/options.ts";
import { type ApiAccess, openApiServer } from "../../internal/control/apiserver/server.ts";
import { writeAdminKubeconfig } from "../../internal/control/cluster/admin-kubeconfig.ts";
import { type Certificates, ensureCertificates } from "../../internal/control/cluster/certificates.ts";
import { joinInterceptor } from "../../internal/control/cluster/join/joining.ts";
import { TokenFiles } from "../../internal/control/cluster/join/token-files.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import type { Store } from "../../internal/kine/store.ts";
import { createLogger } from "../../internal/log/logger.ts";
import { type RawAnswer, type RawOptions, rawRequest } from "./raw-request.ts";

export interface TestApiServerOptions {
  clock?: Clock;
  /** One that outlives the server, to start a second server on. A new one in memory if unset. */
  store?: Store;
  /** As for `proa server`: `{ "service-cidr": ["10.0.0.0/28"] }`. */
  flags?: FlagValues;
  /** Takes nodes that join, too. */
  joins?: boolean;
}

export interface TestApiServer extends AsyncDisposable {
  url: string;
  /** The path of the administrator's kubeconfig. */
  kubeconfig: string;
  certificates: Certificates;
  store: Store;
  config: ServerConfig;
  /** Where its files are. */
  directory: string;
  access: ApiAccess;
  /** The administrator's, by function call. */
  client: Client;
  clientFor(user: User): Client;
  /** What the server has logged. */
  logLines: string[];
  /** One request over HTTP/1.1, as the administrator unless `tls` says otherwise. */
  request(method: string, path: string, options?: RawOptions): Promise<RawAnswer>;
}

const HOST = { isRoot: false, home: "/", hostname: "test", links: [{ name: "eth0", addresses: ["192.0.2.11/24"] }] };

/** A real API server in this process, on loopback, with no scheduler, controller or agent. */
export async function openTestApiServer(options: TestApiServerOptions = {}): Promise<TestApiServer> {
  const { clock = systemClock, flags = {} } = options;
  await using resources = new AsyncDisposableStack();
  const directory = await mkdtemp(join(tmpdir(), "proa-api-"));
  resources.defer(() => rm(directory, { recursive: true, force: true }));
  const store = options.store ?? resources.use(openMemoryStore(clock));
  const logLines: string[] = [];
  const log = createLogger({ clock, write: (line) => logLines.push(line), debug: process.env.PROA_DEBUG === "1" });
  const names = ["127.0.0.1", "localhost", "kubernetes"];
  const certificates = await ensureCertificates({
    tlsDirectory: directory,
    names,
    nodeName: "test",
    nodeAddresses: names.slice(0, 1),
    clock,
  });
  const config = resolveServerConfig(flags, HOST);
  const tokens = new TokenFiles(directory, certificates.serverCa.certificate);
  if (options.joins) await tokens.ensure(config.tokens);
  const intercept = options.joins ? joinInterceptor({ config, certificates, tokens, clock, log }) : undefined;
  const configured = { ...apiServerOptions(config, certificates), intercept };
  const listen = { ...configured.listen, address: "127.0.0.1", port: 0 };
  const api = resources.use(
    await openApiServer({ ...configured, listen, store, clock, log }, new AbortController().signal),
  );
  const url = `https://127.0.0.1:${api.port}`;
  const kubeconfig = join(directory, "kubeconfig");
  await writeAdminKubeconfig({ path: kubeconfig, mode: 0o600, serverUrl: url, certificates });
  const agent = resources.adopt(new Agent({ keepAlive: true, ca: certificates.serverCa.certificate }), (it) =>
    it.destroy(),
  );
  const tls = { cert: certificates.admin.certificate, key: certificates.admin.key };
  const owned = resources.move();
  return {
    url,
    kubeconfig,
    certificates,
    store,
    config,
    directory,
    access: api,
    logLines,
    client: api.clientFor(authenticatedUser("system:admin", MASTERS_GROUP), "test"),
    clientFor: (user) => api.clientFor(user, "test"),
    request: (method, path, requestOptions) => rawRequest({ agent, url }, method, path, { tls, ...requestOptions }),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
