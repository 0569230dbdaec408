import { addressesOn, readHostLinks } from "../../net/host-links.ts";
import { type Cidr, formatCidr } from "../../net/ip.ts";
import type { OverlayPlan } from "./plan.ts";

const DEFAULT_ROUTE = /^\S+\t00000000\t(?:\S+\t){5}00000000\t/m;

/**
 * The kernel routes a connection before nftables gives it an endpoint. So a host with no default route needs some
 * route to the Services' range, though no packet ever takes it. `routeTable` is /proc/net/route.
 */
export function planServiceRoutes(ranges: readonly Cidr[], address: string, routeTable: string): OverlayPlan["routes"] {
  if (DEFAULT_ROUTE.test(routeTable) || !readHostLinks().flatMap(addressesOn).includes(address)) return [];
  return ranges.filter(({ ip }) => ip.family === 4).map((range) => ({ range: formatCidr(range), gateway: address }));
}
