import { type FieldError, invalid, required } from "../../../api/field-error.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { parseUrl } from "../../../net/url.ts";
import { checkRequired } from "./basics.ts";
import { checkPortNumber } from "./ports.ts";

/** Where a webhook is, for admission and for conversion alike. */
export interface WebhookClient {
  url?: string;
  service?: { namespace: string; name: string; path?: string; port?: number };
}

export function checkWebhookClient(path: string, { url, service }: WebhookClient): FieldError[] {
  if (url !== undefined && service === undefined) return checkUrl(`${path}.url`, url);
  if (url !== undefined || service === undefined) return [required(path, "give exactly one of url and service")];
  return [
    ...checkRequired(`${path}.service.name`, service.name),
    ...checkRequired(`${path}.service.namespace`, service.namespace),
    ...checkPortNumber(`${path}.service.port`, service.port),
    ...servicePathErrors(service.path ?? "").map((why) => invalid(`${path}.service.path`, service.path, why)),
  ];
}

function checkUrl(path: string, text: string): FieldError[] {
  const why = "must be https://host[:port][/path], with no user, query or fragment";
  const url = parseUrl(text);
  if (url === undefined) return [required(path, why)];
  const isPlain = url.userInfo === undefined && url.query === "" && url.fragment === "";
  return url.scheme === "https" && url.host !== "" && isPlain ? [] : [invalid(path, text, why)];
}

const servicePathErrors: NameRule = (text) => {
  if (text === "" || text === "/") return [];
  if (!text.startsWith("/")) return ["must start with '/'"];
  const segments = text.slice(1).replace(/\/$/, "").split("/");
  return segments.flatMap((segment, index) => dnsSubdomainErrors(segment).map((why) => `segment ${index} ${why}`));
};
