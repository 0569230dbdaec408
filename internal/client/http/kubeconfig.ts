import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isRecord, type JsonObject } from "../../api/json.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { explainYamlError } from "../../files/slips.ts";
import { decodeText } from "../../files/text.ts";

/** Where an API server is, and how to prove who we are. Certificates and keys are PEM. */
export interface Endpoint {
  server: string;
  /** The name to verify the server's certificate against, where it is not the URL's. */
  serverName?: string;
  ca?: string;
  cert?: string;
  key?: string;
  token?: string;
}

/** A webhook may also take plain HTTP, a password, or no credentials at all. */
export interface WebhookEndpoint extends Endpoint {
  password?: string;
  username?: string;
  isUnverified: boolean;
}

const NEVER_SUPPORTED = ["exec", "auth-provider", "as", "proxy-url"];

/** The endpoint of a kubeconfig's current context. */
export function readKubeconfig(path: string): Promise<Endpoint> {
  return read(path, "a server, and a client certificate or a token", async (config) => {
    const settings = settingsOf(config, [...NEVER_SUPPORTED, "username", "insecure-skip-tls-verify"]);
    return await endpointOf(settings, dirname(path), ["https:"]);
  });
}

export function readWebhookKubeconfig(path: string): Promise<WebhookEndpoint> {
  return read(path, "the webhook's URL as its server", async (config) => {
    const settings = settingsOf(config, NEVER_SUPPORTED);
    return {
      ...(await endpointOf(settings, dirname(path), ["https:", "http:"])),
      username: textIn(settings, "username"),
      password: textIn(settings, "password"),
      isUnverified: settings["insecure-skip-tls-verify"] === true,
    };
  });
}

async function read<T>(path: string, needs: string, interpret: (config: JsonObject) => Promise<T>): Promise<T> {
  const { readYaml } = await import("../../api/codec/yaml.ts");
  let text = "";
  try {
    text = decodeText(await readFile(path));
    const { value } = readYaml(text);
    if (!isRecord(value)) throw new Error("it holds no settings");
    return await interpret(value);
  } catch (cause) {
    throw new OperatorError(`cannot use the kubeconfig ${path}: ${explainYamlError(messageOf(cause), text)}`, {
      fix: `give one whose current context has ${needs}`,
      cause,
    });
  }
}

function settingsOf(config: JsonObject, unsupported: string[]): JsonObject {
  const context = named(config, "context", config["current-context"]);
  const user = context.user ? named(config, "user", context.user) : {};
  const settings = { ...named(config, "cluster", context.cluster), ...user };
  const found = unsupported.find((name) => settings[name]);
  if (found !== undefined) throw new Error(`"${found}" is not supported`);
  return settings;
}

async function endpointOf(settings: JsonObject, directory: string, schemes: string[]): Promise<Endpoint> {
  const file = async (name: string): Promise<string | undefined> => {
    const path = textIn(settings, name);
    return path ? readFile(resolve(directory, path), "utf8") : undefined;
  };
  const pem = async (name: string): Promise<string | undefined> => {
    const data = textIn(settings, `${name}-data`);
    return data ? Buffer.from(data, "base64").toString() : file(name);
  };
  const server = textIn(settings, "server") ?? "";
  if (!schemes.includes(URL.parse(server)?.protocol ?? "")) throw new Error("its server is not an https:// URL");
  return {
    server,
    serverName: textIn(settings, "tls-server-name"),
    ca: await pem("certificate-authority"),
    cert: await pem("client-certificate"),
    key: await pem("client-key"),
    token: textIn(settings, "token") ?? (await file("tokenFile"))?.trim(),
  };
}

function textIn(settings: JsonObject, name: string): string | undefined {
  const value = settings[name] ?? undefined;
  // YAML reads a password of digits as a number, and the calls would go out without it.
  if (value !== undefined && typeof value !== "string") throw new Error(`"${name}" must be text: put it in quotes`);
  return value;
}

function named(config: JsonObject, section: string, name: unknown): JsonObject {
  const entries = config[`${section}s`];
  const entry: unknown = Array.isArray(entries) ? entries.find((it) => isRecord(it) && it.name === name) : undefined;
  if (!isRecord(entry)) throw new Error(`it has no ${section} named ${JSON.stringify(name ?? "")}`);
  return isRecord(entry[section]) ? entry[section] : {};
}
