import { CONFIG_MAPS, type ConfigMap, NAMESPACES, type Namespace } from "../../../api/generated/core-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { Cluster } from "../cluster.ts";
import { type DefaultSet, unstored } from "./default-set.ts";

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

export function coreDefaults({ settings, clock }: Cluster): DefaultSet[] {
  const namespaces: DefaultSet<Namespace> = {
    resource: NAMESPACES,
    objects: SYSTEM_NAMESPACES.map((name) =>
      unstored<Namespace>({
        metadata: { name, labels: { "kubernetes.io/metadata.name": name } },
        spec: { finalizers: ["kubernetes"] },
        status: { phase: "Active" },
      }),
    ),
  };
  const authentication: DefaultSet<ConfigMap> = {
    ...systemConfigMap("extension-apiserver-authentication", {
      "client-ca-file": settings.credentials.clientCa,
      "requestheader-allowed-names": '["system:auth-proxy"]',
      "requestheader-client-ca-file": settings.credentials.requestHeaderCa,
      "requestheader-extra-headers-prefix": '["X-Remote-Extra-"]',
      "requestheader-group-headers": '["X-Remote-Group"]',
      "requestheader-username-headers": '["X-Remote-User"]',
    }),
    repair: (existing, { data }) =>
      hasLabels(data, existing.data) ? undefined : { ...existing, data: { ...existing.data, ...data } },
  };
  const since = formatTime(clock.nowMs()).slice(0, 10);
  return [
    namespaces,
    authentication,
    systemConfigMap("kube-apiserver-legacy-service-account-token-tracking", { since }),
  ];
}

/** For `cluster.shared`: from now on, a system namespace that is deleted is made again. */
export function restoreSystemNamespaces(cluster: Cluster): () => void {
  const { client, log } = cluster;
  return cluster.cached(NAMESPACES).subscribe(({ current, object }) => {
    const { name } = object.metadata;
    if (current !== undefined || !SYSTEM_NAMESPACES.includes(name)) return;
    // A listener runs within the deletion's own turn, which must end first.
    Promise.resolve()
      .then(() => ignoring("AlreadyExists", client.create(NAMESPACES, { metadata: { name } })))
      .catch((error: unknown) => log.error("cannot restore a system namespace", { name, error }));
  });
}

function systemConfigMap(name: string, data: Record<string, string>): DefaultSet<ConfigMap> {
  return {
    resource: CONFIG_MAPS,
    objects: [unstored<ConfigMap>({ metadata: { name, namespace: "kube-system" }, data })],
  };
}
