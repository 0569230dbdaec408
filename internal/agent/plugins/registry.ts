import { type FSWatcher, watch } from "node:fs";
import { lstat, mkdir, readdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { own } from "../../api/json.ts";
import { dnsSubdomainErrors } from "../../api/names.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { type Backoff, backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { PluginInfo } from "../../grpc/generated/plugin-registration.ts";
import type { Logger } from "../../log/logger.ts";
import { unlessMissing } from "../host/directories.ts";
import { PLUGIN_REGISTRY_DIRECTORY } from "../host/paths.ts";
import { callPlugin } from "./call.ts";

/** Takes a plugin in, or throws to refuse it. The signal aborts when the plugin has gone. */
export type PluginHandler = (info: PluginInfo, signal: AbortSignal) => Promise<void>;

export interface RegistryDeps {
  /** By the plugins' type. */
  handlers: Record<string, PluginHandler>;
  clock: Clock;
  log: Logger;
  directory?: string;
}

const TIMEOUT_MS = 10_000;
// A socket is there a moment before its plugin listens, and stays after a crash or a reboot.
const RETRY: Backoff = { initialMs: 50, maxMs: 120_000 };
const QUIET_FAILURES = 5;

/** Registers each plugin that has a socket in `plugins_registry` or below, for as long as that socket is there. */
export async function runPluginRegistry(deps: RegistryDeps, signal: AbortSignal): Promise<void> {
  const { directory = PLUGIN_REGISTRY_DIRECTORY } = deps;
  const queue = new WorkQueue({ ...deps, backoff: { initialMs: 100, maxMs: 30_000 } });
  const followed = new Map<string, AbortController>();
  const watchers: FSWatcher[] = [];
  const lookAgain = (): void => queue.add(directory);
  const closeWatchers = (): void => watchers.splice(0).forEach((watcher) => void watcher.close());

  const reconcile = async (): Promise<undefined> => {
    closeWatchers();
    await mkdir(directory, { recursive: true, mode: 0o750 });
    const sockets = await findSockets(directory, (folder) => {
      watchers.push(watch(folder, lookAgain).on("error", lookAgain));
    });
    for (const [id, gone] of followed) if (!sockets.has(id) && followed.delete(id)) gone.abort();
    for (const [id, path] of sockets) {
      if (followed.has(id)) continue;
      const gone = new AbortController();
      followed.set(id, gone);
      // Only the signal makes it reject.
      registerOnceItAnswers(deps, path, AbortSignal.any([signal, gone.signal])).catch(() => {});
    }
  };
  lookAgain();
  await queue.run(reconcile, signal).finally(closeWatchers);
}

/** Paths, by what tells a socket from its successor under the same name. */
async function findSockets(folder: string, onFolder: (folder: string) => void): Promise<Map<string, string>> {
  onFolder(folder);
  const sockets = new Map<string, string>();
  for (const name of (await readdir(folder)).filter((it) => !it.startsWith("."))) {
    const path = join(folder, name);
    const file = await unlessMissing(lstat(path, { bigint: true }));
    if (file?.isSocket()) sockets.set(`${file.ino} ${file.mtimeNs} ${path}`, path);
    else if (file?.isDirectory()) for (const [id, inner] of await findSockets(path, onFolder)) sockets.set(id, inner);
  }
  return sockets;
}

async function registerOnceItAnswers(deps: RegistryDeps, socket: string, signal: AbortSignal): Promise<void> {
  for (let failures = 1; ; failures++) {
    const failed = new AbortController();
    try {
      return await register(deps, socket, AbortSignal.any([signal, failed.signal]));
    } catch (error) {
      failed.abort();
      signal.throwIfAborted();
      if (failures === QUIET_FAILURES) deps.log.warn("cannot register a plugin", { socket, error });
    }
    await sleep(deps.clock, backoffMs(RETRY, failures), signal);
  }
}

async function register({ handlers, log }: RegistryDeps, socket: string, signal: AbortSignal): Promise<void> {
  const { REGISTRATION } = await import("../../grpc/generated/plugin-registration.ts");
  const options = { signal, timeoutMs: TIMEOUT_MS };
  await callPlugin(socket, REGISTRATION, async (plugin) => {
    const given = await plugin.getInfo({}, options);
    const info = { ...given, endpoint: given.endpoint || socket };
    try {
      await handlerOf(info, handlers)(info, signal);
    } catch (error) {
      await plugin.notifyRegistrationStatus({ error: messageOf(error) }, options).catch(() => {});
      throw error;
    }
    await plugin.notifyRegistrationStatus({ pluginRegistered: true }, options);
    log.info("a plugin has registered", { type: info.type, name: info.name });
  });
}

function handlerOf({ type, name, endpoint }: PluginInfo, handlers: RegistryDeps["handlers"]): PluginHandler {
  const handler = own(handlers, type);
  if (handler === undefined) {
    throw new Error(`proa takes only ${Object.keys(handlers).join(" and ")} here, not ${JSON.stringify(type)}`);
  }
  // The name becomes part of paths and selectors.
  if (dnsSubdomainErrors(name.toLowerCase()).length > 0) {
    throw new Error(`the name ${JSON.stringify(name)} must be like driver.example.com`);
  }
  if (!isAbsolute(endpoint)) throw new Error(`the endpoint ${JSON.stringify(endpoint)} must be a socket's whole path`);
  return handler;
}
