import { Agent } from "node:https";
import { join } from "node:path";
import { vi } from "vitest";
import { rawRequest } from "../../support/raw-request.ts";
import { configuration, newAuthority, newSigner, useFiles, webhookKubeconfig } from "../../support/security-files.ts";
import { checkout } from "../../support/tools.ts";

const PORT = 9443;
export const ISSUER = `https://127.0.0.1:${PORT}`;
export const AUDIT_LOG = "/var/log/audit/audit.log";

const JWT = {
  claimValidationRules: [
    { claim: "tenant", requiredValue: "shop" },
    { expression: "claims.?banned.orValue(false) == false", message: "banned" },
  ],
  claimMappings: {
    username: { claim: "email", prefix: "oidc:" },
    groups: { expression: "claims.?roles.orValue([])" },
    uid: { claim: "sub" },
    extra: [{ key: "example.com/team", valueExpression: "claims.?team.orValue(null)" }],
  },
  userValidationRules: [{ expression: "user.groups.all(g, !g.startsWith('system:'))", message: "reserved" }],
};

const ABAC = [
  { user: "abac-reader", namespace: "*", resource: "configmaps", readonly: true },
  { group: "abac-apps", namespace: "default", apiGroup: "apps", resource: "*" },
  { user: "abac-both", group: "abac-apps", resource: "nodes" },
  { user: "*", nonResourcePath: "/abac/*", readonly: true },
];

const AUDIT_RULES = [
  { level: "None", resources: [{ group: "", resources: ["configmaps"], resourceNames: ["unseen"] }] },
  { level: "Metadata", users: ["auditee"], resources: [{ resources: ["secrets", "pods/*"] }] },
  { level: "Request", userGroups: ["audited"], verbs: ["patch", "delete"], omitStages: ["RequestReceived"] },
  { level: "Metadata", users: ["auditee"], nonResourceURLs: ["/version*"] },
  { level: "RequestResponse", users: ["auditee"], omitManagedFields: true },
  { level: "Metadata", nonResourceURLs: ["/audited"] },
];

const POD_SECURITY = {
  apiVersion: "pod-security.admission.config.k8s.io/v1",
  kind: "PodSecurityConfiguration",
  defaults: { enforce: "baseline", audit: "restricted", "audit-version": "v1.30" },
  exemptions: { usernames: ["exempted"], namespaces: ["kube-system"] },
};

/** Every way in that takes a file, with the same files for both servers. */
export async function setUp() {
  const write = useFiles();
  const [outside, proxies] = [await newAuthority("outside"), await newAuthority("proxies")];
  const signer = newSigner("one");
  const kubeconfigOf = (path) => write(webhookKubeconfig(ISSUER + path, outside.ca));
  const webhook = {
    timeout: "5s",
    subjectAccessReviewVersion: "v1",
    matchConditionSubjectAccessReviewVersion: "v1",
    failurePolicy: "NoOpinion",
    connectionInfo: { type: "KubeConfigFile", kubeConfigFile: kubeconfigOf("/authorize") },
    matchConditions: [{ expression: "request.user.startsWith('hook-')" }],
  };
  const authorizers = ["Webhook", "Node", "RBAC", "ABAC"].map((type, index) => ({
    type,
    name: type.toLowerCase(),
    webhook: index === 0 ? webhook : undefined,
  }));
  const issuer = {
    url: ISSUER,
    certificateAuthority: outside.ca,
    audiences: ["a", "b"],
    audienceMatchPolicy: "MatchAny",
  };
  const anonymous = { enabled: true, conditions: [{ path: "/readyz" }, { path: "/metrics" }] };
  const policyOf = (spec) =>
    JSON.stringify({ apiVersion: "abac.authorization.kubernetes.io/v1beta1", kind: "Policy", spec });
  const settings = {
    "token-auth-file": write('plain,pat,1\ngrouped,gus,2,"a,b"\nauditee,auditee,3,"audited,system:masters"\n'),
    "authentication-config": write(
      configuration("AuthenticationConfiguration", { jwt: [{ issuer, ...JWT }], anonymous }),
    ),
    "authentication-token-webhook-config-file": kubeconfigOf("/authenticate"),
    "api-audiences": "first,second",
    "service-account-max-token-expiration": "2h",
    "requestheader-client-ca-file": write(proxies.ca),
    "requestheader-allowed-names": "proxy",
    "requestheader-uid-headers": "X-Remote-Uid",
    "authorization-config": write(configuration("AuthorizationConfiguration", { authorizers })),
    "authorization-policy-file": write(`# Who may do what\n${ABAC.map(policyOf).join("\n")}\n`),
    "admission-control-config-file": write(
      configuration("AdmissionConfiguration", { plugins: [{ name: "PodSecurity", configuration: POD_SECURITY }] }),
    ),
    "audit-policy-file": write({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: AUDIT_RULES }),
    "audit-log-path": AUDIT_LOG,
    "audit-webhook-config-file": kubeconfigOf("/audit"),
    "audit-webhook-batch-max-wait": "100ms",
  };
  const program = [join(checkout, "test/support/security-program.ts"), String(PORT)];
  const programSettings = write({ tls: await outside.server(), keys: [signer.jwk] });
  const prepare = async (host) => {
    const started = await host.start(process.execPath, [...program, programSettings]);
    await vi.waitUntil(() => started.log().includes("listening"), { timeout: 60_000 });
  };
  return { settings, prepare, signer, proxies, outside };
}

/** What this server's webhooks have been sent at one path. */
export async function callsTo(api, path) {
  const url = `https://127.0.0.1:${await api.server.cluster.host.forward(PORT)}`;
  const { json } = await rawRequest({ agent: new Agent({ rejectUnauthorized: false }), url }, "GET", "/calls");
  return json.filter((call) => call.path === path);
}
