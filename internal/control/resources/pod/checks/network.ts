import { type FieldError, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../../api/names.ts";
import { checkLegacyIp } from "../../validation/addresses.ts";
import { checkEach } from "../../validation/basics.ts";
import { type Check, each, fields, ifSet, optionalName, when } from "../../validation/combinators.ts";

export const checkHostAliases = each(
  fields<core.HostAlias>({ ip: checkLegacyIp, hostnames: each(optionalName(dnsSubdomainErrors)) }),
);

// These are the limits of the C library's resolver.
const MAX_NAMESERVERS = 3;
const MAX_SEARCHES = 32;
const MAX_SEARCH_LINE_BYTES = 2048;

function atMost(limit: number): Check<string[]> {
  return (path, items) => when(items.length > limit, invalid(path, items, `must have at most ${limit} items`));
}

const searchDomainErrors: NameRule = (text) => {
  const name = text.replace(/\.$/, "");
  const isValid = name.split(".").every((label) => /^_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?$/.test(label));
  return text === "." || (isValid && name.length <= 253) ? [] : ["must be a lowercase DNS name, which may hold '_'"];
};

const checkDnsFields = fields<core.PodDNSConfig>({
  nameservers: ifSet(atMost(MAX_NAMESERVERS), each(checkLegacyIp)),
  searches: ifSet(atMost(MAX_SEARCHES), each(optionalName(searchDomainErrors)), (path, searches) =>
    when(
      Buffer.byteLength(searches.join(" ")) > MAX_SEARCH_LINE_BYTES,
      invalid(path, searches, `must fit in ${MAX_SEARCH_LINE_BYTES} characters, with a space between items`),
    ),
  ),
  options: each((path, { name }) => when(!name, required(path, "an option needs a name"))),
});

export function checkDnsConfig(path: string, { dnsPolicy, dnsConfig }: core.PodSpec): FieldError[] {
  if (dnsPolicy !== "None" || dnsConfig?.nameservers) return checkDnsFields(path, dnsConfig);
  return [required(dnsConfig ? `${path}.nameservers` : path, "dnsPolicy: None needs at least one nameserver")];
}

/** In a template, `hostPort` may be left for the pod's default to fill in. */
export function checkHostNetworkPorts(specPath: string, { hostNetwork, containers }: core.PodSpec): FieldError[] {
  if (!hostNetwork) return [];
  return checkEach(`${specPath}.containers`, containers, (path, { ports }) =>
    checkEach(`${path}.ports`, ports, (at, { containerPort, hostPort = containerPort }) =>
      when(
        hostPort !== containerPort,
        invalid(`${at}.hostPort`, hostPort, "must equal containerPort with hostNetwork"),
      ),
    ),
  );
}
