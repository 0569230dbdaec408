import { type FieldError, required } from "../../../api/field-error.ts";
import {
  ENDPOINTS,
  type EndpointAddress,
  type EndpointSubset,
  type Endpoints,
} from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { hostAndPort } from "../../../net/ip.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { briefList, SHOWN_ITEMS } from "../tables/brief-list.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEndpointIp, ipWarnings } from "../validation/addresses.ts";
import { checkEach, checkRequired } from "../validation/basics.ts";
import { each, fields, optionalName, when } from "../validation/combinators.ts";
import { checkPortNumber, checkProtocol } from "../validation/ports.ts";

export const endpointsStrategy: Strategy<Endpoints> = {
  resource: ENDPOINTS,
  deprecation: "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",
  createsOnUpdate: true,
  setDefaults({ subsets = [] }) {
    for (const port of subsets.flatMap(({ ports = [] }) => ports)) port.protocol ||= "TCP";
  },
  validate: ({ subsets }) => checkEach("subsets", subsets, checkSubset),
  validateUpdate: ({ subsets }, old) =>
    semanticEqual(subsets, old.subsets) ? [] : checkEach("subsets", subsets, checkSubset),
  warnings: addressWarnings,
  columns: [
    nameColumn,
    { name: "Endpoints", description: "The ready addresses and ports.", cell: endpointsText },
    ageColumn,
  ],
};

const checkAddresses = each(
  fields<EndpointAddress>({
    ip: checkEndpointIp,
    hostname: optionalName(dnsLabelErrors),
    nodeName: optionalName(dnsSubdomainErrors),
  }),
);

function checkSubset(path: string, { addresses, notReadyAddresses, ports = [] }: EndpointSubset): FieldError[] {
  return [
    ...when(!addresses && !notReadyAddresses, required(path, "give `addresses` or `notReadyAddresses`")),
    ...checkAddresses(`${path}.addresses`, addresses),
    ...checkAddresses(`${path}.notReadyAddresses`, notReadyAddresses),
    ...checkEach(`${path}.ports`, ports, (at, { name, port, protocol, appProtocol }) => [
      ...(name || ports.length > 1 ? checkRequired(`${at}.name`, name, dnsLabelErrors) : []),
      ...checkPortNumber(`${at}.port`, port),
      ...checkProtocol(`${at}.protocol`, protocol),
      ...optionalName(qualifiedNameErrors)(`${at}.appProtocol`, appProtocol),
    ]),
  ];
}

function addressWarnings({ metadata, subsets = [] }: Endpoints): string[] {
  if (metadata.labels?.["endpoints.kubernetes.io/managed-by"] === "endpoint-controller") return [];
  return subsets.flatMap((subset, subsetIndex) =>
    (["addresses", "notReadyAddresses"] as const).flatMap((list) =>
      (subset[list] ?? []).flatMap(({ ip }, index) => ipWarnings(`subsets[${subsetIndex}].${list}[${index}].ip`, ip)),
    ),
  );
}

function endpointsText({ subsets }: Endpoints): string {
  if (subsets === undefined) return "<none>";
  const total = subsets.reduce((sum, { addresses = [], ports }) => sum + addresses.length * (ports?.length ?? 1), 0);
  const first = subsets.flatMap(({ addresses = [], ports }) => {
    const ips = addresses.slice(0, SHOWN_ITEMS).map(({ ip }) => ip);
    return ports?.slice(0, SHOWN_ITEMS).flatMap(({ port }) => ips.map((ip) => hostAndPort(ip, port))) ?? ips;
  });
  return briefList(first, total);
}
