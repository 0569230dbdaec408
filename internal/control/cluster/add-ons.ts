import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { LOCAL_PATH_USER } from "../../api/local-path.ts";
import { authenticatedUser, MASTERS_GROUP } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import { Election } from "../../client/leader-election.ts";
import type { Clock } from "../../clock/clock.ts";
import { resolveElection } from "../../config/component-arguments.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { untilLull } from "../../lifecycle/lull.ts";
import { type Part, runAll } from "../../lifecycle/run.ts";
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
  /** Whether other servers may be running them too. */
  hasRivals: boolean;
}

const LEASE_NAME = "proa-add-ons";

/** What adds objects to a cluster: the manifests folder and HelmCharts, which may hold any, and the built-in parts' own. */
export function addOnParts(deps: AddOnDeps): Part[] {
  const { config, api, clock, log } = deps;
  const folder = { directory: join(config.dataDirectory, "server/manifests"), disabled: config.disabledManifests };
  const elected: Part = (signal) => {
    const identity = `${config.node.name}_${randomUUID()}`;
    const client = api.clientFor(SERVER_USER, LEASE_NAME);
    const election = new Election({
      ...resolveElection(LEASE_NAME, []),
      identity,
      client,
      clock,
      log: log.named("add-ons"),
    });
    return election.run(
      (term) =>
        runAll(
          onOneServer(deps, (it) => it.guardedBy(term.check)),
          term.signal,
        ),
      signal,
    );
  };
  return [
    (signal) => runManifests({ ...partDeps(deps, "deploy", MASTERS_GROUP), ...folder }, signal),
    (signal) => freeDeletedNames(partDeps(deps, "join"), api, signal),
    ...(deps.hasRivals ? [elected] : onOneServer(deps, (client) => client)),
  ];
}

function onOneServer(given: AddOnDeps, guard: (client: Client) => Client): Part[] {
  const { config, clock, log, serverUrl, certificates } = given;
  const clientFor: ApiAccess["clientFor"] = (user, userAgent) => guard(given.api.clientFor(user, userAgent));
  const deps = { ...given, api: { ...given.api, clientFor } };
  const forHelm = {
    dataDirectory: config.dataDirectory,
    api: { url: serverUrl, serverCa: certificates.serverCa.certificate, clientCa: certificates.clientCa },
  };
  const helm: Part = async (signal) => {
    await untilLull(clock, signal);
    await runHelm({ ...partDeps(deps, "helm-controller", MASTERS_GROUP), ...forHelm }, signal);
  };
  const runtimes: Part = (signal) => runRuntimeClasses(partDeps(deps, "runtimes"), signal);
  const serverClient = clientFor(SERVER_USER, "ingress-controller");
  const localPath = {
    ...config.localStorage,
    client: clientFor(authenticatedUser(LOCAL_PATH_USER), "local-path-provisioner"),
    clock,
    log: log.named("local-path"),
    isServed: config.apiServer.isEnabled,
    clientCa: certificates.clientCa,
    askKubelet: given.api.askKubelet,
  };
  return [
    ...(config.disabled.helm ? [] : [helm]),
    ...(config.disabled.runtimes ? [] : [runtimes]),
    (signal) => runDnsEndpoints({ ...partDeps(deps, "dns"), isEnabled: !config.disabled.dns }, signal),
    (signal) => runRouting({ ...partDeps(deps, "ingress-controller"), serverClient, config }, signal),
    (signal) => runLocalPath(localPath, signal),
  ];
}

function partDeps({ api, config, clock, log }: AddOnDeps, name: string, ...groups: string[]) {
  const client = api.clientFor(authenticatedUser(`system:${name}`, ...groups), name);
  return { client, clock, log: log.named(name), nodeName: config.node.name };
}
