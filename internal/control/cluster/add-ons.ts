import { join } from "node:path";
import { LOCAL_PATH_USER } from "../../api/local-path.ts";
import { authenticatedUser, MASTERS_GROUP } from "../../api/user.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import type { Part } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { SERVER_USER } from "../apiserver/cluster.ts";
import type { ApiAccess } from "../apiserver/server.ts";
import { runLocalPath } from "../local-path/local-path.ts";
import { runRouting } from "../routing/routing.ts";
import type { Certificates } from "./certificates.ts";
import { runHelm } from "./helm/run.ts";
import { freeDeletedNames } from "./join/joining.ts";
import { runManifests } from "./manifests/run.ts";
import { runDnsEndpoints } from "./node-endpoints.ts";
import { runRuntimeClasses } from "./runtime-classes.ts";

export interface AddOnDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  api: ApiAccess;
  serverUrl: string;
  certificates: Pick<Certificates, "serverCa" | "clientCa">;
}

/** What adds objects to a cluster: the manifests folder and HelmCharts, which may hold any, and the built-in parts' own. */
export function addOnParts({ config, clock, log, api: access, serverUrl, certificates }: AddOnDeps): Part[] {
  const { dataDirectory } = config;
  const depsOf = (name: string, ...groups: string[]) => ({
    client: access.clientFor(authenticatedUser(`system:${name}`, ...groups), name),
    clock,
    log: log.named(name),
    nodeName: config.node.name,
  });
  const folder = { directory: join(dataDirectory, "server/manifests"), disabled: config.disabledManifests };
  const api = { url: serverUrl, serverCa: certificates.serverCa.certificate, clientCa: certificates.clientCa };
  const manifests: Part = (signal) => runManifests({ ...depsOf("deploy", MASTERS_GROUP), ...folder }, signal);
  const helm: Part = (signal) => runHelm({ ...depsOf("helm-controller", MASTERS_GROUP), dataDirectory, api }, signal);
  const runtimes: Part = (signal) => runRuntimeClasses(depsOf("runtimes"), signal);
  const serverClient = access.clientFor(SERVER_USER, "ingress-controller");
  const localPath = {
    ...config.localStorage,
    client: access.clientFor(authenticatedUser(LOCAL_PATH_USER), "local-path-provisioner"),
    clock,
    log: log.named("local-path"),
    isServed: config.apiServer.isEnabled,
    clientCa: certificates.clientCa,
    askKubelet: access.askKubelet,
  };
  return [
    manifests,
    ...(config.disabled.helm ? [] : [helm]),
    ...(config.disabled.runtimes ? [] : [runtimes]),
    (signal) => freeDeletedNames(depsOf("join"), access, signal),
    (signal) => runDnsEndpoints({ ...depsOf("dns"), isEnabled: !config.disabled.dns }, signal),
    (signal) => runRouting({ ...depsOf("ingress-controller"), serverClient, config }, signal),
    (signal) => runLocalPath(localPath, signal),
  ];
}
