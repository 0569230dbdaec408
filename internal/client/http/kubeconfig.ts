import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isRecord, type JsonObject } from "../../api/json.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";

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

const UNSUPPORTED = ["exec", "auth-provider", "username", "as", "proxy-url", "insecure-skip-tls-verify"];

/** The endpoint of a kubeconfig's current context. */
export async function readKubeconfig(path: string): Promise<Endpoint> {
  const { readYaml } = await import("../../api/codec/yaml.ts");
  try {
    const { value } = readYaml(await readFile(path, "utf8"));
    if (!isRecord(value)) throw new Error("it holds no settings");
    return await endpointOf(value, dirname(path));
  } catch (cause) {
    throw new OperatorError(`cannot use the kubeconfig ${path}: ${messageOf(cause)}`, {
      fix: "give one whose current context has a server, and a client certificate or a token",
      cause,
    });
  }
}

async function endpointOf(config: JsonObject, directory: string): Promise<Endpoint> {
  const context = named(config, "context", config["current-context"]);
  const settings = { ...named(config, "cluster", context.cluster), ...named(config, "user", context.user) };
  const unsupported = UNSUPPORTED.find((name) => settings[name]);
  if (unsupported !== undefined) throw new Error(`"${unsupported}" is not supported`);
  const text = (name: string): string | undefined => (typeof settings[name] === "string" ? settings[name] : undefined);
  const file = async (name: string): Promise<string | undefined> => {
    const path = text(name);
    return path ? readFile(resolve(directory, path), "utf8") : undefined;
  };
  const pem = async (name: string): Promise<string | undefined> => {
    const data = text(`${name}-data`);
    return data ? Buffer.from(data, "base64").toString() : file(name);
  };
  const server = text("server");
  if (server === undefined || URL.parse(server)?.protocol !== "https:")
    throw new Error("its server is not an https:// URL");
  return {
    server,
    serverName: text("tls-server-name"),
    ca: await pem("certificate-authority"),
    cert: await pem("client-certificate"),
    key: await pem("client-key"),
    token: text("token") ?? (await file("tokenFile"))?.trim(),
  };
}

function named(config: JsonObject, section: string, name: unknown): JsonObject {
  const entries = config[`${section}s`];
  const entry: unknown = Array.isArray(entries) ? entries.find((it) => isRecord(it) && it.name === name) : undefined;
  const found = isRecord(entry) ? entry[section] : undefined;
  if (!isRecord(found)) throw new Error(`it has no ${section} named ${JSON.stringify(name ?? "")}`);
  return found;
}
