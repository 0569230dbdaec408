import { isIP } from "node:net";
import type { DNSConfig } from "../../grpc/generated/cri.ts";

export const HOST_RESOLV_CONF = "/etc/resolv.conf";

export function parseResolvConf(text: string): DNSConfig {
  const settings: DNSConfig = { servers: [], searches: [], options: [] };
  for (const line of text.split(/[\r\n]/)) {
    const [keyword, ...values] = line
      .replace(/[#;].*/, "")
      .trim()
      .split(/\s+/);
    if (keyword === "nameserver") settings.servers.push(...values.slice(0, 1).filter(isIP));
    if (keyword === "search") settings.searches = values.map((domain) => domain.replace(/\.$/, "")).filter(Boolean);
    if (keyword === "options") settings.options.push(...values);
  }
  return settings;
}

/** The search domains that pods inherit. */
export function searchesKept({ searches }: DNSConfig, dropped: readonly string[] = []): string[] {
  return searches.filter((domain) => !dropped.includes(domain.toLowerCase()));
}
