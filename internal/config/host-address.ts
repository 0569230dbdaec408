import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";

// Bridges and tunnels that containers sit behind: no other machine reaches this one by their addresses.
const INNER_LINK = /^(?:cni|flannel|docker|veth|br-|virbr)/;

/** The host's IPv4 address: that of the default route's link, or else of any link that leads out. */
export function findHostAddress(): string | undefined {
  const links = networkInterfaces();
  const names = [
    ...defaultRouteLinks(readFileSync("/proc/net/route", "utf8")),
    ...Object.keys(links).filter((name) => !INNER_LINK.test(name)),
  ];
  const addresses = names.flatMap((name) => links[name] ?? []);
  return addresses.find(
    ({ family, internal, address }) => family === "IPv4" && !internal && !address.startsWith("169.254."),
  )?.address;
}

/** From the kernel's routing table, the best first. */
export function defaultRouteLinks(table: string): string[] {
  const rows = table.split("\n").map((line) => line.split("\t"));
  const defaults = rows.filter(([, destination, , , , , , mask]) => destination === "00000000" && mask === "00000000");
  return defaults.sort((a, b) => Number(a[6]) - Number(b[6])).map(([link = ""]) => link);
}
