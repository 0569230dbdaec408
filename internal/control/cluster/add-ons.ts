import { join } from "node:path";
import { authenticatedUser, MASTERS_GROUP } from "../../api/user.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import type { Part } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { ApiServer } from "../apiserver/server.ts";
import type { Certificates } from "./certificates.ts";
import { runHelm } from "./helm/run.ts";
import { runManifests } from "./manifests/run.ts";

export interface AddOnDeps {
  config: ServerConfig;
  clock: Clock;
  log: Logger;
  clientFor: ApiServer["clientFor"];
  serverUrl: string;
  certificates: Pick<Certificates, "serverCa" | "clientCa">;
}

/** What installs the operator's own software: the manifests folder, and HelmCharts. Either may hold any object. */
export function addOnParts({ config, clock, log, clientFor, serverUrl, certificates }: AddOnDeps): Part[] {
  const { dataDirectory } = config;
  const depsOf = (name: string) => ({
    client: clientFor(authenticatedUser(`system:${name}`, MASTERS_GROUP), name),
    clock,
    log: log.named(name),
    nodeName: config.node.name,
  });
  const folder = { directory: join(dataDirectory, "server/manifests"), disabled: config.disabledManifests };
  const api = { url: serverUrl, serverCa: certificates.serverCa.certificate, clientCa: certificates.clientCa };
  const manifests: Part = (signal) => runManifests({ ...depsOf("deploy"), ...folder }, signal);
  const helm: Part = (signal) => runHelm({ ...depsOf("helm-controller"), dataDirectory, api }, signal);
  return config.disabled.helm ? [manifests] : [manifests, helm];
}
