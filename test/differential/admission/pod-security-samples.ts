import { clone } from "../../../internal/api/json.ts";
import { applyMergePatch } from "../../../internal/control/apiserver/patch/merge-patch.ts";

const STRICT_CONTAINER = {
  image: "app",
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
};
const STRICT_CONTEXT = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
const SYSCTLS = `kernel.shm_rmid_forced kernel.msgmax net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start
  net.ipv4.ping_group_range net.ipv4.tcp_syncookies net.ipv4.ip_local_reserved_ports net.ipv4.tcp_fin_timeout
  net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem
  net.ipv4.tcp_wmem net.ipv4.tcp_notsent_lowat net/ipv4/tcp_syncookies`.split(/\s+/);
const CAPABILITIES = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";

/** What both a pod and a container can set. */
const SHARED = [
  ...[true, false, null].map((runAsNonRoot) => ({ runAsNonRoot })),
  ...[0, 1000].map((runAsUser) => ({ runAsUser })),
  { runAsGroup: 0 },
  ...[{ type: "Unconfined" }, { type: "RuntimeDefault" }, { type: "Localhost", localhostProfile: "a" }, null].flatMap(
    (profile) => [{ seccompProfile: profile }, { appArmorProfile: profile }],
  ),
  ...["container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t"].map((type) => ({
    seLinuxOptions: { type },
  })),
  ...["user", "role", "level"].map((key) => ({ seLinuxOptions: { [key]: "a" } })),
];
const OF_CONTAINER = [
  ...[
    ...SHARED,
    { privileged: true, allowPrivilegeEscalation: true },
    { privileged: false, allowPrivilegeEscalation: null },
    { procMount: "Default" },
    ...[CAPABILITIES.split(" "), ["NET_BIND_SERVICE"], ["NET_RAW"], ["CAP_CHOWN"], ["ALL"]].map((add) => ({
      capabilities: { add },
    })),
    ...[null, ["all"], ["KILL", "ALL"]].map((drop) => ({ capabilities: { drop } })),
    null,
  ].map((securityContext) => ({ securityContext })),
  ...[0, 80].map((hostPort) => ({ ports: [{ containerPort: 80, hostPort }] })),
  ...["httpGet", "tcpSocket"].flatMap((action) => {
    const handler = { [action]: { host: "a", port: 80 } };
    return [
      ...["livenessProbe", "readinessProbe", "startupProbe"].map((probe) => ({ [probe]: handler })),
      ...["postStart", "preStop"].map((hook) => ({ lifecycle: { [hook]: handler } })),
    ];
  }),
];
const VOLUMES = [
  { hostPath: { path: "/" } },
  { nfs: { server: "a", path: "/" } },
  { gitRepo: { repository: "a" } },
  { emptyDir: {} },
  { configMap: { name: "a" } },
  { secret: { secretName: "a" } },
  { csi: { driver: "a" } },
  { downwardAPI: {} },
  { persistentVolumeClaim: { claimName: "a" } },
  {
    ephemeral: {
      volumeClaimTemplate: { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1" } } } },
    },
  },
];
const ANNOTATIONS = [
  "container.apparmor.security.beta.kubernetes.io/app",
  "container.seccomp.security.alpha.kubernetes.io/app",
  "container.seccomp.security.alpha.kubernetes.io/none",
  "seccomp.security.alpha.kubernetes.io/pod",
].flatMap((key) =>
  ["unconfined", "runtime/default", "localhost/a", "docker/default"].map((value) => ({ [key]: value })),
);

/** A pod that meets `restricted`, but for these changes. */
export function strictPod({ metadata = {}, spec = {}, container = {}, init } = {}) {
  const changed = (name, change) => applyMergePatch({ name, ...STRICT_CONTAINER }, change);
  const base = { securityContext: STRICT_CONTEXT, containers: [changed("app", container)] };
  if (init) base.initContainers = [changed("init", { restartPolicy: "Always", ...init })];
  return clone({ metadata, spec: applyMergePatch(base, spec) });
}

export const SAMPLES = [
  {},
  ...OF_CONTAINER.flatMap((change) => [{ container: change }, { init: change }]),
  ...SHARED.map((securityContext) => ({ spec: { securityContext } })),
  ...SYSCTLS.map((name) => ({ spec: { securityContext: { sysctls: [{ name, value: "1" }] } } })),
  ...VOLUMES.map((volume) => ({ spec: { volumes: [{ name: "a", ...volume }] } })),
  ...ANNOTATIONS.map((annotations) => ({ metadata: { annotations } })),
  ...["hostNetwork", "hostPID", "hostIPC"].map((field) => ({ spec: { [field]: true } })),
  { spec: { securityContext: null }, container: { securityContext: STRICT_CONTEXT } },
  { spec: { securityContext: { runAsNonRoot: false } }, container: { securityContext: STRICT_CONTEXT } },
  { spec: { hostUsers: false, securityContext: { runAsNonRoot: false, runAsUser: 0 } } },
  { spec: { hostUsers: false }, container: { securityContext: { procMount: "Unmasked" } } },
  { spec: { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } } },
  { spec: { hostNetwork: true }, container: { securityContext: { windowsOptions: { hostProcess: true } } } },
  {
    spec: { os: { name: "windows" }, securityContext: { seccompProfile: null } },
    container: { securityContext: null },
  },
  {
    spec: {
      hostPID: true,
      securityContext: { runAsUser: 0, seccompProfile: null, sysctls: [{ name: "a", value: "1" }] },
      volumes: [{ name: "a", ...VOLUMES[0] }],
    },
    container: {
      ports: [{ containerPort: 80, hostPort: 80 }],
      livenessProbe: { tcpSocket: { host: "a", port: 80 } },
      securityContext: {
        privileged: true,
        allowPrivilegeEscalation: true,
        runAsNonRoot: false,
        seLinuxOptions: { user: "a" },
        appArmorProfile: { type: "Unconfined" },
        capabilities: { add: ["NET_RAW"] },
      },
    },
  },
];
