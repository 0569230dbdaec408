import { POD_TEMPLATES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { claimSpec, container } from "../seeds/parts/common.ts";
import { annotated, crossed, inSpec, merged, tryCreates } from "../support/variants.ts";

const pod = {
  metadata: { labels: { app: "web" } },
  spec: { containers: [container], automountServiceAccountToken: false },
};
const withContainer = (fields, spec?) => inSpec({ containers: [{ ...container, ...fields }], ...spec });
const withVolume = (source) => inSpec({ volumes: [{ name: "data", ...source }] });
const other = { name: "other", image: "other:1" };
const exec = { exec: { command: ["true"] } };
const local = (localhostProfile) => ({ type: "Localhost", localhostProfile });
const APPARMOR = "container.apparmor.security.beta.kubernetes.io/";
const PROFILE_NAMES = [
  "runtime/default",
  "docker/default",
  "unconfined",
  "localhost/a",
  "localhost/../a",
  "localhost/",
  "",
  "other",
];
const PROFILES = [undefined, { type: "RuntimeDefault" }, { type: "Unconfined" }, local("a"), local("b")];

const CHANGES = {
  images: [
    "web",
    "web:latest",
    "a:5000/web",
    `web@sha256:${"a".repeat(64)}`,
    `web:latest@sha256:${"a".repeat(64)}`,
    "web@sha256:a",
    "Web",
    " web",
    " ",
    "[::1]:80/web",
    "a".repeat(64),
  ].map((image) => withContainer({ image })),
  "names and ports that clash": [
    inSpec({ initContainers: [container] }),
    inSpec({ initContainers: [other, other], ephemeralContainers: [other] }),
    ...crossed({
      name: [undefined, "a"],
      hostPort: [undefined, 80, 81],
      hostIP: [undefined, "192.0.2.1"],
      protocol: ["TCP", "UDP"],
    }).flatMap((fields) => {
      const ports = [
        { name: "a", containerPort: 80, hostPort: 80 },
        { containerPort: 80, ...fields },
      ];
      const [first, second] = [
        { ...container, ports: [ports[0]] },
        { ...other, ports: [ports[1]] },
      ];
      return [
        withContainer({ ports }),
        withContainer({ ports }, { hostNetwork: true }),
        inSpec({ containers: [first, second] }),
        inSpec({ containers: [first], initContainers: [second], hostNetwork: true }),
      ];
    }),
  ],
  "init containers": crossed({
    restartPolicy: [undefined, "Always", "Never", ""],
    readinessProbe: [undefined, exec],
    lifecycle: [undefined, { preStop: { sleep: { seconds: 31 } } }, { postStart: { sleep: { seconds: 0 } } }],
    resizePolicy: [undefined, [{ resourceName: "cpu", restartPolicy: "RestartContainer" }]],
  }).map((fields) => inSpec({ initContainers: [{ ...other, ...fields }] })),
  resources: [
    ...[
      "cpu",
      "memory",
      "ephemeral-storage",
      "storage",
      "hugepages-2Mi",
      "hugepages-x",
      "example.com/gpu",
      "kubernetes.io/a",
      "requests.example.com/a",
    ]
      .flatMap((name) =>
        crossed({
          requests: [undefined, { [name]: "1500m" }, { [name]: "2Mi" }],
          limits: [undefined, { [name]: "2Mi", cpu: "1" }, { [name]: "4Mi" }],
        }),
      )
      .map((resources) => withContainer({ resources })),
    ...crossed({
      requests: [undefined, { cpu: "0" }, { cpu: "1", memory: "1Ki" }],
      limits: [undefined, { cpu: "1", memory: "1024" }],
    }).flatMap((resources) => [
      withContainer({ resources }),
      withContainer({ resources }, { initContainers: [other] }),
    ]),
  ],
  "resources of the whole pod": crossed({
    requests: [undefined, { cpu: "1" }, { cpu: "3", memory: "1Gi" }, { "hugepages-2Mi": "2Mi", cpu: "3" }],
    limits: [undefined, { cpu: "3", memory: "1Gi" }, { cpu: "1" }, { "hugepages-2Mi": "2Mi", memory: "1Gi" }],
  }).flatMap((resources) =>
    [{}, { requests: { cpu: "2" } }, { limits: { cpu: "2", "hugepages-2Mi": "4Mi" } }].flatMap((own) => [
      withContainer({ resources: own }, { resources }),
      inSpec({ resources, initContainers: [{ ...other, resources: own }] }),
    ]),
  ),
  "references to its own fields": [
    ...[
      "metadata.name",
      "metadata.labels",
      "metadata.annotations['A/b']",
      "metadata.labels['A/b']",
      "metadata.labels['']",
      "spec.nodeName['a']",
      "spec.host",
      "spec.restartPolicy",
      "status.hostIPs",
      "status.phase",
    ].map((fieldPath) => ({ fieldRef: { fieldPath } })),
    ...crossed({
      containerName: ["main"],
      resource: ["limits.cpu", "requests.ephemeral-storage", "limits.hugepages-2Mi", "limits.gpu"],
      divisor: [undefined, "1m", "1Ki", "1024", "2"],
    }).map((resourceFieldRef) => ({ resourceFieldRef })),
  ].flatMap((valueFrom) => [
    withContainer({ env: [{ name: "A", valueFrom }] }),
    withVolume({ downwardAPI: { items: [{ path: "a", ...valueFrom }] } }),
  ]),
  "profiles, as fields and annotations": PROFILE_NAMES.flatMap((name) =>
    PROFILES.flatMap((profile) => {
      const [seccomp, appArmor] = [
        { securityContext: { seccompProfile: profile } },
        { securityContext: { appArmorProfile: profile } },
      ];
      return [
        merged(annotated({ "seccomp.security.alpha.kubernetes.io/pod": name }), inSpec(seccomp)),
        merged(annotated({ "container.seccomp.security.alpha.kubernetes.io/main": name }), withContainer(seccomp)),
        merged(annotated({ [`${APPARMOR}main`]: name }), inSpec(appArmor)),
        merged(annotated({ [`${APPARMOR}main`]: name }), withContainer(appArmor)),
      ];
    }),
  ),
  annotations: [
    ...["1", "-1", "+1", "01", "-0", "", "2147483648"].map((cost) => ({
      "controller.kubernetes.io/pod-deletion-cost": cost,
    })),
    ...["", "{", "[]", "null", '[{"key":"a b"}]', '[{"key":1}]', '[{"operator":"Exists"}]'].map((text) => ({
      "scheduler.alpha.kubernetes.io/tolerations": text,
    })),
    ...[
      `${APPARMOR}absent`,
      "kubernetes.io/config.mirror",
      "scheduler.alpha.kubernetes.io/critical-pod",
      "security.alpha.kubernetes.io/sysctls",
      "pod.beta.kubernetes.io/init-containers",
    ].map((key) => ({ [key]: "" })),
  ].map(annotated),
  "the host's namespaces": [
    ...crossed({
      hostUsers: [undefined, false],
      hostNetwork: [undefined, true],
      hostIPC: [undefined, true],
      hostPID: [undefined, true],
    }).flatMap((spec) => [
      withContainer({ securityContext: { procMount: "Unmasked" } }, { ...spec, shareProcessNamespace: true }),
      inSpec({
        ...spec,
        securityContext: {
          sysctls: ["net/ipv4/a.b", "kernel.shmmax", "kernel.shmx", "fs.mqueue.a", "kernel/sem"].map((name) => ({
            name,
          })),
        },
      }),
    ]),
    ...crossed({
      privileged: [undefined, true],
      allowPrivilegeEscalation: [undefined, false],
      capabilities: [undefined, { add: ["CAP_SYS_ADMIN"] }, { add: ["SYS_ADMIN"] }],
    }).map((securityContext) =>
      withContainer(
        { securityContext, volumeMounts: [{ name: "data", mountPath: "/a", mountPropagation: "Bidirectional" }] },
        { volumes: [{ name: "data" }] },
      ),
    ),
    ...["a\\b\\c", "\\b", "a\\", "a.b\\c", ".a\\b", "a:b", ". .", "a\tb"].map((runAsUserName) =>
      inSpec({ securityContext: { windowsOptions: { runAsUserName } } }),
    ),
  ],
  volumes: [
    ...[["a", "a"], ["a", "a/b"], ["a/", "a"], ["a/b", "a/c", "a"], ["..a"], ["a/../b"], ["/a"]]
      .flatMap((paths) => {
        const items = paths.map((path) => ({ key: "a", path }));
        const files = paths.map((path) => ({ path, fieldRef: { fieldPath: "metadata.name" } }));
        return [
          { configMap: { name: "a", items } },
          { secret: { secretName: "a", items } },
          { downwardAPI: { items: files } },
          { projected: { sources: [{ secret: { name: "a", items } }] } },
          {
            projected: {
              sources: [
                { serviceAccountToken: { path: "a" } },
                ...files.map((file) => ({ downwardAPI: { items: [file] } })),
              ],
            },
          },
        ];
      })
      .map(withVolume),
    ...[
      { projected: { sources: [{}, {}] } },
      { flexVolume: { driver: "a", options: { "a.k8s.io/b": "", "K8s.io": "" } } },
      { fc: { wwids: ["a"] } },
      { flocker: { datasetUUID: "a" } },
    ].map(withVolume),
    ...["iqn.2001-04.a", "naa.0123456789abcdef0123456789abcdef", "eui.0"].map((iqn) =>
      withVolume({ iscsi: { targetPortal: "a", iqn } }),
    ),
    inSpec({
      volumes: [
        { name: "a", ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
        { name: "b", persistentVolumeClaim: { claimName: "tried-a" } },
      ],
    }),
    ...crossed({ name: ["data", "disk"], devicePath: ["/a", "/b", "/b/../c"] }).map((device) =>
      withContainer(
        { volumeDevices: [device], volumeMounts: [{ name: "data", mountPath: "/a" }] },
        { volumes: [{ name: "data" }, { name: "disk", persistentVolumeClaim: { claimName: "a" } }] },
      ),
    ),
    withContainer(
      { volumeMounts: [{ name: "data", mountPath: "/a" }] },
      { volumes: [{ name: "data", image: { reference: "a" } }] },
    ),
  ],
  "label keys in selectors": crossed({
    topologyKey: ["zone"],
    labelSelector: [
      undefined,
      {},
      { matchLabels: { app: "web" } },
      { matchExpressions: [{ key: "app", operator: "Exists" }] },
    ],
    matchLabelKeys: [undefined, ["app"], ["absent"], ["app", "app"]],
    mismatchLabelKeys: [undefined, ["app"]],
  }).flatMap(({ mismatchLabelKeys, ...term }) => [
    inSpec({
      affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ ...term, mismatchLabelKeys }] } },
    }),
    inSpec({ topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" }] }),
  ]),
  "DNS settings": [
    ...[["a_b.c"], ["_a.b."], ["."], ["a..b"], ["A"], Array(33).fill("a"), Array(32).fill(`${"a".repeat(60)}.com`)].map(
      (searches) => ({ searches }),
    ),
    ...[["010.0.0.1"], ["::ffff:1.2.3.4"], ["2001:DB8::1"], ["fe80::1%eth0"], Array(4).fill("192.0.2.1")].map(
      (nameservers) => ({ nameservers }),
    ),
  ].map((dnsConfig) => inSpec({ dnsConfig })),
  "what is allowed with a warning": [
    { metadata: { name: "a.b" } },
    ...["beta.kubernetes.io/os", "node-role.kubernetes.io/master", "failure-domain.beta.kubernetes.io/zone"].flatMap(
      (key) => {
        const term = { matchExpressions: [{ key, operator: "In", values: ["a"] }] };
        return [
          { nodeSelector: { [key]: "a" } },
          { topologySpreadConstraints: [{ topologyKey: key, maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" }] },
          {
            affinity: {
              nodeAffinity: {
                requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] },
                preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: term }],
              },
            },
          },
        ].map(inSpec);
      },
    ),
    ...["b", "$(A)", "$(A):b", ""].flatMap((value) => [
      withContainer({
        env: [
          { name: "A", value: "a" },
          { name: "A", value },
        ],
      }),
      withContainer({
        env: [
          { name: "A", value: "a" },
          { name: "B", value: "$(A)" },
          { name: "A", value },
        ],
      }),
    ]),
    inSpec({ hostAliases: [{ ip: "010.0.0.1" }, { ip: "010.0.0.1" }], imagePullSecrets: [{}, {}] }),
  ],
};

/** Each change is tried on a pod and on a template, whose defaults, rules and warnings differ. */
export const scripts = Object.fromEntries(
  Object.entries(CHANGES).map(([name, changes]) => [
    name,
    async (api) => {
      await tryCreates(api, PODS, pod, changes);
      await tryCreates(
        api,
        POD_TEMPLATES,
        { template: pod },
        changes.map((template) => ({ template })),
      );
    },
  ]),
);
