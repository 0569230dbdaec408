import { hasCorpus, readCorpusDefinitions } from "./corpus.ts";

const group = "gateway.networking.k8s.io";
const kindOf = (kind, plural, version = "v1") => ({
  group,
  version,
  kind,
  plural,
  namespaced: kind !== "GatewayClass",
});

export const GATEWAY_CLASSES = kindOf("GatewayClass", "gatewayclasses");
export const GATEWAYS = kindOf("Gateway", "gateways");
export const HTTP_ROUTES = kindOf("HTTPRoute", "httproutes");
export const GRPC_ROUTES = kindOf("GRPCRoute", "grpcroutes");
export const REFERENCE_GRANTS = kindOf("ReferenceGrant", "referencegrants", "v1beta1");
export const BACKEND_TLS_POLICIES = kindOf("BackendTLSPolicy", "backendtlspolicies");

/** The Gateway API's own CRDs where the corpus is at hand, and otherwise ones that take anything. */
export function gatewayDefinitions() {
  if (hasCorpus) return readCorpusDefinitions("gateway-api-crds");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const kinds = [GATEWAY_CLASSES, GATEWAYS, HTTP_ROUTES, GRPC_ROUTES, REFERENCE_GRANTS, BACKEND_TLS_POLICIES];
  return kinds.map(({ kind, plural, version, namespaced }) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" } },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? "Namespaced" : "Cluster",
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  }));
}
