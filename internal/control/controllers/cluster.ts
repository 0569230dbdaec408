import { BOOTSTRAP_SECRET_PREFIX } from "../../api/bootstrap-token.ts";
import { VALIDATING_ADMISSION_POLICIES } from "../../api/generated/admissionregistration-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS } from "../../api/generated/autoscaling-v2.ts";
import { CERTIFICATE_SIGNING_REQUESTS } from "../../api/generated/certificates-v1.ts";
import {
  ENDPOINTS,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  PODS,
  RESOURCE_QUOTAS,
  SECRETS,
  SERVICES,
} from "../../api/generated/core-v1.ts";
import { SERVICE_CIDRS } from "../../api/generated/networking-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../api/generated/policy-v1.ts";
import { VOLUME_ATTRIBUTES_CLASSES } from "../../api/generated/storage-v1.ts";
import { ACCOUNT_NAME_ANNOTATION } from "../../api/legacy-token.ts";
import type { KubeObject } from "../../api/object.ts";
import { isTerminating } from "../../api/owners.ts";
import { runClusterRoleAggregation } from "./cluster-role-aggregation.ts";
import type { ControllerTable } from "./context.ts";
import { runEndpointSlices } from "./endpoint-slice/controller.ts";
import { runGarbageCollector } from "./garbage-collector/controller.ts";
import { onFirst, together } from "./lazy.ts";
import { runNamespaceDeletion } from "./namespace/controller.ts";
import { runNodeAddressRanges } from "./node/address-ranges.ts";
import { runNodeLifecycle } from "./node/lifecycle.ts";
import { runNodeTaints } from "./node/taints.ts";
import { runRootCaPublisher } from "./root-ca-publisher.ts";
import { runDefaultServiceAccounts } from "./service-account.ts";

/** The controllers that look after the cluster itself. A first pod needs the first four. */
export const CLUSTER_CONTROLLERS: ControllerTable = {
  "serviceaccount-controller": { account: "service-account-controller", run: runDefaultServiceAccounts },
  "root-ca-certificate-publisher-controller": { account: "root-ca-cert-publisher", run: runRootCaPublisher },
  "node-ipam-controller": { account: "node-controller", run: runNodeAddressRanges },
  "node-lifecycle-controller": {
    account: "node-controller",
    run: together(runNodeTaints, runNodeLifecycle),
  },
  "endpointslice-controller": { account: "endpointslice-controller", run: runEndpointSlices },
  "clusterrole-aggregation-controller": {
    account: "clusterrole-aggregation-controller",
    run: runClusterRoleAggregation,
  },
  "namespace-controller": { account: "namespace-controller", run: runNamespaceDeletion },
  "garbage-collector-controller": { account: "generic-garbage-collector", run: runGarbageCollector },
  "taint-eviction-controller": {
    account: "node-controller",
    run: onFirst(PODS, async () => (await import("./pods/taint-eviction.ts")).runTaintEviction),
  },
  "pod-garbage-collector-controller": {
    account: "pod-garbage-collector",
    run: onFirst(PODS, async () => (await import("./pods/garbage.ts")).runPodGarbageCollector),
  },
  "endpoints-controller": {
    account: "endpoint-controller",
    run: onFirst(SERVICES, async () => (await import("./endpoints/controller.ts")).runEndpoints),
  },
  "endpointslice-mirroring-controller": {
    account: "endpointslicemirroring-controller",
    run: onFirst(ENDPOINTS, async () => (await import("./endpoints/mirroring.ts")).runEndpointsMirroring),
  },
  "service-cidr-controller": {
    account: "service-cidrs-controller",
    run: onFirst(SERVICE_CIDRS, async () => (await import("./service-cidr.ts")).runServiceCidrs),
  },
  "resourcequota-controller": {
    account: "resourcequota-controller",
    run: onFirst(RESOURCE_QUOTAS, async () => (await import("./resource-quota/controller.ts")).runResourceQuotas),
  },
  "disruption-controller": {
    account: "disruption-controller",
    run: together(
      onFirst(PODS, async () => (await import("./disruption/stale-conditions.ts")).runStaleDisruptions),
      onFirst(POD_DISRUPTION_BUDGETS, async () => (await import("./disruption/controller.ts")).runDisruptionBudgets),
    ),
  },
  "horizontal-pod-autoscaler-controller": {
    account: "horizontal-pod-autoscaler",
    run: onFirst(HORIZONTAL_POD_AUTOSCALERS, async () => (await import("./autoscaler/controller.ts")).runAutoscalers),
  },
  "persistentvolumeclaim-protection-controller": {
    account: "pvc-protection-controller",
    run: onFirst(
      PERSISTENT_VOLUME_CLAIMS,
      async () => (await import("./volume-protection.ts")).runClaimProtection,
      isTerminating,
    ),
  },
  "persistentvolume-protection-controller": {
    account: "pv-protection-controller",
    run: onFirst(
      PERSISTENT_VOLUMES,
      async () => (await import("./volume-protection.ts")).runVolumeProtection,
      isTerminating,
    ),
  },
  "volumeattributesclass-protection-controller": {
    account: "volumeattributesclass-protection-controller",
    run: onFirst(
      VOLUME_ATTRIBUTES_CLASSES,
      async () => (await import("./volume-protection.ts")).runAttributesClassProtection,
      isTerminating,
    ),
  },
  "validatingadmissionpolicy-status-controller": {
    account: "validatingadmissionpolicy-status-controller",
    run: onFirst(
      VALIDATING_ADMISSION_POLICIES,
      async () => (await import("./policy-status/controller.ts")).runPolicyStatus,
    ),
  },
  "serviceaccount-token-controller": {
    run: onFirst(SECRETS, async () => (await import("./tokens/secrets.ts")).runTokenSecrets, namesAnAccount),
  },
  "legacy-serviceaccount-token-cleaner-controller": {
    account: "legacy-service-account-token-cleaner",
    run: onFirst(SECRETS, async () => (await import("./tokens/cleaner.ts")).runLegacyTokenCleaner, namesAnAccount),
  },
  "bootstrap-signer-controller": {
    account: "bootstrap-signer",
    run: onFirst(SECRETS, async () => (await import("./tokens/bootstrap.ts")).runBootstrapSigner, mayBeBootstrapToken),
  },
  "token-cleaner-controller": {
    account: "token-cleaner",
    run: onFirst(
      SECRETS,
      async () => (await import("./tokens/bootstrap.ts")).runBootstrapTokenCleaner,
      mayBeBootstrapToken,
    ),
  },
  "certificatesigningrequest-approving-controller": certificateController("runApprover"),
  "certificatesigningrequest-signing-controller": certificateController("runSigner"),
  "certificatesigningrequest-cleaner-controller": certificateController("runCleaner"),
};

function certificateController(name: "runApprover" | "runSigner" | "runCleaner"): ControllerTable[string] {
  const load = async () => (await import("./certificates/controllers.ts"))[name];
  return { account: "certificate-controller", run: onFirst(CERTIFICATE_SIGNING_REQUESTS, load) };
}

function mayBeBootstrapToken({ metadata }: KubeObject): boolean {
  return metadata.name.startsWith(BOOTSTRAP_SECRET_PREFIX);
}

function namesAnAccount({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[ACCOUNT_NAME_ANNOTATION] !== undefined;
}
