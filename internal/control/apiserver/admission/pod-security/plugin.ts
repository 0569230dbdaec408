import { DAEMON_SETS, DEPLOYMENTS, REPLICA_SETS, STATEFUL_SETS } from "../../../../api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../../../api/generated/batch-v1.ts";
import {
  NAMESPACES,
  type Namespace,
  POD_TEMPLATES,
  PODS,
  type Pod,
  type PodTemplateSpec,
  REPLICATION_CONTROLLERS,
} from "../../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../../api/json.ts";
import type { Resource } from "../../../../api/object.ts";
import { allContainers } from "../../../../api/pod.ts";
import { invalidError } from "../../../../api/status.ts";
import { type AdmissionPlugin, type AdmissionRequest, annotate, isFor, writtenObject } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import {
  describeStandard,
  mayRefuseMore,
  POD_SECURITY_PREFIX,
  type PodSecuritySettings,
  type Policy,
  PRIVILEGED_SETTINGS,
  policyOf,
  type Standard,
} from "./policy.ts";

const MAX_PODS_CHECKED = 3000;

const WORKLOADS: Resource<{ spec: { template?: PodTemplateSpec } }>[] = [
  DAEMON_SETS,
  DEPLOYMENTS,
  JOBS,
  REPLICA_SETS,
  REPLICATION_CONTROLLERS,
  STATEFUL_SETS,
];

/** Holds pods to the standard that their namespace's labels name, and warns of workloads that would miss it. */
export const podSecurity = (settings = PRIVILEGED_SETTINGS): AdmissionPlugin => ({
  name: "PodSecurity",
  validate(request) {
    if (isFor(request, NAMESPACES)) return checkNamespace(request, settings);
    const pod = changedPod(request);
    const template = pod ?? templateOf(request);
    if (template === undefined) return;
    const exemption = exemptionOf(request, template, settings);
    if (exemption !== undefined) return annotate(request, `${POD_SECURITY_PREFIX}exempt`, exemption);
    const namespace = request.cluster.cached(NAMESPACES).get({ name: request.namespace });
    const policy = policyOf(namespace?.metadata.labels, settings.defaults);
    const { enforce, audit, warn } = policy;
    if (pod) annotate(request, `${POD_SECURITY_PREFIX}enforce-policy`, describeStandard(enforce).slice(1, -1));
    if ([enforce, audit, warn].every(({ level }) => level === "privileged")) return;
    return judge(request, template, { ...policy, isPod: pod !== undefined });
  },
});

function exemptionOf(request: AdmissionRequest, { spec }: PodTemplateSpec, { exemptions }: PodSecuritySettings) {
  if (exemptions.namespaces.includes(request.namespace)) return "namespace";
  if (exemptions.usernames.includes(request.user.username)) return "user";
  return exemptions.runtimeClasses.includes(spec.runtimeClassName ?? "") ? "runtimeClass" : undefined;
}

async function judge(request: AdmissionRequest, pod: PodTemplateSpec, policy: Policy & { isPod: boolean }) {
  const { violationsOf } = await import("./standards.ts");
  const verdict = (standard: Standard): string | undefined => {
    const found = violationsOf(pod, standard).map(({ reason, detail }) => `${reason} (${detail})`);
    return found.length === 0 ? undefined : `PodSecurity ${describeStandard(standard)}: ${found.join(", ")}`;
  };
  const audited = request.scope.request.audit && verdict(policy.audit);
  if (audited) annotate(request, `${POD_SECURITY_PREFIX}audit-violations`, `would violate ${audited}`);
  const refused = policy.isPod && verdict(policy.enforce);
  if (refused) throw refusal(request, `violates ${refused}`);
  const warned = verdict(policy.warn);
  if (warned) request.warn(`would violate ${warned}`);
}

// A pod from before the policy can still be labelled, resized and finalized, but it can run nothing new.
function changedPod(request: AdmissionRequest): Pod | undefined {
  if (!isFor(request, PODS, ["", "ephemeralcontainers", "resize"])) return undefined;
  const [images, oldImages] = [request.object, request.old].map(
    (pod) => pod && allContainers(pod.spec).map(({ name, image }) => [name, image]),
  );
  return semanticEqual(images, oldImages) ? undefined : request.object;
}

function templateOf(request: AdmissionRequest): PodTemplateSpec | undefined {
  const workload = WORKLOADS.find((resource) => isFor(request, resource));
  if (workload !== undefined) return writtenObject(request, workload)?.spec.template;
  return (
    writtenObject(request, CRON_JOBS)?.spec.jobTemplate.spec.template ?? writtenObject(request, POD_TEMPLATES)?.template
  );
}

function checkNamespace(
  request: AdmissionRequest<Namespace>,
  settings: PodSecuritySettings,
): Promise<void> | undefined {
  const { object, old } = request;
  if (object === undefined) return undefined;
  const [policy, before] = [
    policyOf(object.metadata.labels, settings.defaults),
    policyOf(old?.metadata.labels, settings.defaults),
  ];
  if (policy.errors.length > 0 && !semanticEqual(policy.errors, before.errors)) {
    throw invalidError(NAMESPACES, object.metadata.name, policy.errors);
  }
  if (settings.exemptions.namespaces.includes(object.metadata.name)) return undefined;
  return old && mayRefuseMore(policy.enforce, before.enforce) ? warnOfExistingPods(request, policy.enforce) : undefined;
}

async function warnOfExistingPods({ cluster, name, warn }: AdmissionRequest, standard: Standard): Promise<void> {
  const { violationsOf } = await import("./standards.ts");
  const pods = cluster.cached(PODS).list(name);
  if (pods.length > MAX_PODS_CHECKED) {
    warn(`the new PodSecurity level was checked against ${MAX_PODS_CHECKED} of ${pods.length} existing pods`);
  }
  const byReasons = Map.groupBy(pods.slice(0, MAX_PODS_CHECKED), (pod) =>
    violationsOf(pod, standard)
      .map(({ reason }) => reason)
      .join(", "),
  );
  byReasons.delete("");
  if (byReasons.size === 0) return;
  warn(`existing pods in namespace "${name}" violate the new PodSecurity enforce level ${describeStandard(standard)}`);
  for (const [reasons, [first, ...others]] of byReasons) {
    const more = others.length === 0 ? "" : ` (and ${others.length} other pod${others.length === 1 ? "" : "s"})`;
    warn(`${first?.metadata.name}${more}: ${reasons}`);
  }
}
