import { familyIn } from "../../../net/ip.ts";
import { type Target, targetKey } from "../../../routing/sites.ts";
import { type Exchange, type Outgoing, Unreached } from "./exchange.ts";
import { Http1Upstream } from "./http1.ts";
import { Http2Upstream } from "./http2.ts";
import type { Upstream } from "./upstream.ts";

const MAX_ATTEMPTS = 3;

/** The endpoints of every Service that a rule names, and the connections to them. */
export class Backends {
  /** By endpoint, and then by how it is spoken to. */
  readonly #upstreams = new Map<string, Map<string, Upstream>>();
  readonly #turns = new Map<string, number>();
  #endpoints = new Map<string, string[]>();
  #ownAddresses: readonly string[] = [];

  setEndpoints(endpoints: Record<string, string[]>): void {
    this.#endpoints = new Map(Object.entries(endpoints));
    const listed = new Set(Object.values(endpoints).flat());
    this.#close((endpoint) => !listed.has(endpoint));
    for (const key of this.#turns.keys()) if (!this.#endpoints.has(key)) this.#turns.delete(key);
  }

  setOwnAddresses(addresses: readonly string[]): void {
    if (addresses.join() !== this.#ownAddresses.join()) this.#close(() => true);
    this.#ownAddresses = addresses;
  }

  /** To each endpoint in turn. Resolves with false if there is none. */
  async forward(target: Target, exchange: Exchange, outgoing: Outgoing, isWanted: () => boolean): Promise<boolean> {
    const key = targetKey(target);
    const first = this.#turns.get(key) ?? 0;
    this.#turns.set(key, first + 1);
    for (let attempt = 1; ; attempt++) {
      const endpoints = this.#endpoints.get(key) ?? [];
      const endpoint = endpoints[(first + attempt) % endpoints.length];
      if (endpoint === undefined) return false;
      try {
        await this.#upstreamOf(endpoint, target).send(exchange, outgoing);
        return true;
      } catch (error) {
        if (!(error instanceof Unreached) || attempt === MAX_ATTEMPTS || !isWanted()) throw error;
      }
    }
  }

  #upstreamOf(endpoint: string, { isHttp2, tls }: Target): Upstream {
    const manner = tls === undefined ? String(isHttp2) : JSON.stringify([isHttp2, tls]);
    const byManner = this.#upstreams.get(endpoint) ?? new Map<string, Upstream>();
    let upstream = byManner.get(manner);
    if (upstream === undefined) {
      const localAddress = this.#ownAddresses.find((own) => familyIn(own) === (endpoint[0] === "[" ? 6 : 4));
      upstream = new (isHttp2 ? Http2Upstream : Http1Upstream)({ endpoint, localAddress, tls });
      this.#upstreams.set(endpoint, byManner.set(manner, upstream));
    }
    return upstream;
  }

  #close(isGone: (endpoint: string) => boolean): void {
    for (const [endpoint, byManner] of this.#upstreams) {
      if (!isGone(endpoint)) continue;
      for (const upstream of byManner.values()) upstream.close();
      this.#upstreams.delete(endpoint);
    }
  }
}
