import { addressesOn, type HostLink, linkToward, readHostLinks, readMtu, readRouteTable } from "./host-links.ts";
import { type Family, familyIn } from "./ip.ts";

/** How a node's addresses are chosen. */
export interface AddressChoice {
  /** The operator's, which never change. Empty to find them. */
  given: readonly string[];
  /** The only link to look at. */
  link?: string;
  families: readonly Family[];
}

/** How often to look for a change where nothing announces one. A look starts no program and takes about a millisecond. */
export const UPLINK_PERIOD_MS = 5000;

/** The addresses and the packet size by which other nodes reach this one, as of the last `refresh`. */
export class Uplink {
  readonly #choice: AddressChoice;
  readonly #listeners = new Set<() => void>();
  #seen = "";
  #peers: readonly string[] = [];
  #toPeers = { routeTable: "", links: new Set<string>() };
  #ownMtu = 0;
  /** The primary one first. Never empty. */
  addresses: readonly string[];
  mtu = 0;

  constructor(choice: AddressChoice, addresses: readonly string[]) {
    this.#choice = choice;
    this.addresses = addresses;
    this.refresh();
  }

  get address(): string {
    return this.addresses[0] ?? "";
  }

  /** Calls back when the addresses, the packet size or the host's routes have changed. */
  subscribe(listener: () => void): void {
    this.#listeners.add(listener);
  }

  /** The routes to these may leave by another link than the one with the node's address, as through a VPN. */
  setPeers(addresses: readonly string[]): void {
    const peers = addresses.filter((address) => familyIn(address) === 4);
    if (peers.join() === this.#peers.join()) return;
    this.#peers = peers;
    this.#toPeers.routeTable = "";
    this.refresh();
  }

  refresh(): void {
    const links = readHostLinks();
    this.addresses = chooseAddresses(this.#choice, links, this.addresses);
    const link = links.find((it) => addressesOn(it).includes(this.address));
    if (link !== undefined || this.#ownMtu === 0) this.#ownMtu = readMtu((link ?? links[0])?.name ?? "");
    const routeTable = readRouteTable();
    if (routeTable !== this.#toPeers.routeTable) {
      this.#toPeers = { routeTable, links: new Set(this.#peers.flatMap((it) => linkToward(it, routeTable) ?? [])) };
    }
    // A route through the tunnel itself would shrink it again and again.
    const outer = links.filter(({ name }) => this.#toPeers.links.has(name) && !name.startsWith("proa-"));
    this.mtu = Math.min(this.#ownMtu, ...outer.map(({ name }) => readMtu(name)));
    const seen = [this.addresses, this.mtu, routeTable].join(" ");
    if (seen === this.#seen) return;
    this.#seen = seen;
    for (const listener of this.#listeners) listener();
  }
}

/** A node keeps an address for as long as it has it, and while it has no other: a cable may be out for a moment. */
export function chooseAddresses(
  { given, link, families }: AddressChoice,
  links: readonly HostLink[],
  current: readonly string[] = [],
): readonly string[] {
  if (given.length > 0) return given;
  const offered = links.filter(({ name }) => link === undefined || name === link).flatMap(addressesOn);
  return families.flatMap((family) => {
    const candidates = offered.filter((address) => familyIn(address) === family);
    const held = current.find((address) => familyIn(address) === family);
    return (held !== undefined && candidates.includes(held) ? held : (candidates[0] ?? held)) ?? [];
  });
}
