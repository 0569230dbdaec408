import { type FieldError, invalid, notSupported, required } from "../../../api/field-error.ts";
import type { TypedLocalObjectReference } from "../../../api/generated/core-v1.ts";
import type * as networking from "../../../api/generated/networking-v1.ts";
import { dns1035LabelErrors, dnsSubdomainErrors, type NameRule, pathSegmentErrors } from "../../../api/names.ts";
import { checkEach, checkName, checkRequired } from "../validation/basics.ts";
import { each, fields, ifSet, optionalName, present, requiredName, when } from "../validation/combinators.ts";
import { lateRule } from "../validation/late-rules.ts";
import { checkHostName } from "../validation/load-balancer.ts";
import { checkPortNumber, portNameErrors } from "../validation/ports.ts";

const PATH_TYPES = ["Exact", "ImplementationSpecific", "Prefix"];
const AMBIGUOUS_SEQUENCES = ["//", "/./", "/../", "%2f", "%2F"];
const AMBIGUOUS_ENDINGS = ["/..", "/."];

export function checkIngressSpec(spec: networking.IngressSpec): FieldError[] {
  return [
    ...when(!spec.rules && !spec.defaultBackend, invalid("spec", undefined, "set `defaultBackend` or `rules`")),
    ...checkSpecFields("spec", spec),
  ];
}

export const checkTypedReference = fields<TypedLocalObjectReference>({
  apiGroup: optionalName(dnsSubdomainErrors),
  kind: requiredName(pathSegmentErrors),
  name: requiredName(pathSegmentErrors),
});

const hostErrors: NameRule = (host) => {
  if (!host.includes("*")) return dnsSubdomainErrors(host);
  if (host.startsWith("*.")) return dnsSubdomainErrors(`a${host.slice(1)}`);
  return ["may have '*' only as its whole first part, as in '*.example.com'"];
};

const checkSpecFields = fields<networking.IngressSpec>({
  defaultBackend: ifSet<networking.IngressBackend>(checkBackend),
  rules: each(checkRule),
  tls: each(
    fields<networking.IngressTLS>({
      hosts: each(optionalName(hostErrors)),
      secretName: (path, name) => lateRule("secret name", optionalName(dnsSubdomainErrors)(path, name)),
    }),
  ),
  ingressClassName: optionalName(dnsSubdomainErrors),
});

function checkRule(path: string, { host, http }: networking.IngressRule): FieldError[] {
  const pathsPath = `${path}.http.paths`;
  const httpErrors = http
    ? [...present(pathsPath, http.paths), ...checkEach(pathsPath, http.paths, checkHttpPath)]
    : [];
  return [
    ...(host ? checkHostName(`${path}.host`, host, hostErrors) : []),
    ...(host?.includes("*") ? lateRule("rule of a wildcard host", httpErrors) : httpErrors),
  ];
}

function checkHttpPath(at: string, { pathType, path = "", backend }: networking.HTTPIngressPath): FieldError[] {
  if (pathType === undefined || pathType === null)
    return [required(`${at}.pathType`, `use ${PATH_TYPES.join(" or ")}`)];
  return [
    ...(PATH_TYPES.includes(pathType)
      ? checkName(`${at}.path`, path, pathType === "ImplementationSpecific" ? freePathErrors : plainPathErrors)
      : [notSupported(`${at}.pathType`, pathType, PATH_TYPES)]),
    ...checkBackend(`${at}.backend`, backend),
  ];
}

const freePathErrors: NameRule = (path) => (path === "" || path.startsWith("/") ? [] : ["must be an absolute path"]);

const plainPathErrors: NameRule = (path) => [
  ...(path.startsWith("/") ? [] : ["must be an absolute path"]),
  ...AMBIGUOUS_SEQUENCES.filter((text) => path.includes(text)).map((text) => `must not contain '${text}'`),
  ...AMBIGUOUS_ENDINGS.filter((text) => path.endsWith(text)).map((text) => `must not end with '${text}'`),
];

function checkBackend(path: string, { service, resource }: networking.IngressBackend): FieldError[] {
  if (resource && !service) return checkTypedReference(`${path}.resource`, resource);
  if (resource || !service) return [invalid(path, undefined, "set exactly one of `service` and `resource`")];
  return [
    ...checkRequired(`${path}.service.name`, service.name, dns1035LabelErrors),
    ...checkBackendPort(path, service.port),
  ];
}

function checkBackendPort(path: string, { name, number }: networking.ServiceBackendPort): FieldError[] {
  if (name && number) return [invalid(path, undefined, "set the port's name or its number, not both")];
  if (name) return checkName(`${path}.service.port.name`, name, portNameErrors);
  return number
    ? checkPortNumber(`${path}.service.port.number`, number)
    : [required(path, "set the port's name or number")];
}
