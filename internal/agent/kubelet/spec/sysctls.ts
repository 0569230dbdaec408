import type { PodSpec } from "../../../api/generated/core-v1.ts";

// Those that affect no other pod.
const SAFE_SYSCTLS = new Set([
  "kernel.shm_rmid_forced",
  "net.ipv4.ip_local_port_range",
  "net.ipv4.ip_local_reserved_ports",
  "net.ipv4.ip_unprivileged_port_start",
  "net.ipv4.ping_group_range",
  "net.ipv4.tcp_fin_timeout",
  "net.ipv4.tcp_keepalive_intvl",
  "net.ipv4.tcp_keepalive_probes",
  "net.ipv4.tcp_keepalive_time",
  "net.ipv4.tcp_rmem",
  "net.ipv4.tcp_syncookies",
  "net.ipv4.tcp_wmem",
]);

/** Why the pod may not set one of its sysctls. `allowed` are the operator's further names, each of which may end in `*`. */
export function findForbiddenSysctl(spec: PodSpec, allowed: readonly string[]): string | undefined {
  for (const { name } of spec.securityContext?.sysctls ?? []) {
    const dotted = dottedSysctl(name);
    const matches = (pattern: string): boolean =>
      pattern.endsWith("*") ? dotted.startsWith(pattern.slice(0, -1)) : dotted === pattern;
    if (!SAFE_SYSCTLS.has(dotted) && !allowed.map(dottedSysctl).some(matches)) return `"${name}" not allowlisted`;
    if (dotted.startsWith("net.") ? spec.hostNetwork : spec.hostIPC) return `"${name}" would be set on the host`;
  }
  return undefined;
}

export function dottedSysctl(name: string): string {
  return /^[^.]*\//.test(name) ? name.replace(/[./]/g, (separator) => (separator === "/" ? "." : "/")) : name;
}
