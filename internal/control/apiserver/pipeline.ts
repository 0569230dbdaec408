import type { Client } from "../../client/client.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ApiServerArguments } from "../../config/apiserver-arguments.ts";
import type { Store } from "../../kine/store.ts";
import type { Logger } from "../../log/logger.ts";
import { AdmissionChain } from "./admission/chain.ts";
import { createAdmissionPlugins } from "./admission/plugins.ts";
import { loadAuthentication } from "./authn/authentication.ts";
import { authorize, loadAuthorization } from "./authz/chain.ts";
import type { Cluster, ClusterSettings } from "./cluster.ts";
import type { Pipeline } from "./registry/dispatch.ts";
import type { Registry } from "./registry/registry.ts";

export interface PipelineOptions {
  store: Store;
  clock: Clock;
  log: Logger;
  settings: ClusterSettings;
  /** The stages that a request must pass. */
  guards: Pick<ApiServerArguments, "authentication" | "authorization" | "admissionPlugins" | "audit">;
}

/** Reads the files that set up the stages. The caller disposes of the auditor. */
export async function openPipeline(options: PipelineOptions, registry: Registry, client: Client): Promise<Pipeline> {
  const { settings, clock, log, store, guards } = options;
  const made = new Map<unknown, unknown>();
  const cluster: Cluster = {
    settings,
    authentication: await loadAuthentication(guards.authentication, options),
    authorization: await loadAuthorization(guards.authorization, options),
    clock,
    log,
    store,
    client,
    served: registry.served.map(({ resource }) => resource),
    cached: (resource) => registry.cached(resource),
    authorize: (user, access) => authorize(cluster, user, access),
    shared<T>(make: (cluster: Cluster) => T): T {
      if (!made.has(make)) made.set(make, make(cluster));
      return made.get(make) as T;
    },
  };
  const { configFile } = guards.admissionPlugins;
  const podSecurity =
    configFile && (await (await import("./admission/configuration.ts")).readAdmissionFile(configFile));
  const admission = new AdmissionChain(createAdmissionPlugins({ registry, podSecurity }, guards.admissionPlugins));
  const { policyFile } = guards.audit;
  const auditor =
    policyFile && (await (await import("./audit/auditor.ts")).openAuditor({ ...guards.audit, policyFile }, options));
  return { cluster, registry, admission, auditor };
}
