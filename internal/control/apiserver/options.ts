import { METRICS_GROUP } from "../../api/metrics-facts.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { tlsOf } from "../../pki/credential.ts";
import type { Certificates } from "../cluster/certificates.ts";
import type { ApiServerOptions } from "./server.ts";

/** What the API server takes from the operator's settings and the cluster's certificates. */
export function apiServerOptions(
  config: ServerConfig,
  certificates: Certificates,
): Omit<ApiServerOptions, "store" | "clock" | "log"> {
  const { serviceCidrs, nodePortRange, advertise, apiServer } = config;
  const { serviceAccounts, serving } = apiServer;
  const { serverCa, clientCa, requestHeaderCa, serviceAccountKey } = certificates;
  const [issuer = `https://kubernetes.default.svc.${config.clusterDomain}`, ...formerIssuers] = serviceAccounts.issuers;
  const issuers = [issuer, ...formerIssuers];
  const audiences = serviceAccounts.audiences?.length ? serviceAccounts.audiences : issuers;
  return {
    listen: { ...config.listen, tls: tlsOf(certificates.apiServer), settings: serving.port },
    clusterDns: config.disabled.dns ? undefined : config.clusterDns,
    guards: apiServer,
    isEnabled: (facts) => (facts.group === METRICS_GROUP ? !config.disabled.metrics : apiServer.isEnabled(facts)),
    settings: {
      serviceCidrs,
      nodePortRange,
      advertise,
      runs: { scheduler: !config.disabled.scheduler, controllers: !config.disabled.controllers },
      disabledGates: apiServer.disabledGates,
      serviceAccounts: { ...serviceAccounts, issuers, audiences },
      serving,
      credentials: {
        serverCa: serverCa.certificate,
        clientCa: clientCa.certificate,
        requestHeaderCa: requestHeaderCa.certificate,
        serviceAccountKey,
        get kubeletClient() {
          return certificates.kubeletClient;
        },
        get authProxyClient() {
          return certificates.authProxyClient;
        },
      },
    },
  };
}
