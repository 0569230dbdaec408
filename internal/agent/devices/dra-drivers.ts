import { mkdir, rm, writeFile } from "node:fs/promises";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { join } from "node:path";
import { RESOURCE_SLICES } from "../../api/generated/resource-v1.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { type Result, WorkQueue } from "../../client/work-queue.ts";
import { backoffMs, sleep } from "../../clock/clock.ts";
import type { ServiceClient } from "../../grpc/client.ts";
import type { DRAPlugin } from "../../grpc/generated/dra.ts";
import type { PluginInfo } from "../../grpc/generated/plugin-registration.ts";
import type { Service } from "../../grpc/schema.ts";
import { abortable } from "../../lifecycle/run.ts";
import { listNames } from "../host/directories.ts";
import { KUBELET_DIRECTORY } from "../host/paths.ts";
import { callPlugin } from "../plugins/call.ts";
import { Roster } from "../plugins/roster.ts";

export interface DraDriversDeps extends InformerDeps {
  config: { nodeName: string };
  directory?: string;
}

export type DraDriver = <T>(use: (client: ServiceClient<DRAPlugin>) => Promise<T>) => Promise<T>;

// Their messages are the same.
const VERSIONS = ["v1", "v1beta1"];
// A driver that is back within this time, as after an upgrade, keeps its ResourceSlices.
const PATIENCE_MS = 30_000;
const RECONNECT = { initialMs: 100, maxMs: 10_000 };

/** The DRA drivers that have registered and answer. The ResourceSlices of one that has gone are removed. */
export class DraDrivers extends Roster<DraDriver> {
  readonly #deps: DraDriversDeps;
  readonly #queue: WorkQueue;
  /** A file for each driver that may have slices, which tells after a restart whom to wait for. */
  readonly #directory: string;

  constructor(deps: DraDriversDeps) {
    super();
    this.#deps = deps;
    this.#directory = deps.directory ?? `${KUBELET_DIRECTORY}/dra-drivers`;
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 1000, maxMs: 60_000 } });
    this.subscribe((name) =>
      this.get(name) ? this.#queue.cancelDelay(name) : this.#queue.addAfter(name, PATIENCE_MS),
    );
  }

  require(name: string): DraDriver {
    const driver = this.get(name);
    if (driver === undefined) throw new Error(`DRA driver ${name} is not registered`);
    return driver;
  }

  async register({ name, endpoint, supportedVersions }: PluginInfo, signal: AbortSignal): Promise<void> {
    const version = VERSIONS.find((it) => supportedVersions.includes(`${it}.DRAPlugin`));
    if (version === undefined) {
      throw new Error(`proa speaks v1.DRAPlugin and v1beta1.DRAPlugin, not [${supportedVersions.join(" ")}]`);
    }
    const { schema, methods } = (await import("../../grpc/generated/dra.ts")).DRA_PLUGIN;
    const service: Service<DRAPlugin> = { schema, methods: structuredClone(methods) };
    for (const method of Object.values(service.methods)) method.path = method.path.replace(".v1.", `.${version}.`);
    // Only the signal makes it reject.
    this.#follow(name, endpoint, (use) => callPlugin(endpoint, service, use), signal).catch(() => {});
  }

  async run(signal: AbortSignal): Promise<void> {
    for (const name of await listNames(this.#directory)) if (!this.get(name)) this.#queue.addAfter(name, PATIENCE_MS);
    await this.#queue.run((name) => this.#wipe(name, signal), signal);
  }

  // A driver that crashes leaves its socket behind. A quiet connection tells of that without polling.
  async #follow(name: string, endpoint: string, driver: DraDriver, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#deps;
    for (let failures = 1; ; failures++) {
      const lost = new AbortController();
      const session = connectHttp2("http://localhost", { createConnection: () => connect(endpoint) });
      const closed = new Promise((resolve) => session.on("close", resolve).on("error", resolve));
      const answered = new Promise((resolve) => session.once("remoteSettings", () => resolve(true)));
      try {
        if ((await abortable(Promise.race([answered, closed]), signal)) === true) {
          failures = 1;
          await this.#remember(name).catch((error: unknown) => log.warn("cannot record a driver", { name, error }));
          this.add(name, driver, AbortSignal.any([signal, lost.signal]));
          await abortable(closed, signal);
        }
      } finally {
        session.destroy();
        lost.abort();
      }
      await sleep(clock, backoffMs(RECONNECT, failures), signal);
    }
  }

  async #remember(name: string): Promise<void> {
    await mkdir(this.#directory, { recursive: true, mode: 0o750 });
    await writeFile(join(this.#directory, name), "");
  }

  async #wipe(name: string, signal: AbortSignal): Promise<Result | undefined> {
    const { client, config, log } = this.#deps;
    if (this.get(name) !== undefined) return;
    const fieldSelector = `spec.nodeName=${config.nodeName},spec.driver=${name}`;
    await client.deleteCollection(RESOURCE_SLICES, { fieldSelector, signal });
    if (this.get(name) === undefined) await rm(join(this.#directory, name), { force: true });
    log.info("removed the ResourceSlices of a driver that has gone", { name });
  }
}
