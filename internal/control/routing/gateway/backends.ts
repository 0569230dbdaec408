import { keyText, oldestFirst } from "../../../api/object.ts";
import { parseCertificates } from "../../../pki/credential.ts";
import type { Target } from "../../../routing/sites.ts";
import { isProblem, type Problem, targetOf } from "../references.ts";
import { type GatewayContext, mayRefer } from "./context.ts";
import type { BackendTlsPolicy, Reference } from "./types.ts";

export interface ResolvedBackend {
  target?: Target;
  problem?: Problem;
  policy?: BackendTlsPolicy;
}

export function resolveBackend(
  reference: Reference,
  from: { kind: string; namespace: string },
  context: GatewayContext,
): ResolvedBackend {
  const { group = "", kind = "Service", namespace = from.namespace, name, port } = reference;
  if (group !== "" || kind !== "Service")
    return { problem: { reason: "InvalidKind", message: `${name} is no Service` } };
  if (!mayRefer(context, from, { kind, namespace, name })) {
    return {
      problem: {
        reason: "RefNotPermitted",
        message: `no ReferenceGrant allows the Service ${keyText({ namespace, name })}`,
      },
    };
  }
  const found = targetOf(context, { namespace, name }, { number: port });
  if (isProblem(found)) return { problem: found };
  const target = { ...found, isHttp2: found.isHttp2 || from.kind === "GRPCRoute" };
  const policies = context.objects.backendtlspolicies
    .filter(({ metadata }) => metadata.namespace === namespace)
    .sort(oldestFirst);
  const aimedAt = (sectionName: string | undefined) =>
    policies.find(({ spec }) =>
      spec.targetRefs?.some((it) => it.kind === kind && it.name === name && it.sectionName === sectionName),
    );
  const policy = aimedAt(target.portName) ?? aimedAt(undefined);
  if (policy === undefined) return { target };
  const tls = trustOf(policy, context);
  // Without its trust, nothing is sent.
  return isProblem(tls) ? { policy } : { target: { ...target, tls }, policy };
}

export function trustOf(
  { metadata: { namespace }, spec }: BackendTlsPolicy,
  context: GatewayContext,
): NonNullable<Target["tls"]> | Problem {
  const { caCertificateRefs = [], wellKnownCACertificates, hostname, subjectAltNames } = spec.validation ?? {};
  if (subjectAltNames?.length || !hostname)
    return { reason: "Invalid", message: "give a hostname, and no subjectAltNames" };
  if (wellKnownCACertificates === "System") return { hostname };
  const bundles = caCertificateRefs.map(
    ({ kind, name }) => (kind === "ConfigMap" && context.configMap({ namespace, name })?.data?.["ca.crt"]) || "",
  );
  if (bundles.length > 0 && bundles.every((pem) => parseCertificates(pem).length > 0))
    return { hostname, ca: bundles.join("\n") };
  return {
    reason: "NoValidCACertificate",
    message: "each of caCertificateRefs must be a ConfigMap with a certificate in ca.crt",
  };
}
