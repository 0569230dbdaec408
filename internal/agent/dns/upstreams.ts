import type { Clock } from "../../clock/clock.ts";
import { AnswerCache } from "./cache.ts";
import { Forwarder } from "./forwarder.ts";
import type { Resolver } from "./resolvers.ts";
import type { DnsSettings } from "./settings.ts";
import type { Transport } from "./wire.ts";

interface UpstreamsDeps {
  settings: Pick<DnsSettings, "stubZones" | "resolvers">;
  /** The host's. */
  resolvers: () => Promise<Resolver[]>;
  clock: Clock;
}

/** Who answers for names outside the cluster. Each zone has a forwarder of its own, so a dead one holds up no other. */
export class Upstreams {
  readonly #zones: Map<string, Forwarder>;
  readonly #usual: Forwarder;
  readonly #cache: AnswerCache;

  constructor({ settings, resolvers, clock }: UpstreamsDeps, signal: AbortSignal) {
    const forwarderTo = (servers: Resolver[]) => new Forwarder(async () => servers, clock, signal);
    this.#zones = new Map(settings.stubZones.entries().map(([zone, servers]) => [zone, forwarderTo(servers)]));
    this.#usual =
      settings.resolvers.length > 0 ? forwarderTo(settings.resolvers) : new Forwarder(resolvers, clock, signal);
    this.#cache = new AnswerCache(clock);
  }

  /** `name` is the query's, in lower case. */
  forward(query: Buffer, transport: Transport, name: string): Promise<Buffer | undefined> {
    const labels = name.split(".");
    const [forwarder = this.#usual] = labels.flatMap((_, at) => this.#zones.get(labels.slice(at).join(".")) ?? []);
    return this.#cache.answer(query, transport, (plain) => forwarder.forward(plain, transport));
  }
}
