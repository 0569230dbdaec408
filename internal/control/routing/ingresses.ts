import type { Ingress, IngressBackend, IngressClass } from "../../api/generated/networking-v1.ts";
import { oldestFirst } from "../../api/object.ts";
import type { Match, Rule } from "../../routing/sites.ts";
import { type Reading, readAnnotations } from "./annotations.ts";
import { DEFAULT_CLASS_ANNOTATION, INGRESS_CONTROLLER } from "./names.ts";
import { certificateIn, isProblem, type LookUps, type Problem, pathMatch, targetOf } from "./references.ts";
import type { SiteBuilder } from "./site-builder.ts";

export interface IngressOutcome {
  ingress: Ingress;
  isServed: boolean;
  problems: Problem[];
}

const [HTTP, HTTPS] = [80, 443];

/** Adds the Ingresses of proa's classes, each on both ports. */
export function planIngresses(
  { ingresses, classes }: { ingresses: readonly Ingress[]; classes: readonly IngressClass[] },
  lookUps: LookUps,
  builder: SiteBuilder,
): IngressOutcome[] {
  const own = classes.filter(({ spec }) => spec.controller === INGRESS_CONTROLLER);
  const usual = own.find(({ metadata }) => metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === "true")?.metadata.name;
  const read = ingresses
    .toSorted(oldestFirst)
    .map((ingress) => ({ ingress, reading: readAnnotations(ingress.metadata.annotations) }))
    .filter(({ ingress, reading }) =>
      own.some(({ metadata }) => metadata.name === (reading.className ?? ingress.spec.ingressClassName ?? usual)),
    );
  // A guarded one comes first, so that no other Ingress for the same path leads past it.
  read.sort((a, b) => Number(b.reading.guards.length > 0) - Number(a.reading.guards.length > 0));
  return read.map(({ ingress, reading }) => planIngress(ingress, reading, lookUps, builder));
}

function planIngress(
  ingress: Ingress,
  { guards, ignored, backendProtocol }: Reading,
  lookUps: LookUps,
  builder: SiteBuilder,
): IngressOutcome {
  const { metadata, spec } = ingress;
  const { namespace } = metadata;
  const isServed = guards.length === 0;
  const problems: Problem[] = [];
  if (!isServed) {
    const message = `not served, since proa cannot enforce ${guards.join(", ")}: remove that, or give the Ingress another controller's class`;
    problems.push({ reason: "UnsupportedAnnotation", message });
  } else if (ignored.length > 0)
    problems.push({ reason: "IgnoredAnnotation", message: `proa ignores ${ignored.join(", ")}` });
  builder.claimPort(HTTP, false);
  builder.claimPort(HTTPS, true);

  const add = (hostname: string, path: Match["path"], { service }: IngressBackend): void => {
    const target = service
      ? targetOf(lookUps, { namespace, name: service.name }, service.port ?? {}, backendProtocol)
      : { reason: "BackendNotFound", message: "a resource backend is not supported: name a Service" };
    if (isProblem(target)) problems.push(target);
    const match = { path, isSingleLabel: hostname.startsWith("*") || undefined };
    const backend = isProblem(target) ? { weight: 1, status: 503 } : { weight: 1, target };
    const rule: Rule = isServed ? { match, backends: [backend] } : { match, backends: [], status: 404 };
    for (const port of [HTTP, HTTPS]) builder.site(port, hostname).rules.push(rule);
  };
  for (const { host = "", http } of spec.rules ?? []) {
    for (const { path = "/", pathType, backend } of http?.paths ?? [])
      add(host, pathMatch(path, pathType === "Exact"), backend);
  }
  const hostnames = spec.rules?.length ? [...new Set(spec.rules.map(({ host = "" }) => host))] : [""];
  for (const hostname of hostnames) if (spec.defaultBackend) add(hostname, undefined, spec.defaultBackend);

  for (const { hosts = hostnames, secretName } of isServed ? (spec.tls ?? []) : []) {
    const certificate = secretName ? certificateIn(lookUps, { namespace, name: secretName }) : undefined;
    if (certificate && isProblem(certificate)) problems.push(certificate);
    else for (const hostname of hosts) builder.site(HTTPS, hostname).certificate ??= certificate;
  }
  return { ingress, isServed, problems };
}
