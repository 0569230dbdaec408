import type { PodTemplateSpec } from "../../../../api/generated/core-v1.ts";
import { allContainers } from "../../../../api/pod.ts";
import { type Check, containersWhere, contextsWhere, isUnconfined, volumesWhere } from "./check.ts";

const DEFAULT_CAPABILITIES = new Set([
  "AUDIT_WRITE",
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "MKNOD",
  "NET_BIND_SERVICE",
  "SETFCAP",
  "SETGID",
  "SETPCAP",
  "SETUID",
  "SYS_CHROOT",
]);

/** Each allowed value, and the minor version from which it is allowed. */
type AllowedSince = Map<string, number>;

const SELINUX_TYPES: AllowedSince = new Map([
  ["", 0],
  ["container_t", 0],
  ["container_init_t", 0],
  ["container_kvm_t", 0],
  ["container_engine_t", 31],
]);

const SYSCTLS: AllowedSince = new Map([
  ["kernel.shm_rmid_forced", 0],
  ["net.ipv4.ip_local_port_range", 0],
  ["net.ipv4.ip_unprivileged_port_start", 0],
  ["net.ipv4.ping_group_range", 0],
  ["net.ipv4.tcp_syncookies", 0],
  ["net.ipv4.ip_local_reserved_ports", 27],
  ["net.ipv4.tcp_fin_timeout", 29],
  ["net.ipv4.tcp_keepalive_intvl", 29],
  ["net.ipv4.tcp_keepalive_probes", 29],
  ["net.ipv4.tcp_keepalive_time", 29],
  ["net.ipv4.tcp_rmem", 32],
  ["net.ipv4.tcp_wmem", 32],
]);

export const addedCapabilities: Check = {
  reason: "non-default capabilities",
  rule: "may add only the runtime's default capabilities",
  offenders: ({ spec }) =>
    containersWhere(spec, (it) =>
      it.securityContext?.capabilities?.add?.some((name) => !DEFAULT_CAPABILITIES.has(name)),
    ),
};

export const hostPathVolumes: Check = {
  reason: "hostPath volumes",
  rule: "use another kind of volume",
  offenders: ({ spec }) => volumesWhere(spec, ({ hostPath }) => hostPath),
};

export const unconfinedSeccomp: Check = {
  reason: "seccompProfile",
  rule: "the profile must be RuntimeDefault, Localhost or unset",
  offenders(pod, minor) {
    if (minor >= 19) return contextsWhere(pod.spec, ({ seccompProfile }) => isUnconfined(seccompProfile));
    const keys = new Set([
      "seccomp.security.alpha.kubernetes.io/pod",
      ...allContainers(pod.spec).map(({ name }) => `container.seccomp.security.alpha.kubernetes.io/${name}`),
    ]);
    return annotationsWhere(pod, (key, value) => keys.has(key) && value !== "docker/default" && !confines(value));
  },
};

/** In the order in which violations are listed. */
export const BASELINE: Check[] = [
  {
    reason: "forbidden AppArmor profile",
    rule: "the profile must be RuntimeDefault, Localhost or unset",
    offenders: (pod) => [
      ...contextsWhere(pod.spec, ({ appArmorProfile }) => isUnconfined(appArmorProfile)),
      ...annotationsWhere(
        pod,
        (key, value) =>
          key.startsWith("container.apparmor.security.beta.kubernetes.io/") && value !== "" && !confines(value),
      ),
    ],
  },
  addedCapabilities,
  {
    reason: "host namespaces",
    rule: "must not be true",
    offenders: ({ spec }) => (["hostNetwork", "hostPID", "hostIPC"] as const).filter((field) => spec[field]),
  },
  hostPathVolumes,
  {
    reason: "hostPort",
    rule: "must not take a port of the host",
    offenders: ({ spec }) => containersWhere(spec, ({ ports }) => ports?.some(({ hostPort }) => hostPort)),
  },
  {
    reason: "probe or lifecycle host",
    rule: "probes and hooks must not name a host",
    since: 34,
    offenders: ({ spec }) =>
      containersWhere(spec, ({ livenessProbe, readinessProbe, startupProbe, lifecycle }) =>
        [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
          (handler) => handler?.httpGet?.host || handler?.tcpSocket?.host,
        ),
      ),
  },
  {
    reason: "privileged",
    rule: "securityContext.privileged must not be true",
    offenders: ({ spec }) => containersWhere(spec, ({ securityContext }) => securityContext?.privileged),
  },
  {
    reason: "procMount",
    rule: "securityContext.procMount must be Default or unset",
    offenders: ({ spec }) => containersWhere(spec, (it) => (it.securityContext?.procMount ?? "Default") !== "Default"),
  },
  {
    reason: "seLinuxOptions",
    rule: "may set no user or role, and only a container's type",
    offenders: ({ spec }, minor) =>
      contextsWhere(
        spec,
        ({ seLinuxOptions: { user, role, type = "" } = {} }) => user || role || !allows(SELINUX_TYPES, type, minor),
      ),
  },
  unconfinedSeccomp,
  {
    reason: "forbidden sysctls",
    rule: "not among the safe ones",
    offenders: ({ spec }, minor) =>
      (spec.securityContext?.sysctls ?? []).map(({ name }) => name).filter((name) => !allows(SYSCTLS, name, minor)),
  },
  {
    reason: "hostProcess",
    rule: "securityContext.windowsOptions.hostProcess must not be true",
    offenders: ({ spec }) => contextsWhere(spec, ({ windowsOptions }) => windowsOptions?.hostProcess),
  },
];

function allows(allowed: AllowedSince, value: string, minor: number): boolean {
  const since = allowed.get(value);
  return since !== undefined && since <= minor;
}

function annotationsWhere({ metadata }: PodTemplateSpec, offends: (key: string, value: string) => boolean): string[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([key, value]) => offends(key, value))
    .map(([key]) => `annotation ${key}`);
}

function confines(profile: string): boolean {
  return profile === "runtime/default" || profile.startsWith("localhost/");
}
