import { claimSpec, container, labels, nodeTerm, selector, snapshot } from "./common.ts";
import { disksWith } from "./disks.ts";

const items = [{ key: "a", path: "a.txt", mode: 0o400 }];
const files = [
  { path: "name", fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" }, mode: 0o400 },
  { path: "cpu", resourceFieldRef: { containerName: "main", resource: "limits.cpu", divisor: "1m" } },
];

export const VOLUME_SOURCES = {
  ...disksWith({ name: "keys" }),
  emptyDir: { medium: "Memory", sizeLimit: "1Mi" },
  gitRepo: { repository: "repository", revision: "main", directory: "code" },
  secret: { secretName: "keys", items, defaultMode: 0o400, optional: true },
  configMap: { name: "settings", items, defaultMode: 0o400, optional: true },
  downwardAPI: { items: files, defaultMode: 0o400 },
  persistentVolumeClaim: { claimName: "data", readOnly: true },
  projected: {
    defaultMode: 0o400,
    sources: [
      { secret: { name: "keys", items, optional: true } },
      { configMap: { name: "settings", items: [{ ...items[0], path: "b.txt" }], optional: true } },
      { downwardAPI: { items: files } },
      { serviceAccountToken: { audience: "web", expirationSeconds: 600, path: "token" } },
      { clusterTrustBundle: { name: "roots", path: "roots.pem" } },
      { podCertificate: { signerName: "example.com/pods", keyType: "ED25519", keyPath: "key.pem" } },
    ],
  },
  csi: {
    driver: "example.com",
    readOnly: true,
    fsType: "ext4",
    volumeAttributes: { a: "b" },
    nodePublishSecretRef: { name: "keys" },
  },
  ephemeral: {
    volumeClaimTemplate: {
      metadata: { labels, annotations: { note: "text" } },
      spec: { ...claimSpec, selector, storageClassName: "fast", dataSource: snapshot, dataSourceRef: snapshot },
    },
  },
  image: { reference: "data:1", pullPolicy: "Always" },
};

const withContainer = (fields: object, spec?: object) => ({ containers: [{ ...container, ...fields }], ...spec });
const key = { name: "settings", key: "a", optional: true };
const exec = { command: ["true"] };
const httpGet = { path: "/up", port: "http", host: "web", scheme: "HTTPS", httpHeaders: [{ name: "A", value: "b" }] };
const timing = {
  initialDelaySeconds: 1,
  timeoutSeconds: 2,
  periodSeconds: 3,
  successThreshold: 1,
  failureThreshold: 4,
};
const amounts = { cpu: "500m", memory: "64Mi" };
const scarce = { "hugepages-2Mi": "4Mi", "example.com/gpu": "1" };
const profile = { type: "Localhost", localhostProfile: "web" };
const identity = {
  seLinuxOptions: { user: "u", role: "r", type: "t", level: "s0" },
  runAsUser: 1000,
  runAsGroup: 1000,
  runAsNonRoot: true,
  seccompProfile: profile,
  appArmorProfile: profile,
};
const windowsOptions = {
  gmsaCredentialSpecName: "web",
  gmsaCredentialSpec: "{}",
  runAsUserName: "Ours\\Me",
  hostProcess: true,
};
const podTerm = { labelSelector: selector, topologyKey: "zone" };
const fullPodTerm = {
  ...podTerm,
  namespaces: ["default"],
  namespaceSelector: selector,
  matchLabelKeys: ["hash"],
  mismatchLabelKeys: ["tenant"],
};
const affinityOf = (term: object) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [term],
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 10, podAffinityTerm: podTerm }],
});

/** Between them and `VOLUME_SOURCES`, they set every field of a pod's spec that a new pod may have. */
export const POD_SPECS = {
  process: withContainer({
    command: ["sh"],
    args: ["-c", "true"],
    workingDir: "/work",
    imagePullPolicy: "Never",
    terminationMessagePath: "/end",
    terminationMessagePolicy: "FallbackToLogsOnError",
    stdin: true,
    stdinOnce: true,
    tty: true,
    restartPolicyRules: [{ action: "Restart", exitCodes: { operator: "In", values: [2] } }],
  }),
  environment: withContainer({
    env: [
      { name: "A", value: "one" },
      { name: "B", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.labels['app']" } } },
      {
        name: "C",
        valueFrom: { resourceFieldRef: { containerName: "main", resource: "limits.memory", divisor: "1Mi" } },
      },
      { name: "D", valueFrom: { configMapKeyRef: key } },
      { name: "E", valueFrom: { secretKeyRef: key } },
      { name: "F", valueFrom: { secretKeyRef: key, fileKeyRef: { volumeName: "data", path: "env", key: "a" } } },
    ],
    envFrom: [
      { prefix: "A_", configMapRef: { name: "settings", optional: true } },
      { secretRef: { name: "keys", optional: true } },
    ],
  }),
  probes: withContainer({
    livenessProbe: { httpGet, ...timing, terminationGracePeriodSeconds: 5 },
    readinessProbe: { grpc: { port: 80, service: "web" } },
    startupProbe: { tcpSocket: { port: 80, host: "web" } },
  }),
  hooks: withContainer({
    lifecycle: { postStart: { exec }, preStop: { sleep: { seconds: 5 } }, stopSignal: "SIGINT" },
  }),
  resources: withContainer(
    {
      resources: {
        requests: { ...amounts, ...scarce },
        limits: { ...amounts, ...scarce },
        claims: [{ name: "gpu", request: "one" }],
      },
      resizePolicy: [{ resourceName: "cpu", restartPolicy: "RestartContainer" }],
    },
    {
      resourceClaims: [
        { name: "gpu", resourceClaimName: "gpu" },
        { name: "nic", resourceClaimTemplateName: "nic" },
      ],
    },
  ),
  sharedResources: withContainer(
    { resources: { limits: amounts } },
    { resources: { requests: { cpu: "1" }, limits: { cpu: "2", memory: "1Gi" } } },
  ),
  mounts: withContainer(
    {
      volumeMounts: [
        { name: "data", mountPath: "/a", readOnly: true, recursiveReadOnly: "Enabled", subPath: "a" },
        { name: "data", mountPath: "/b", mountPropagation: "HostToContainer", subPathExpr: "$(A)" },
      ],
      volumeDevices: [{ name: "disk", devicePath: "/dev/a" }],
    },
    { volumes: [{ name: "data" }, { name: "disk", persistentVolumeClaim: { claimName: "disk" } }] },
  ),
  init: withContainer({}, { restartPolicy: "OnFailure", initContainers: [{ name: "setup", image: "setup" }] }),
  sidecar: withContainer(
    {},
    {
      initContainers: [
        {
          name: "proxy",
          image: "proxy:1",
          restartPolicy: "Always",
          ports: [{ containerPort: 80 }],
          startupProbe: { exec },
          lifecycle: { postStart: { tcpSocket: { port: 80 } }, preStop: { httpGet } },
        },
      ],
    },
  ),
  linux: withContainer(
    {},
    {
      os: { name: "linux" },
      hostUsers: false,
      shareProcessNamespace: true,
      securityContext: {
        ...identity,
        supplementalGroups: [1],
        supplementalGroupsPolicy: "Strict",
        fsGroup: 2,
        fsGroupChangePolicy: "OnRootMismatch",
        seLinuxChangePolicy: "Recursive",
        sysctls: [{ name: "net.core.somaxconn", value: "1024" }],
      },
    },
  ),
  confined: withContainer({
    securityContext: {
      ...identity,
      capabilities: { add: ["NET_ADMIN"], drop: ["ALL"] },
      privileged: false,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      procMount: "Default",
    },
  }),
  windows: withContainer(
    { securityContext: { windowsOptions } },
    { os: { name: "windows" }, hostNetwork: true, securityContext: { windowsOptions } },
  ),
  host: withContainer(
    { ports: [{ name: "http", containerPort: 80, hostPort: 80, hostIP: "192.0.2.1", protocol: "UDP" }] },
    { hostNetwork: true, hostPID: true, hostIPC: true, nodeName: "one" },
  ),
  names: withContainer(
    {},
    {
      hostname: "web",
      subdomain: "webs",
      setHostnameAsFQDN: true,
      hostnameOverride: "other",
      hostAliases: [{ ip: "192.0.2.1", hostnames: ["db"] }],
      dnsPolicy: "None",
      dnsConfig: { nameservers: ["192.0.2.53"], searches: ["example.com"], options: [{ name: "ndots", value: "2" }] },
    },
  ),
  life: withContainer(
    {},
    {
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 5,
      activeDeadlineSeconds: 100,
      serviceAccountName: "default",
      imagePullSecrets: [{ name: "registry" }],
      readinessGates: [{ conditionType: "example.com/routed" }],
      enableServiceLinks: false,
    },
  ),
  placement: withContainer(
    {},
    {
      schedulerName: "ours",
      nodeSelector: { disk: "fast" },
      priorityClassName: "system-node-critical",
      tolerations: [{ key: "busy", operator: "Equal", value: "yes", effect: "NoExecute", tolerationSeconds: 5 }],
      topologySpreadConstraints: [
        {
          ...podTerm,
          maxSkew: 2,
          whenUnsatisfiable: "DoNotSchedule",
          minDomains: 2,
          nodeAffinityPolicy: "Honor",
          nodeTaintsPolicy: "Ignore",
          matchLabelKeys: ["hash"],
        },
      ],
    },
  ),
  gated: withContainer(
    {},
    {
      schedulingGates: [{ name: "example.com/queue" }],
      nodeSelector: { disk: "fast" },
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeTerm] },
          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 10, preference: nodeTerm }],
        },
      },
    },
  ),
  neighbours: withContainer(
    {},
    { affinity: { podAffinity: affinityOf(fullPodTerm), podAntiAffinity: affinityOf(podTerm) } },
  ),
};
