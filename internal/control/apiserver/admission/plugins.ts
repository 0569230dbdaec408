import { OperatorError } from "../../../errors/operator-error.ts";
import type { Registry } from "../registry/registry.ts";
import { alwaysPullImages } from "./always-pull-images.ts";
import { certificateApproval, certificateSigning, certificateSubjectRestriction } from "./certificates.ts";
import { configuredPlugins } from "./configured/plugins.ts";
import { defaultIngressClass, defaultStorageClass } from "./default-classes.ts";
import { denyServiceExternalIps } from "./deny-service-external-ips.ts";
import { limitRanger } from "./limit-ranger.ts";
import { namespaceLifecycle } from "./namespace-lifecycle.ts";
import { nodeRestriction } from "./node-restriction/plugin.ts";
import { defaultTolerationSeconds, taintNodesByCondition } from "./node-taints.ts";
import { ownerReferencesPermissionEnforcement } from "./owner-references.ts";
import type { AdmissionPlugin } from "./plugin.ts";
import { podSecurity } from "./pod-security/plugin.ts";
import type { PodSecuritySettings } from "./pod-security/policy.ts";
import { priority } from "./priority.ts";
import { resourceQuota } from "./resource-quota.ts";
import { runtimeClass } from "./runtime-class.ts";
import { serviceAccount } from "./service-account.ts";
import { persistentVolumeClaimResize, storageObjectInUseProtection } from "./storage.ts";

interface PluginDeps {
  registry: Registry;
  podSecurity?: PodSecuritySettings;
}

export interface AdmissionLists {
  enable?: readonly string[];
  disable?: readonly string[];
}

/** In upstream's order, which decides what a later plugin sees and which refusal a client gets. */
const allPlugins = ({ registry, podSecurity: settings }: PluginDeps): AdmissionPlugin[] => [
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  nodeRestriction,
  taintNodesByCondition,
  alwaysPullImages,
  podSecurity(settings),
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
  ...configuredPlugins(registry),
  resourceQuota,
];

const OFF_BY_DEFAULT = [alwaysPullImages, ownerReferencesPermissionEnforcement, denyServiceExternalIps];

/** On by default upstream, where the default feature gates leave them nothing to do. Either list may name them. */
const IDLE = ["ClusterTrustBundleAttest", "MutatingAdmissionPolicy", "PodTopologyLabels"];

/** The plugins that are on by default, with those of `enable` and without those of `disable`. */
export function createAdmissionPlugins(deps: PluginDeps, lists: AdmissionLists): AdmissionPlugin[] {
  const { enable = [], disable = [] } = lists;
  const plugins = allPlugins(deps);
  const names = plugins.map(({ name }) => name);
  for (const name of [...enable, ...disable]) {
    if (!IDLE.includes(name) && !names.includes(name)) {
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
  return plugins.filter((it) => (OFF_BY_DEFAULT.includes(it) ? enable.includes(it.name) : !disable.includes(it.name)));
}
