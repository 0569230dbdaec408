import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Secret } from "../../../api/generated/core-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { hasCode } from "../../../errors/inspect.ts";
import { decodeText } from "../../../files/text.ts";
import type { Logger } from "../../../log/logger.ts";
import { KUBELET_DIRECTORY } from "../../host/paths.ts";
import { canonicalRegistry, type ImageReference } from "../../runtime/image-reference.ts";

export interface Credential {
  username: string;
  password: string;
}

/** The logins in these pull secrets that are meant for the image, the most specific first. */
export function credentialsFor(image: ImageReference, secrets: readonly Secret[]): Credential[] {
  return matching(
    image,
    secrets.flatMap((secret) => Object.entries(loginsOf(secret))),
  );
}

/** Those that "docker login" left on this host. A damaged file must not stop the pulls that need none. */
export async function readNodeCredentials(image: ImageReference, log: Logger): Promise<Credential[]> {
  // Where upstream's kubelet looks. The first that can be read counts.
  for (const file of [join(KUBELET_DIRECTORY, "config.json"), join(homedir(), ".docker/config.json")]) {
    try {
      const config: unknown = JSON.parse(decodeText(await readFile(file)));
      return matching(image, isRecord(config) && isRecord(config.auths) ? Object.entries(config.auths) : []);
    } catch (error) {
      if (!hasCode(error, "ENOENT")) log.warn("cannot read a file of logins as JSON", { file });
    }
  }
  return [];
}

function matching(image: ImageReference, logins: [key: string, login: unknown][]): Credential[] {
  return logins
    .map(([key, login]) => ({ scope: scopeOf(key), login }))
    .filter(({ scope }) => covers(scope, image))
    .sort((a, b) => b.scope.length - a.scope.length)
    .flatMap(({ login }) => (isRecord(login) ? [credentialOf(login)] : []))
    .filter(({ username }) => username !== "");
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
