import { NODES } from "../../api/generated/core-v1.ts";
import { authenticatedUser } from "../../api/user.ts";
import { Informer } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { RaftBackend } from "../../kine/raft/open.ts";
import type { Store } from "../../kine/store.ts";
import { type Part, runAll } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { hostAndPort } from "../../net/ip.ts";
import type { ApiServer } from "../apiserver/server.ts";
import type { Certificates } from "../cluster/certificates.ts";
import { openRelay } from "./relay.ts";
import { Roster, type ServerRecord } from "./roster.ts";
import { sharedSettingsOf } from "./shared-settings.ts";

interface Deps {
  config: ServerConfig;
  store: Store;
  raft: RaftBackend | undefined;
  certificates: Certificates;
  clock: Clock;
  log: Logger;
}

const CLAIM_MS = 10_000;

/** What a server does only when it may be one of several. */
export class AmongServers implements AsyncDisposable {
  readonly #deps: Deps;
  readonly #roster: Roster;

  static async open(deps: Deps, signal: AbortSignal): Promise<AmongServers> {
    const { config } = deps;
    const own = {
      name: config.node.name,
      ...whereIs(config, config.advertise.address),
      settings: sharedSettingsOf(config),
    };
    return new AmongServers(deps, await Roster.open(deps, own, signal));
  }

  private constructor(deps: Deps, roster: Roster) {
    this.#deps = deps;
    this.#roster = roster;
  }

  /** The addresses at which pods reach the other servers. */
  get otherAddresses(): string[] {
    return this.#roster.others.map(({ address }) => address);
  }

  async move(address: string): Promise<void> {
    await this.#roster.move(whereIs(this.#deps.config, address));
  }

  /** Call it before the API server takes requests. */
  shareTunnels({ tunnels }: Pick<ApiServer, "tunnels">): void {
    tunnels.others = {
      claim: (nodeName) => this.#roster.claimTunnel(nodeName, AbortSignal.timeout(CLAIM_MS)),
      relay: (destination) => {
        const holder = this.#roster.holderOf(destination.nodeName);
        return holder && openRelay(holder.url, destination, this.#deps.certificates);
      },
    };
  }

  run(api: ApiServer, signal: AbortSignal): Promise<void> {
    const endpoints = new WorkQueue(this.#deps);
    const events = {
      onServersChanged: () => endpoints.add("kubernetes"),
      onCutOff: () => api.tunnels.dropAll(),
      onTunnelElsewhere: (nodeName: string) => api.tunnels.drop(nodeName),
    };
    const advertise = async (): Promise<undefined> => void (await api.advertise({ others: this.otherAddresses }));
    const parts: Part[] = [
      (own) => this.#roster.run(events, own),
      (own) => endpoints.run(advertise, own),
      (own) => this.#removeDeletedMembers(api, own),
    ];
    return runAll(parts, signal);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#roster[Symbol.asyncDispose]();
  }

  /** Every server tries, so it is done even if the one whose Node has gone was the leader. */
  async #removeDeletedMembers(api: ApiServer, signal: AbortSignal): Promise<void> {
    const { raft, log } = this.#deps;
    if (raft === undefined) return;
    const client = api.clientFor(authenticatedUser("system:join"), "join");
    const nodes = new Informer({ ...this.#deps, client }, NODES, { metadataOnly: true });
    const queue = new WorkQueue(this.#deps);
    nodes.subscribe(({ current, object }) => current === undefined && queue.add(object.metadata.name));
    const remove = async (name: string): Promise<undefined> => {
      await raft.removeMember(name).catch((error: unknown) => {
        if (!(error instanceof OperatorError)) throw error;
        log.warn("a deleted Node's server stays a member of the store", { node: name, error });
      });
    };
    await runAll([(own) => nodes.run(own), (own) => queue.run(remove, own)], signal);
  }
}

function whereIs({ advertise }: ServerConfig, address: string): Pick<ServerRecord, "address" | "url"> {
  return { address, url: `https://${hostAndPort(address, advertise.port)}` };
}
