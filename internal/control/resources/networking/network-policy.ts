import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type * as networking from "../../../api/generated/networking-v1.ts";
import { NETWORK_POLICIES, type NetworkPolicy } from "../../../api/generated/networking-v1.ts";
import { formatSelector } from "../../../api/labels.ts";
import { cidrContains } from "../../../net/ip.ts";
import { parseLegacyCidr } from "../../../net/legacy.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn, orNone } from "../tables/common.ts";
import { checkLegacyCidr, cidrWarnings } from "../validation/addresses.ts";
import { checkEach, checkName, checkOneOf } from "../validation/basics.ts";
import { each, fields, oneOf, when } from "../validation/combinators.ts";
import { checkLabelSelector } from "../validation/labels.ts";
import { checkPortNumber, PROTOCOLS, portNameErrors } from "../validation/ports.ts";
import { countSpecChange, startGeneration } from "./generation.ts";

export const networkPolicyStrategy: Strategy<NetworkPolicy> = {
  resource: NETWORK_POLICIES,
  setDefaults({ spec }) {
    const { ingress = [], egress = [] } = spec;
    for (const port of [...ingress, ...egress].flatMap(({ ports = [] }) => ports)) port.protocol ??= "TCP";
    spec.policyTypes ??= egress.length > 0 ? ["Ingress", "Egress"] : ["Ingress"];
  },
  prepareForCreate: startGeneration,
  prepareForUpdate: countSpecChange,
  validate: ({ spec }) => checkSpec("spec", spec),
  validateUpdate: ({ spec }) => checkSpec("spec", spec),
  warnings: ({ spec: { ingress = [], egress = [] } }) => [
    ...ingress.flatMap(({ from }, index) => peerWarnings(`spec.ingress[${index}].from`, from)),
    ...egress.flatMap(({ to }, index) => peerWarnings(`spec.egress[${index}].to`, to)),
  ],
  columns: [
    nameColumn,
    {
      name: "Pod-Selector",
      description: "The pods that it applies to.",
      cell: ({ spec }) => orNone(formatSelector(spec.podSelector)),
    },
    ageColumn,
  ],
};

const checkSpec = fields<networking.NetworkPolicySpec>({
  podSelector: checkLabelSelector,
  ingress: each(fields<networking.NetworkPolicyIngressRule>({ ports: each(checkPort), from: each(checkPeer) })),
  egress: each(fields<networking.NetworkPolicyEgressRule>({ ports: each(checkPort), to: each(checkPeer) })),
  policyTypes: (path, types = []) =>
    types.length > 2
      ? [invalid(path, types, "may hold at most 2 values")]
      : checkEach(path, types, oneOf("Ingress", "Egress")),
});

function checkPort(path: string, { protocol, port, endPort }: networking.NetworkPolicyPort): FieldError[] {
  const [portPath, endPath] = [`${path}.port`, `${path}.endPort`];
  const protocolErrors = checkOneOf(`${path}.protocol`, protocol, PROTOCOLS);
  if (typeof port !== "number") {
    return [
      ...protocolErrors,
      ...when(endPort !== undefined, invalid(endPath, endPort, "needs `port` to be a number")),
      ...(port === undefined ? [] : checkName(portPath, port, portNameErrors)),
    ];
  }
  return [
    ...protocolErrors,
    ...checkPortNumber(portPath, port),
    ...when((endPort ?? port) < port, invalid(endPath, endPort, "cannot be below `port`")),
    ...checkPortNumber(endPath, endPort),
  ];
}

function checkPeer(
  path: string,
  { podSelector, namespaceSelector, ipBlock }: networking.NetworkPolicyPeer,
): FieldError[] {
  const selects = podSelector !== undefined || namespaceSelector !== undefined;
  return [
    ...checkLabelSelector(`${path}.podSelector`, podSelector),
    ...checkLabelSelector(`${path}.namespaceSelector`, namespaceSelector),
    ...(ipBlock ? checkIpBlock(`${path}.ipBlock`, ipBlock) : []),
    ...when(!selects && !ipBlock, required(path, "set podSelector, namespaceSelector or ipBlock")),
    ...when(selects && ipBlock, forbidden(path, "an ipBlock needs a peer of its own, without selectors")),
  ];
}

function checkIpBlock(path: string, { cidr, except }: networking.IPBlock): FieldError[] {
  if (cidr === "") return [required(`${path}.cidr`)];
  const whole = parseLegacyCidr(cidr);
  if (whole === undefined) return checkLegacyCidr(`${path}.cidr`, cidr);
  return checkEach(`${path}.except`, except, (at, text) => {
    const part = parseLegacyCidr(text);
    if (part === undefined) return checkLegacyCidr(at, text);
    const isInside = cidrContains(whole, part.ip) && writtenLength(text) > writtenLength(cidr);
    return when(!isInside, invalid(at, text, "must be a smaller range inside `cidr`"));
  });
}

/** Upstream compares these as written, even for an IPv4 range that is mapped into IPv6. */
function writtenLength(cidr: string): number {
  return Number(cidr.split("/")[1]);
}

function peerWarnings(path: string, peers: networking.NetworkPolicyPeer[] = []): string[] {
  return peers.flatMap(({ ipBlock }, index) => {
    if (ipBlock === undefined) return [];
    const at = `${path}[${index}].ipBlock`;
    return [
      ...cidrWarnings(`${at}.cidr`, ipBlock.cidr),
      ...(ipBlock.except ?? []).flatMap((text, exceptIndex) => cidrWarnings(`${at}.except[${exceptIndex}]`, text)),
    ];
  });
}
