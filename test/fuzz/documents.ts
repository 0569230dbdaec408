/** A sound example of each file that an operator writes. */

const apiVersion = "apiserver.config.k8s.io/v1";

export const ABAC = {
  apiVersion: "abac.authorization.kubernetes.io/v1beta1",
  kind: "Policy",
  spec: { user: "ann", namespace: "*", resource: "pods", readonly: true },
};

export const AUDIT = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", users: ["ann"], nonResourceURLs: ["/healthz*"] },
    {
      level: "Request",
      omitManagedFields: true,
      resources: [{ group: "", resources: ["pods"], resourceNames: ["a"] }],
    },
  ],
};

export const AUTHENTICATION = {
  apiVersion,
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: [{ path: "/livez" }] },
  jwt: [
    {
      issuer: { url: "https://issuer.example", audiences: ["a", "b"], audienceMatchPolicy: "MatchAny" },
      claimValidationRules: [{ claim: "hd", requiredValue: "example.com" }],
      claimMappings: {
        username: { claim: "sub", prefix: "oidc:" },
        groups: { expression: "claims.roles.split(',')" },
        extra: [{ key: "example.com/team", valueExpression: "claims.team" }],
      },
      userValidationRules: [{ expression: "!user.username.startsWith('system:')", message: "reserved" }],
    },
  ],
};

export const AUTHORIZATION = {
  apiVersion,
  kind: "AuthorizationConfiguration",
  authorizers: [
    { type: "RBAC", name: "rbac" },
    {
      type: "Webhook",
      name: "hook",
      webhook: {
        timeout: "3s",
        authorizedTTL: "1m",
        subjectAccessReviewVersion: "v1",
        matchConditionSubjectAccessReviewVersion: "v1",
        failurePolicy: "Deny",
        connectionInfo: { type: "KubeConfigFile", kubeConfigFile: "/etc/hook.yaml" },
        matchConditions: [{ expression: "has(request.resourceAttributes)" }],
      },
    },
  ],
};

export const ADMISSION = {
  apiVersion,
  kind: "AdmissionConfiguration",
  plugins: [
    {
      name: "PodSecurity",
      configuration: {
        apiVersion: "pod-security.admission.config.k8s.io/v1",
        kind: "PodSecurityConfiguration",
        defaults: { enforce: "baseline", "enforce-version": "v1.30" },
        exemptions: { namespaces: ["kube-system"] },
      },
    },
  ],
};

export const ENCRYPTION = {
  apiVersion,
  kind: "EncryptionConfiguration",
  resources: [
    {
      resources: ["secrets", "*.apps"],
      providers: [{ aesgcm: { keys: [{ name: "one", secret: btoa("0123456789abcdef") }] } }, { identity: {} }],
    },
  ],
};

export const KUBECONFIG = {
  apiVersion: "v1",
  kind: "Config",
  "current-context": "hook",
  contexts: [{ name: "hook", context: { cluster: "hook", user: "proa" } }],
  clusters: [{ name: "hook", cluster: { server: "https://hook.example/review", "insecure-skip-tls-verify": true } }],
  users: [{ name: "proa", user: { token: "secret" } }],
};

export const REGISTRIES = {
  mirrors: { "docker.io": { endpoint: ["https://mirror.example:5000/v2"], rewrite: { "^library/(.*)": "hub/$1" } } },
  configs: { "mirror.example:5000": { auth: { username: "ann", password: "b" }, tls: { insecure_skip_verify: true } } },
};

export const SCHEDULER = {
  apiVersion: "kubescheduler.config.k8s.io/v1",
  kind: "KubeSchedulerConfiguration",
  percentageOfNodesToScore: 50,
  profiles: [
    {
      schedulerName: "packing",
      plugins: { score: { disabled: [{ name: "*" }], enabled: [{ name: "NodeResourcesFit", weight: 2 }] } },
      pluginConfig: [
        {
          name: "NodeResourcesFit",
          args: { scoringStrategy: { type: "MostAllocated", resources: [{ name: "cpu", weight: 1 }] } },
        },
      ],
    },
  ],
};
