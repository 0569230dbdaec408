import type { PodExecOptions, PodPortForwardOptions, PodProxyOptions } from "../../../../api/generated/core-v1.ts";
import type { Struct } from "../../../../api/schema.ts";
import { readFlag, readPorts } from "../../../../streams/query.ts";
import type { ConnectRequest } from "../../registry/strategy.ts";

/** A CONNECT's object is the options in its URL. Each subresource's kind of options has some of these. */
export type ConnectOptions = PodExecOptions & PodPortForwardOptions & PodProxyOptions;

const FLAGS = ["stdin", "stdout", "stderr", "tty"] as const;

export function readConnectOptions({ query, path }: ConnectRequest, { properties }: Struct): ConnectOptions {
  return {
    ...Object.fromEntries(FLAGS.map((name) => [name, readFlag(query, name)])),
    container: query.get("container") ?? undefined,
    command: query.getAll("command"),
    // A proxied request's query is the backend's own.
    ports: properties.has("ports") ? readPorts(query, "ports") : undefined,
    path: decodePath(path),
  };
}

export function writeConnectOptions(connection: ConnectRequest, { properties }: Struct, options: ConnectOptions): void {
  const { query } = connection;
  for (const name of [...FLAGS, "container", "command", "ports"] as const) {
    if (!properties.has(name)) continue;
    query.delete(name);
    for (const value of [options[name] ?? []].flat()) query.append(name, String(value));
  }
  const { path = "" } = options;
  if (properties.has("path") && path !== decodePath(connection.path)) {
    connection.path = path.toWellFormed().split("/").map(encodeURIComponent).join("/");
  }
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
