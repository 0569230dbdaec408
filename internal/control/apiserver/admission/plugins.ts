import { OperatorError } from "../../../errors/operator-error.ts";
import type { Pipeline } from "../registry/dispatch.ts";
import { alwaysPullImages } from "./always-pull-images.ts";
import { certificateApproval, certificateSigning, certificateSubjectRestriction } from "./certificates.ts";
import { defaultIngressClass, defaultStorageClass } from "./default-classes.ts";
import { denyServiceExternalIps } from "./deny-service-external-ips.ts";
import { limitRanger } from "./limit-ranger.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import { nodeRestriction } from "./node-restriction/plugin.ts";
import { defaultTolerationSeconds, taintNodesByCondition } from "./node-taints.ts";
import { ownerReferencesPermissionEnforcement } from "./owner-references.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { podSecurity } from "./pod-security/plugin.ts";
import { priority } from "./priority.ts";
import { resourceQuota } from "./resource-quota.ts";
import { runtimeClass } from "./runtime-class.ts";
import { serviceAccount } from "./service-account.ts";
import { persistentVolumeClaimResize, storageObjectInUseProtection } from "./storage.ts";

export interface AdmissionLists {
  enable?: readonly string[];
  disable?: readonly string[];
}

/** In upstream's order, which decides what a later plugin sees and which refusal a client gets. */
const PLUGINS: AdmissionPlugin[] = [
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  nodeRestriction,
  taintNodesByCondition,
  alwaysPullImages,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  defaultStorageClass,
  storageObjectInUseProtection,
  ownerReferencesPermissionEnforcement,
  persistentVolumeClaimResize,
  runtimeClass,
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  defaultIngressClass,
  denyServiceExternalIps,
  resourceQuota,
];

const OFF_BY_DEFAULT = [alwaysPullImages, ownerReferencesPermissionEnforcement, denyServiceExternalIps];

/** On by default upstream, where the default feature gates leave them nothing to do. Either list may name them. */
const IDLE = ["ClusterTrustBundleAttest", "MutatingAdmissionPolicy", "PodTopologyLabels"];

/** On by default upstream, and absent here: they can be disabled, but not enabled. */
const ABSENT = ["MutatingAdmissionWebhook", "ValidatingAdmissionPolicy", "ValidatingAdmissionWebhook"];

/** The plugins that are on by default, with those of `enable` and without those of `disable`. */
export function createAdmissionPlugins(
  _server: Pick<Pipeline, "cluster" | "registry">,
  lists: AdmissionLists,
): AdmissionPlugin[] {
  const { enable = [], disable = [] } = lists;
  const names = PLUGINS.map(({ name }) => name);
  for (const name of [...enable, ...disable]) {
    const isAccepted = IDLE.includes(name) || (ABSENT.includes(name) && !enable.includes(name));
    if (!isAccepted && !names.includes(name)) {
      throw new OperatorError(`the admission plugin ${JSON.stringify(name)} is not supported`, {
        fix: `take it out of the list; proa has ${names.toSorted().join(", ")}`,
      });
    }
    if (enable.includes(name) && disable.includes(name)) {
      throw new OperatorError(`the admission plugin ${name} is both enabled and disabled`, {
        fix: "take it out of enable-admission-plugins or out of disable-admission-plugins",
      });
    }
  }
  return PLUGINS.filter((it) => (OFF_BY_DEFAULT.includes(it) ? enable.includes(it.name) : !disable.includes(it.name)));
}
