import type { Secret } from "../../../api/generated/core-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { canonicalRegistry, type ImageReference } from "./reference.ts";

export interface Credential {
  username: string;
  password: string;
}

/** The logins in these pull secrets that are meant for the image, the most specific first. */
export function credentialsFor(image: ImageReference, secrets: readonly Secret[]): Credential[] {
  return secrets
    .flatMap((secret) => Object.entries(loginsOf(secret)))
    .map(([key, login]) => ({ scope: scopeOf(key), login }))
    .filter(({ scope }) => covers(scope, image))
    .sort((a, b) => b.scope.length - a.scope.length)
    .flatMap(({ login }) => (isRecord(login) ? [credentialOf(login)] : []));
}

function loginsOf({ metadata, type, data = {} }: Secret): Record<string, unknown> {
  const isLegacy = type === "kubernetes.io/dockercfg";
  const encoded = isLegacy
    ? data[".dockercfg"]
    : type === "kubernetes.io/dockerconfigjson" && data[".dockerconfigjson"];
  if (!encoded) return {};
  try {
    const config: unknown = JSON.parse(Buffer.from(encoded, "base64").toString());
    const logins = isLegacy || !isRecord(config) ? config : config.auths;
    return isRecord(logins) ? logins : {};
  } catch {
    // The parser's own message would quote the secret.
    throw new Error(`the pull secret "${metadata.name}" is not valid JSON`);
  }
}

// Keys come as `host`, `host/path` or a URL such as `https://index.docker.io/v1/`.
function scopeOf(key: string): string {
  return key
    .replace(/^https?:\/\//, "")
    .replace(/^([^/]+)\/v[12](?=\/|$)/, "$1")
    .replace(/\/$/, "");
}

function covers(scope: string, { registry, path }: ImageReference): boolean {
  const [host = "", ...prefix] = scope.split("/");
  const [wanted, actual] = [canonicalRegistry(host).split(/(?=[.:])/), registry.split(/(?=[.:])/)];
  return (
    wanted.length === actual.length &&
    wanted.every((pattern, index) => matchesGlob(pattern, actual[index] ?? "")) &&
    path.startsWith(prefix.join("/"))
  );
}

function matchesGlob(pattern: string, label: string): boolean {
  const [head = "", ...pieces] = pattern.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return pattern === label;
  let position = head.length;
  for (const piece of pieces) {
    position = label.indexOf(piece, position);
    if (position < 0) return false;
    position += piece.length;
  }
  return label.startsWith(head) && label.slice(position).endsWith(tail);
}

function credentialOf({ auth, username, password }: Record<string, unknown>): Credential {
  if (typeof auth !== "string" || auth === "")
    return { username: String(username ?? ""), password: String(password ?? "") };
  const [user = "", ...rest] = Buffer.from(auth, "base64").toString().split(":");
  return { username: user, password: rest.join(":") };
}
