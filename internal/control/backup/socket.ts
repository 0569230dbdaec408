import { once } from "node:events";
import { chmod, open, rm } from "node:fs/promises";
import { createServer, get, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { SnapshotSettings } from "../../config/snapshot-config.ts";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";

/** How `proa etcd-snapshot` reaches a running server: HTTP on a Unix socket that only the server's user can open. */

const SOCKET = "snapshots.sock";

export interface ServerSettings extends SnapshotSettings {
  nodeName: string;
}

export interface SnapshotService {
  settings(): Promise<ServerSettings>;
  snapshot(compress: boolean, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

/** Listens in `server/` of a data directory that no other proa is using. */
export async function openSnapshotSocket(
  directory: string,
  service: SnapshotService,
  log: Logger,
): Promise<AsyncDisposable> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await open(directory, "r"));
  const server = createServer((request, response) => {
    answer(service, request, response).catch((error: unknown) => {
      log.warn("cannot serve a snapshot", { error });
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end(messageOf(error));
    });
  });
  await rm(join(directory, SOCKET), { force: true });
  await once(server.listen(socketIn(folder.fd)), "listening");
  stack.defer(async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  });
  await chmod(join(directory, SOCKET), 0o600);
  return stack.move();
}

/** Undefined if no server is running there. */
export async function askSettings(directory: string, signal: AbortSignal): Promise<ServerSettings | undefined> {
  try {
    return (await json(await ask(directory, "/settings", signal))) as ServerSettings;
  } catch (cause) {
    if (hasCode(cause, "ENOENT", "ENOTDIR", "ECONNREFUSED")) return undefined;
    throw explain(cause, directory);
  }
}

export async function* askSnapshot(directory: string, compress: boolean, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* await ask(directory, compress ? "/snapshot" : "/snapshot/plain", signal);
  } catch (cause) {
    throw explain(cause, directory);
  }
}

async function answer(service: SnapshotService, request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.url === "/settings") return void response.end(JSON.stringify(await service.settings()));
  if (request.url !== "/snapshot" && request.url !== "/snapshot/plain") return void response.writeHead(404).end();
  const left = new AbortController();
  response.once("close", () => left.abort());
  const chunks = service.snapshot(request.url === "/snapshot", left.signal)[Symbol.asyncIterator]();
  // A store that cannot be read fails here, while there is still a way to say why.
  response.write((await chunks.next()).value);
  await pipeline({ [Symbol.asyncIterator]: () => chunks }, response);
}

async function ask(directory: string, path: string, signal: AbortSignal): Promise<IncomingMessage> {
  await using folder = await open(directory, "r");
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    get({ socketPath: socketIn(folder.fd), path, agent: false, signal }, resolve).on("error", reject),
  );
  if (response.statusCode === 200) return response;
  throw new Error((await text(response)) || `it answers ${response.statusCode}`);
}

/** A socket's path has at most 107 bytes, and a data directory's may have more. */
function socketIn(folder: number): string {
  return `/proc/self/fd/${folder}/${SOCKET}`;
}

function explain(cause: unknown, directory: string): OperatorError {
  const fix = hasCode(cause, "EACCES")
    ? "run this as the user who runs the server"
    : "see the server's log; a server that has lost its quorum can be saved once it is stopped";
  return new OperatorError(`cannot ask the server in ${directory}: ${messageOf(cause)}`, { fix, cause });
}
