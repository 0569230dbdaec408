import { METRICS_GROUP } from "../../api/metrics-facts.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import type { Certificates } from "../cluster/certificates.ts";
import type { ApiServerOptions } from "./server.ts";

/** What the API server takes from the operator's settings and the cluster's certificates. */
export function apiServerOptions(
  config: ServerConfig,
  certificates: Certificates,
): Omit<ApiServerOptions, "store" | "clock" | "log"> {
  const { serviceCidrs, nodePortRange, advertise, apiServer } = config;
  const { serverCa, clientCa, requestHeaderCa, serviceAccountKey, kubeletClient, authProxyClient } = certificates;
  const tls = {
    cert: certificates.apiServer.certificate,
    key: certificates.apiServer.key,
    clientCa: clientCa.certificate,
  };
  return {
    listen: { ...config.listen, tls },
    clusterDns: config.disabled.dns ? undefined : config.clusterDns,
    admissionPlugins: apiServer.admissionPlugins,
    isEnabled: (facts) => (facts.group === METRICS_GROUP ? !config.disabled.metrics : apiServer.isEnabled(facts)),
    settings: {
      serviceCidrs,
      nodePortRange,
      advertise,
      runs: { scheduler: !config.disabled.scheduler, controllers: !config.disabled.controllers },
      disabledGates: apiServer.disabledGates,
      serviceAccountIssuer: apiServer.serviceAccountIssuer ?? `https://kubernetes.default.svc.${config.clusterDomain}`,
      credentials: {
        serverCa: serverCa.certificate,
        clientCa: clientCa.certificate,
        requestHeaderCa: requestHeaderCa.certificate,
        serviceAccountKey,
        kubeletClient: { cert: kubeletClient.certificate, key: kubeletClient.key },
        authProxyClient: { cert: authProxyClient.certificate, key: authProxyClient.key },
      },
    },
  };
}
