import { own } from "../../api/json.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { ServiceClient } from "../../grpc/client.ts";
import type {
  NodeGetInfoResponse,
  Node as NodeService,
  NodeServiceCapabilityRPCType,
} from "../../grpc/generated/csi.ts";
import type { PluginInfo } from "../../grpc/generated/plugin-registration.ts";
import { callPlugin } from "../plugins/call.ts";
import { Roster } from "../plugins/roster.ts";
import type { CsiDeps } from "./deps.ts";
import { publishNodeInfo } from "./node-info.ts";

export interface Driver {
  info: NodeGetInfoResponse;
  capabilities: ReadonlySet<NodeServiceCapabilityRPCType | undefined>;
  call<T>(use: (client: ServiceClient<NodeService>) => Promise<T>): Promise<T>;
}

/** The CSI drivers that have registered. The Node and its CSINode follow them. */
export class CsiDrivers extends Roster<Driver> {
  readonly #deps: CsiDeps;
  readonly #queue: WorkQueue;

  constructor(deps: CsiDeps) {
    super();
    this.#deps = deps;
    this.#queue = new WorkQueue({ ...deps, workers: 1, backoff: { initialMs: 100, maxMs: 30_000 } });
    this.subscribe((name) => this.#queue.add(name));
  }

  require(name: string): Driver {
    const driver = this.get(name);
    if (driver === undefined) throw new Error(`driver name ${name} not found in the list of registered CSI drivers`);
    return driver;
  }

  async register({ name, endpoint, supportedVersions }: PluginInfo, signal: AbortSignal): Promise<void> {
    if (!supportedVersions.some((version) => /^v?1\./.test(version))) {
      throw new Error(`proa speaks CSI 1.x, and the driver has only [${supportedVersions.join(" ")}]`);
    }
    const { NODE } = await import("../../grpc/generated/csi.ts");
    const call: Driver["call"] = (use) => callPlugin(endpoint, NODE, use);
    const info = await call((node) => node.nodeGetInfo({}, { signal }));
    const { capabilities } = await call((node) => node.nodeGetCapabilities({}, { signal }));
    if (info.nodeId === "") throw new Error("the driver's NodeGetInfo gives no node ID");
    const { labels } = (await this.#deps.node.registered(signal)).metadata;
    for (const [key, value] of Object.entries(info.accessibleTopology?.segments ?? {})) {
      const label = own(labels, key) ?? value;
      if (label !== value)
        throw new Error(`the driver's topology has ${key}=${value}, but the Node's label is ${label}`);
    }
    this.add(name, { info, call, capabilities: new Set(capabilities.map(({ rpc }) => rpc?.type)) }, signal);
  }

  async run(signal: AbortSignal): Promise<void> {
    const unsubscribe = this.#deps.node.subscribe((_, old) => {
      if (old === undefined) for (const name of this.names()) this.#queue.add(name);
    });
    const reconcile = async (name: string): Promise<undefined> => {
      await publishNodeInfo(this.#deps, name, this.get(name)?.info, signal);
    };
    await this.#queue.run(reconcile, signal).finally(unsubscribe);
  }
}
