import { type FieldError, invalid, required, tooMany } from "../../../api/field-error.ts";
import {
  ENDPOINT_SLICES,
  type Endpoint,
  type EndpointHints,
  type EndpointPort,
  type EndpointSlice,
} from "../../../api/generated/discovery-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import {
  dnsLabelErrors,
  dnsSubdomainErrors,
  labelValueErrors,
  type NameRule,
  qualifiedNameErrors,
} from "../../../api/names.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { briefList } from "../tables/brief-list.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkCanonicalIp, checkEndpointIp, checkLegacyIp, ipWarnings } from "../validation/addresses.ts";
import { checkEach, checkImmutable, checkName, checkOneOf, checkRequired, uniqueness } from "../validation/basics.ts";
import { type Check, fields, optionalName, requiredOneOf, when } from "../validation/combinators.ts";
import { PROTOCOLS } from "../validation/ports.ts";

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;
const MAX_PORTS = 20_000;
const MAX_HINTS = 8;
const HOSTNAME_LABEL = "kubernetes.io/hostname";
const CONTROLLERS = ["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

export const endpointSliceStrategy: Strategy<EndpointSlice> = {
  resource: ENDPOINT_SLICES,
  setDefaults({ ports }) {
    for (const port of ports ?? []) {
      port.name ??= "";
      port.protocol ??= "TCP";
    }
  },
  prepareForCreate(slice) {
    slice.metadata.generation = 1;
    dropTopology(slice, undefined);
  },
  prepareForUpdate(slice, old) {
    const content = ({ metadata, addressType, endpoints, ports }: EndpointSlice) => [
      metadata.labels,
      addressType,
      endpoints,
      ports,
    ];
    if (!semanticEqual(content(slice), content(old))) slice.metadata.generation = (old.metadata.generation ?? 0) + 1;
    if (!semanticEqual(slice.endpoints, old.endpoints)) dropTopology(slice, old);
  },
  validate: checkSlice,
  validateUpdate: (slice, old) => [
    ...checkSlice(semanticEqual(slice.endpoints, old.endpoints) ? { ...slice, endpoints: null } : slice),
    ...checkImmutable("addressType", slice.addressType, old.addressType),
  ],
  warnings: (slice, old) => [
    ...(old === undefined && slice.addressType === "FQDN" ? ["spec.addressType: FQDN endpoints are deprecated"] : []),
    ...addressWarnings(slice),
  ],
  columns: [
    nameColumn,
    { name: "AddressType", description: "The kind of address that it holds.", cell: ({ addressType }) => addressType },
    {
      name: "Ports",
      description: "The ports of each endpoint.",
      cell: ({ ports }) => briefList((ports ?? []).map(({ port, name }) => String(port ?? name ?? "*"))) || "<unset>",
    },
    {
      name: "Endpoints",
      description: "The endpoints' addresses.",
      cell: ({ endpoints }) => briefList((endpoints ?? []).flatMap(({ addresses }) => addresses ?? [])) || "<unset>",
    },
    ageColumn,
  ],
};

/** `deprecatedTopology` cannot be written any more. A node's name that it held moves to `nodeName`. */
function dropTopology({ endpoints }: EndpointSlice, old: EndpointSlice | undefined): void {
  const knownNodes = new Set(old?.endpoints?.map(({ deprecatedTopology }) => deprecatedTopology?.[HOSTNAME_LABEL]));
  for (const endpoint of endpoints ?? []) {
    const node = endpoint.deprecatedTopology?.[HOSTNAME_LABEL];
    if (node && knownNodes.has(node) && dnsSubdomainErrors(node).length === 0) endpoint.nodeName ??= node;
    delete endpoint.deprecatedTopology;
  }
}

const checkAddressType = requiredOneOf("FQDN", "IPv4", "IPv6");

function checkSlice({ addressType, endpoints, ports }: EndpointSlice): FieldError[] {
  const checkEndpoint = fields<Endpoint>({
    addresses: (path, addresses) => [
      ...when(!addresses?.length, required(path, "give at least one address")),
      ...checkCount(path, addresses, MAX_ADDRESSES),
      ...checkAddresses(path, addresses ?? [], addressType),
    ],
    hostname: optionalName(dnsLabelErrors),
    nodeName: optionalName(dnsSubdomainErrors),
    hints: checkHints,
  });
  const unique = uniqueness();
  const checkPort = fields<EndpointPort>({
    name: (path, name = "") => [...(name ? checkName(path, name, dnsLabelErrors) : []), ...unique(path, name)],
    protocol: (path, protocol) => checkOneOf(path, protocol, PROTOCOLS),
    appProtocol: optionalName(qualifiedNameErrors),
  });
  return [
    ...checkAddressType("addressType", addressType),
    ...checkBounded("endpoints", endpoints, MAX_ENDPOINTS, checkEndpoint),
    ...checkBounded("ports", ports, MAX_PORTS, checkPort),
  ];
}

function checkHints(path: string, { forZones, forNodes }: EndpointHints = {}): FieldError[] {
  const tooManyZones = checkCount(`${path}.forZones`, forZones, MAX_HINTS);
  if (tooManyZones.length > 0) return tooManyZones;
  return [
    ...checkHintNames(`${path}.forZones`, forZones, labelValueErrors),
    ...checkHintNames(`${path}.forNodes`, forNodes, dnsSubdomainErrors),
  ];
}

function checkHintNames(path: string, hints: { name: string }[] | undefined, rule: NameRule): FieldError[] {
  const unique = uniqueness();
  return checkBounded(path, hints, MAX_HINTS, (at, { name }) => [
    ...unique(`${at}.name`, name),
    ...checkName(`${at}.name`, name, rule),
  ]);
}

function checkCount(path: string, items: unknown[] | undefined | null, limit: number): FieldError[] {
  return items && items.length > limit ? [tooMany(path, items.length, limit)] : [];
}

/** The items of a list that is too long go unchecked. */
function checkBounded<T>(path: string, items: T[] | undefined | null, limit: number, check: Check<T>): FieldError[] {
  const errors = checkCount(path, items, limit);
  return errors.length > 0 ? errors : checkEach(path, items, check);
}

function checkAddresses(path: string, addresses: string[], type: string): FieldError[] {
  if (type === "FQDN") return checkEach(path, addresses, (at, name) => checkRequired(at, name, domainNameErrors));
  if (type !== "IPv4" && type !== "IPv6") return [];
  return checkEach(path, addresses, (at, text) => {
    const malformed = (type === "IPv4" ? checkLegacyIp : checkCanonicalIp)(at, text);
    if (malformed.length > 0) return malformed;
    const isOfType = `IPv${parseLegacyIp(text)?.family}` === type;
    return [...when(!isOfType, invalid(path, text, `must be an ${type} address`)), ...checkEndpointIp(at, text)];
  });
}

const domainNameErrors: NameRule = (text) => {
  const name = text.replace(/\.$/, "");
  const labels = name.split(".");
  const errors = dnsSubdomainErrors(name);
  if (errors.length > 0) return errors;
  return labels.length < 2 ? ["must have at least two parts, as in 'db.example'"] : labels.flatMap(dnsLabelErrors);
};

function addressWarnings({ metadata, endpoints }: EndpointSlice): string[] {
  if (CONTROLLERS.includes(metadata.labels?.["endpointslice.kubernetes.io/managed-by"] ?? "")) return [];
  return (endpoints ?? []).flatMap(({ addresses }, endpointIndex) =>
    (addresses ?? []).flatMap((text, index) => ipWarnings(`endpoints[${endpointIndex}].addresses[${index}]`, text)),
  );
}
