import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import type { ServiceReference, WebhookClientConfig } from "../../../api/generated/admissionregistration-v1.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { parseUrl } from "../../../net/url.ts";
import { fields, optionalName, present } from "../validation/combinators.ts";
import { checkPortNumber } from "../validation/ports.ts";

/** Where a webhook is reached. */
export function checkClientConfig(path: string, { url, service }: WebhookClientConfig): FieldError[] {
  if ((url === undefined) === (service === undefined)) return [required(path, "give either url or service")];
  return url === undefined ? checkService(`${path}.service`, service) : checkUrl(`${path}.url`, url);
}

function checkUrl(path: string, url: string): FieldError[] {
  const form = "use https://host[/path]";
  const parts = parseUrl(url);
  if (parts === undefined) return [required(path, `is not a URL: ${form}`)];
  const problems = Object.entries({
    "must use https": parts.scheme !== "https",
    "must name a host": parts.host === "",
    "may not hold a user or password": parts.userInfo !== undefined,
    "may not have a fragment": parts.fragment !== "",
    "may not have a query": parts.query !== "",
  });
  // The URL is not echoed, since it may hold a secret.
  return problems.filter(([, holds]) => holds).map(([problem]) => invalid(path, undefined, `${problem}: ${form}`));
}

const servicePathErrors: NameRule = (text) => {
  if (text === "" || text === "/") return [];
  const segments = text.slice(1).replace(/\/$/, "").split("/");
  return [
    ...(text.startsWith("/") ? [] : ["must start with '/'"]),
    ...segments.flatMap((it, index) => dnsSubdomainErrors(it).map((why) => `segment ${index} ${why}`)).slice(0, 1),
  ];
};

const checkService = fields<ServiceReference>({
  name: present,
  namespace: present,
  port: checkPortNumber,
  path: optionalName(servicePathErrors),
});
