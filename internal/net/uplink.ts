import { addressesOn, type HostLink, readHostLinks, readMtu, readRouteTable } from "./host-links.ts";
import { type Family, familyIn } from "./ip.ts";

/** How a node's addresses are chosen. */
export interface AddressChoice {
  /** The operator's, which never change. Empty to find them. */
  given: readonly string[];
  /** The only link to look at. */
  link?: string;
  families: readonly Family[];
}

/** How often to look for a change. A look starts no program and takes about a millisecond. */
export const UPLINK_PERIOD_MS = 5000;

/** The addresses and the packet size by which other nodes reach this one, as of the last `refresh`. */
export class Uplink {
  readonly #choice: AddressChoice;
  readonly #listeners = new Set<() => void>();
  #seen = "";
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

  refresh(): void {
    const links = readHostLinks();
    this.addresses = chooseAddresses(this.#choice, links, this.addresses);
    const link = links.find((it) => addressesOn(it).includes(this.address));
    if (link !== undefined || this.mtu === 0) this.mtu = readMtu((link ?? links[0])?.name ?? "");
    const seen = [this.addresses, this.mtu, readRouteTable()].join(" ");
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
