import { mkdir, readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { isRecord } from "../../api/json.ts";
import { qualifiedNameErrors } from "../../api/names.ts";
import { isOutsideKubernetes } from "../../api/pod-resources.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { ServiceClient } from "../../grpc/client.ts";
import type { DevicePlugin, DevicePluginOptions, RegisterRequest } from "../../grpc/generated/device-plugin.ts";
import { retry, untilAborted } from "../../lifecycle/run.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import { KUBELET_DIRECTORY } from "../host/paths.ts";
import type { ResourceList } from "../volumes/downward-api.ts";

export interface Plugin {
  client: ServiceClient<DevicePlugin>;
  options: DevicePluginOptions;
  /** The IDs of its devices that are healthy. */
  healthy: string[];
}

const DIRECTORY = `${KUBELET_DIRECTORY}/device-plugins`;
const COUNTS_FILE = `${DIRECTORY}/proa-resources.json`;
const API_VERSION = "v1beta1";
// How long a plugin's devices still count after it has gone, as for an upgrade or a reboot.
const PATIENCE_MS = 300_000;
const CONNECT_TIMEOUT_MS = 10_000;

/** The device plugins that have registered, and the extended resources that they offer. */
export class DevicePlugins {
  readonly #clock: Clock;
  readonly #log: Logger;
  /** By resource. They outlast a restart, so that no pod is turned away before its plugin is back. */
  readonly #counts = new Map<string, number>();
  readonly #connected = new Map<string, Plugin>();
  readonly #followers = new Map<string, AbortController>();
  readonly #listeners = new Set<() => void>();
  readonly #saves = new Turns();

  constructor({ clock, log }: { clock: Clock; log: Logger }) {
    this.#clock = clock;
    this.#log = log;
  }

  manages(resource: string): boolean {
    return this.#counts.has(resource);
  }

  of(resource: string): Plugin | undefined {
    return this.#connected.get(resource);
  }

  capacity(): ResourceList {
    return Object.fromEntries([...this.#counts].map(([resource, count]) => [resource, String(count)]));
  }

  allocatable(): ResourceList {
    return Object.fromEntries(this.#counts.keys().map((name) => [name, String(this.of(name)?.healthy.length ?? 0)]));
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Before any pod is admitted or started. */
  async load(): Promise<void> {
    const saved: unknown = JSON.parse((await readTextIfPresent(COUNTS_FILE)) ?? "{}");
    for (const [resource, count] of Object.entries(isRecord(saved) ? saved : {}))
      this.#counts.set(resource, Number(count));
  }

  async run(signal: AbortSignal): Promise<void> {
    for (const resource of this.#counts.keys()) this.#start(resource, signal, async () => {});
    // A full disk has no inode for the socket, and the node must run to get out of that.
    const options = { failure: "cannot listen for device plugins", clock: this.#clock, log: this.#log, signal };
    using _server = await retry(() => this.#listen(signal), options);
    await untilAborted(signal);
  }

  async #listen(signal: AbortSignal): Promise<Disposable> {
    await mkdir(DIRECTORY, { recursive: true, mode: 0o750 });
    // A plugin registers again when its socket goes, or when ours is made anew.
    for (const entry of await readdir(DIRECTORY, { withFileTypes: true })) {
      if (entry.isSocket()) await rm(join(DIRECTORY, entry.name), { force: true });
    }
    const [{ openGrpcServer }, { REGISTRATION }] = await Promise.all([
      import("../../grpc/server.ts"),
      import("../../grpc/generated/device-plugin.ts"),
    ]);
    return await openGrpcServer(`unix://${DIRECTORY}/kubelet.sock`, REGISTRATION, {
      register: async (request) => {
        checkRegistration(request);
        this.#log.info("a device plugin has registered", { resource: request.resourceName });
        this.#start(request.resourceName, signal, (own) => this.#follow(request, own));
        return {};
      },
    });
  }

  /** Runs `follow` in place of the resource's earlier plugin. Some time after it ends, the devices are written off. */
  #start(resource: string, stop: AbortSignal, follow: (signal: AbortSignal) => Promise<void>): void {
    const replaced = new AbortController();
    this.#followers.get(resource)?.abort();
    this.#followers.set(resource, replaced);
    this.#connected.delete(resource);
    const signal = AbortSignal.any([stop, replaced.signal]);
    const live = async (): Promise<void> => {
      await follow(signal).catch((error: unknown) => {
        signal.throwIfAborted();
        this.#log.warn("a device plugin has gone", { resource, error });
      });
      signal.throwIfAborted();
      this.#connected.delete(resource);
      await this.#count(resource, this.#counts.get(resource) ?? 0);
      await sleep(this.#clock, PATIENCE_MS, signal);
      await this.#count(resource, 0);
    };
    live().catch((error: unknown) => signal.aborted || this.#log.error("cannot record devices", { resource, error }));
  }

  async #follow({ endpoint, resourceName }: RegisterRequest, signal: AbortSignal): Promise<void> {
    const [{ Channel }, { DEVICE_PLUGIN }] = await Promise.all([
      import("../../grpc/client.ts"),
      import("../../grpc/generated/device-plugin.ts"),
    ]);
    using channel = new Channel(`unix://${join(DIRECTORY, endpoint)}`);
    const client = channel.clientOf(DEVICE_PLUGIN);
    const options = await this.#optionsOf(client, signal);
    for await (const { devices } of client.listAndWatch({}, { signal })) {
      const healthy = new Set(devices.filter(({ health }) => health === "Healthy").map(({ id }) => id));
      this.#connected.set(resourceName, { client, options, healthy: [...healthy] });
      await this.#count(resourceName, new Set(devices.map(({ id }) => id)).size);
    }
  }

  // Some plugins register a moment before they listen.
  async #optionsOf(client: Plugin["client"], signal: AbortSignal): Promise<DevicePluginOptions> {
    const giveUpMs = this.#clock.monotonicMs() + CONNECT_TIMEOUT_MS;
    for (;;) {
      try {
        return await client.getDevicePluginOptions({}, { signal, timeoutMs: CONNECT_TIMEOUT_MS });
      } catch (error) {
        if (this.#clock.monotonicMs() > giveUpMs) throw error;
        await sleep(this.#clock, 100, signal);
      }
    }
  }

  async #count(resource: string, count: number): Promise<void> {
    const isNew = this.#counts.get(resource) !== count;
    this.#counts.set(resource, count);
    for (const listener of this.#listeners) listener();
    if (!isNew) return;
    await this.#saves.take(() => writeFileDurably(COUNTS_FILE, JSON.stringify(this.capacity()), { mode: 0o600 }));
  }
}

function checkRegistration({ version, endpoint, resourceName }: RegisterRequest): void {
  if (version !== API_VERSION)
    throw new Error(`the version ${JSON.stringify(version)} is not supported: use ${API_VERSION}`);
  if (!isOutsideKubernetes(resourceName) || qualifiedNameErrors(`requests.${resourceName}`).length > 0) {
    throw new Error(`the resource name ${JSON.stringify(resourceName)} must be like example.com/device`);
  }
  if (endpoint === "" || basename(endpoint) !== endpoint) {
    throw new Error(`the endpoint ${JSON.stringify(endpoint)} must be the name of a socket in ${DIRECTORY}`);
  }
}
