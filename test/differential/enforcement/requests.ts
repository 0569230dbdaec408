import { containers } from "../access/setup.ts";
import { gadget } from "./setup.ts";

/** A request of each sort that admission sees, by label, in an order in which each finds what it needs. */
export function requestsIn(namespace: string) {
  const core = `/api/v1/namespaces/${namespace}`;
  const inGroup = (apiVersion, plural) => `/apis/${apiVersion}/namespaces/${namespace}/${plural}`;
  const [deployments, maps, pod] = [inGroup("apps/v1", "deployments"), `${core}/configmaps`, `${core}/pods/web`];
  const named = (name, labels?) => ({ metadata: { name, labels } });
  const relabel = (labels) => [{ metadata: { labels } }, "merge"];
  const selector = { matchLabels: { app: "web" } };
  const template = { metadata: { labels: selector.matchLabels }, spec: { containers } };
  const autoscaler = (name) => ({
    ...named(name),
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3 },
  });
  const applied = (data) => [{ apiVersion: "v1", kind: "ConfigMap", ...named("applied"), data }, "apply"];
  const involvedObject = { kind: "Pod", namespace, name: "web" };
  const other = `/api/v1/namespaces/${namespace}-b`;
  const roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
  return Object.entries({
    create: ["POST", maps, { ...named("a", { tier: "web" }), data: { k: "v" } }],
    "create with options": ["POST", `${maps}?dryRun=All&fieldManager=me&fieldValidation=Strict`, named("b")],
    "create by prefix": ["POST", `${maps}?dryRun=All`, { metadata: { generateName: "made-" } }],
    "create what exists": ["POST", maps, named("a")],
    "create what is invalid": ["POST", maps, { ...named("c"), data: { "a b": "" } }],
    update: ["PUT", `${maps}/a?fieldManager=me`, { ...named("a", { tier: "db" }), data: { k: "w" } }],
    "update what is absent": ["PUT", `${maps}/none`, named("none")],
    "patch a label away": ["PATCH", `${maps}/a`, ...relabel({ tier: null })],
    "patch without a change": ["PATCH", `${maps}/a?dryRun=All`, [], "json"],
    "apply anew": ["PATCH", `${maps}/applied?fieldManager=me&force=true`, ...applied({ k: "1" })],
    "apply again": ["PATCH", `${maps}/applied?fieldManager=me`, ...applied({ k: "2" })],
    read: ["GET", `${maps}/a`],
    "delete in a dry run": ["DELETE", `${maps}/a?dryRun=All&propagationPolicy=Background`],
    delete: ["DELETE", `${maps}/a`, { propagationPolicy: "Background" }],
    "delete what is absent": ["DELETE", `${maps}/a`],
    "delete a collection": ["DELETE", `${maps}?fieldSelector=metadata.name=applied`],
    "create by PUT": ["PUT", `${core}/endpoints/put`, named("put")],
    "create a secret": ["POST", `${core}/secrets`, { ...named("s"), stringData: { k: "v" } }],
    "create a pod": ["POST", `${core}/pods`, { ...named("web", { tier: "web" }), spec: { containers } }],
    "patch a status": ["PATCH", `${pod}/status`, { status: { message: "hello" } }, "merge"],
    exec: ["POST", `${pod}/exec?command=ls&command=-l&stdout=true&container=app`],
    attach: ["GET", `${pod}/attach?stdin=1&tty=true`],
    "forward a port": ["POST", `${pod}/portforward?ports=80,81`],
    proxy: ["GET", `${pod}:80/proxy/a%20b/c?d=e`],
    "read a log": ["GET", `${pod}/log?container=none`],
    bind: ["POST", `${pod}/binding?dryRun=All`, { ...named("web"), target: { name: "node" } }],
    evict: ["POST", `${pod}/eviction?dryRun=All`, { apiVersion: "policy/v1", kind: "Eviction", ...named("web") }],
    "delete a pod": ["DELETE", `${pod}?dryRun=All`],
    "ask for a token": ["POST", `${core}/serviceaccounts/default/token`, { spec: { audiences: ["a"] } }],
    "create a deployment": ["POST", deployments, { ...named("web"), spec: { selector, template } }],
    scale: ["PATCH", `${deployments}/web/scale`, { spec: { replicas: 2 } }, "merge"],
    "create an autoscaler in v1": ["POST", inGroup("autoscaling/v1", "horizontalpodautoscalers"), autoscaler("a")],
    "create an autoscaler in v2": ["POST", inGroup("autoscaling/v2", "horizontalpodautoscalers"), autoscaler("b")],
    "delete an autoscaler in v2": ["DELETE", inGroup("autoscaling/v2", "horizontalpodautoscalers/a")],
    "create an event": ["POST", `${core}/events`, { ...named("e"), involvedObject, message: "hello" }],
    "create a gadget": ["POST", inGroup("proa.test/v1", "gadgets"), gadget("v1", "g", { replicas: 1 })],
    "patch a gadget in v2": ["PATCH", inGroup("proa.test/v2", "gadgets/g"), ...relabel({ tier: "web" })],
    "scale a gadget": ["PATCH", inGroup("proa.test/v2", "gadgets/g/scale"), { spec: { replicas: 2 } }, "merge"],
    "delete a gadget": ["DELETE", inGroup("proa.test/v1", "gadgets/g")],
    "create a cluster role": ["POST", roles, named(namespace, { tier: "web" })],
    "delete a cluster role": ["DELETE", `${roles}/${namespace}`],
    "create a namespace": ["POST", "/api/v1/namespaces", named(`${namespace}-b`)],
    "label a namespace": ["PATCH", `${other}?dryRun=All`, ...relabel({ stage: "live" })],
    "delete a namespace": ["DELETE", `${other}?dryRun=All`],
    "review oneself": ["POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}],
    "configure webhooks": [
      "POST",
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All",
      named("none"),
    ],
  });
}
