import type { Rule, Site } from "../../routing/sites.ts";
import { INGRESS_LISTEN_PORTS } from "../cloud/reserved-ports.ts";

export type SiteDraft = Omit<Site, "listenPort">;

/** Gathers what Ingresses and Gateways want of each port and host name. Of equals, the first to ask has its way. */
export class SiteBuilder {
  readonly #isTlsByPort = new Map<number, boolean>();
  readonly #sites = new Map<string, SiteDraft>();

  /** Says why not, if the port cannot be had for this protocol. */
  claimPort(port: number, isTls: boolean): "ProtocolConflict" | "TooManyPorts" | undefined {
    const known = this.#isTlsByPort.get(port);
    if (known !== undefined) return known === isTls ? undefined : "ProtocolConflict";
    if (this.#isTlsByPort.size >= INGRESS_LISTEN_PORTS.count) return "TooManyPorts";
    this.#isTlsByPort.set(port, isTls);
    this.site(port, "");
    return undefined;
  }

  /** The port must have been claimed. */
  site(port: number, hostname: string): SiteDraft {
    const key = `${port} ${hostname}`;
    const site = this.#sites.get(key) ?? { port, hostname, isTls: this.#isTlsByPort.get(port) ?? false, rules: [] };
    this.#sites.set(key, site);
    return site;
  }

  build(): SiteDraft[] {
    return Array.from(this.#sites.values(), (site) => ({ ...site, rules: site.rules.toSorted(mostSpecificFirst) }));
  }
}

function mostSpecificFirst(a: Rule, b: Rule): number {
  const [first, second] = [specificityOf(a), specificityOf(b)];
  return second.map((value, index) => value - (first[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** In the Gateway API's order. A default backend has no path, and comes last. */
function specificityOf({ match: { path, method, headers = [], query = [], isGrpc } }: Rule): number[] {
  const ofPath =
    path === undefined ? [0, 0] : "prefix" in path ? [1, path.prefix.length] : ["exact" in path ? 3 : 2, 0];
  return [...ofPath, Number(method !== undefined), headers.length, query.length, Number(isGrpc ?? false)];
}
