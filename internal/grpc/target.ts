/** Reads `unix:///PATH` or `HOST:PORT`, where an IPv6 address is in brackets. */
export function placeOf(target: string): { path: string } | { host: string; port: number } {
  if (target.startsWith("unix://")) return { path: target.slice("unix://".length) };
  const colon = target.lastIndexOf(":");
  return { host: target.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(target.slice(colon + 1)) };
}
