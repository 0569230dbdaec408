import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { readSettingsFile, readSettingsText } from "../../../config/settings-file.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { canonicalRegistry, isRegistry } from "../image-reference.ts";
import { DEFAULT_REGISTRIES_FILE } from "../paths.ts";
import { Place, Refusal } from "./place.ts";
import type { Rewrite } from "./rewrite.ts";

/** What registries.yaml says. The keys are registries' hosts, or `*`. */
export interface Registries {
  mirrors: Map<string, Mirror>;
  configs: Map<string, RegistryConfig>;
}

export interface Mirror {
  addresses: Address[];
  rewrites: Rewrite[];
}

export interface Address {
  scheme?: string;
  host: string;
  /** Where the registry's API is, if not at /v2. */
  path?: string;
}

export interface RegistryConfig {
  login?: { username: string; password: string } | { identitytoken: string };
  tls?: { caFile?: string; certFile?: string; keyFile?: string; skipsVerification: boolean };
}

export const ANY_REGISTRY = "*";
const ADDRESS = /^(?:(https?):\/\/)?([^/]+)(\/[\w./~%+-]*)?$/i;

/** Reads k3s's format. What k3s would skip with a warning, or ignore, stops the start. */
export async function readRegistries(givenFile: string | undefined): Promise<Registries> {
  const file = givenFile ?? DEFAULT_REGISTRIES_FILE;
  const options = { mayBeAbsent: givenFile === undefined, flag: "--private-registry", example: "mirrors:" };
  try {
    return await readSections(file, await readSettingsFile(file, options));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { lineOfKeys } = await import("../../../files/yaml-line.ts");
    const line = lineOfKeys((await readSettingsText(file, options)) ?? "", error.keys);
    throw new OperatorError(`${file}, line ${line}: ${error.message}`, { fix: error.fix });
  }
}

async function readSections(file: string, sections: [string, unknown][]): Promise<Registries> {
  const registries: Registries = { mirrors: new Map(), configs: new Map() };
  for (const [section, content] of sections) {
    const place = new Place(file, [section], content);
    if (section !== "mirrors" && section !== "configs") place.refuse("is unknown", "use mirrors or configs");
    for (const entry of place.entries()) {
      const host = readHost(entry);
      if (registries[section === "mirrors" ? section : "configs"].has(host)) {
        entry.refuse(`repeats ${host}`, "give each registry once");
      }
      if (section === "mirrors") registries.mirrors.set(host, await readMirror(entry));
      else registries.configs.set(host, await readConfig(entry));
    }
  }
  return registries;
}

function readHost(entry: Place): string {
  const host = entry.key.replace(/^https?:\/\//, "").replace(/\/$/, "");
  if (host === ANY_REGISTRY || isRegistry(host)) return canonicalRegistry(host);
  return entry.refuse("is not a registry", 'give a host with its port and no path, as in "example.com:5000", or "*"');
}

async function readMirror(entry: Place): Promise<Mirror> {
  const { endpoint, rewrite } = entry.fields("endpoint", "rewrite");
  const addresses = endpoint.items().map(readAddress);
  const rules = rewrite.entries();
  if (rules.length === 0) return { addresses, rewrites: [] };
  if (addresses.length === 0) rewrite.refuse("applies to no endpoint", "add one, which may be the registry itself");
  const { compileRewrite } = await import("./rewrite.ts");
  const rewrites = rules.map((rule) => {
    const replacement = rule.text();
    try {
      return compileRewrite(rule.key, replacement);
    } catch (error) {
      return rule.refuse(`is no rewrite: ${messageOf(error)}`, 'write it as in "^library/(.*)": "hub/$1"');
    }
  });
  return { addresses, rewrites };
}

function readAddress(place: Place): Address {
  const [, scheme, host = "", path = ""] = ADDRESS.exec(place.text().trim()) ?? [];
  if (!isRegistry(host) || !URL.canParse(`https://${host}`)) {
    place.refuse("is not a registry's address", 'write it as in "https://example.com:5000"; a login goes in configs');
  }
  const root = path.replace(/(?<!\/)\/+$/, "");
  return { scheme: scheme?.toLowerCase(), host, path: root === "" || root === "/v2" ? undefined : root };
}

async function readConfig(entry: Place): Promise<RegistryConfig> {
  const { auth, tls } = entry.fields("auth", "tls");
  const login = readLogin(auth);
  if (login !== undefined && entry.key === ANY_REGISTRY) {
    auth.refuse("would give the login to any registry that a pod names", "move it to the hosts that it is for");
  }
  return { login, tls: tls.entries().length > 0 ? await readTls(tls) : undefined };
}

function readLogin(place: Place): RegistryConfig["login"] {
  const { username, password, auth, identity_token } = place.fields("username", "password", "auth", "identity_token");
  if (username.text() !== "") return { username: username.text(), password: password.text() };
  if (identity_token.text() !== "") return { identitytoken: identity_token.text() };
  if (auth.text() !== "") {
    const [user = "", ...rest] = Buffer.from(auth.text(), "base64").toString().split(":");
    if (user === "" || rest.length === 0) auth.refuse("is no login", "give USERNAME:PASSWORD in base64");
    return { username: user, password: rest.join(":") };
  }
  return password.text() === "" ? undefined : place.refuse("has a password and no username", "add username");
}

async function readTls(place: Place): Promise<RegistryConfig["tls"]> {
  const fields = place.fields("ca_file", "cert_file", "key_file", "insecure_skip_verify");
  const caFile = await readPemPath(fields.ca_file, "CERTIFICATE");
  const certFile = await readPemPath(fields.cert_file, "CERTIFICATE");
  const keyFile = await readPemPath(fields.key_file, "PRIVATE KEY");
  if ((certFile === undefined) !== (keyFile === undefined)) {
    place.refuse("has only one of cert_file and key_file", "give both, or neither");
  }
  const skip = fields.insecure_skip_verify;
  if (!/^(?:true|yes|on|false|no|off|)$/i.test(skip.text())) skip.refuse("is not a switch", "give true or false");
  return { caFile, certFile, keyFile, skipsVerification: /^(?:true|yes|on)$/i.test(skip.text()) };
}

// containerd would read the file only at a pull.
async function readPemPath(place: Place, label: string): Promise<string | undefined> {
  if (place.text() === "") return undefined;
  const path = resolve(dirname(place.file), place.text());
  const pem = await readFile(path, "utf8").catch((error: unknown) =>
    place.refuse(`cannot be read: ${messageOf(error)}`, "correct the path"),
  );
  if (!pem.includes(`${label}-----`)) place.refuse(`holds no ${label.toLowerCase()}`, `put one in ${path}, in PEM`);
  return path;
}
