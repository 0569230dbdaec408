import {
  MUTATING_WEBHOOK_CONFIGURATIONS,
  VALIDATING_ADMISSION_POLICIES,
  VALIDATING_ADMISSION_POLICY_BINDINGS,
  VALIDATING_WEBHOOK_CONFIGURATIONS,
} from "../../../../api/generated/admissionregistration-v1.ts";
import { compareBytes } from "../../../../api/json.ts";
import type { KubeObject, Resource } from "../../../../api/object.ts";
import type { Cluster } from "../../cluster.ts";
import type { Registry } from "../../registry/registry.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";

const mutatingConfigurations = follow(MUTATING_WEBHOOK_CONFIGURATIONS);
const validatingConfigurations = follow(VALIDATING_WEBHOOK_CONFIGURATIONS);
const policies = follow(VALIDATING_ADMISSION_POLICIES);
const bindings = follow(VALIDATING_ADMISSION_POLICY_BINDINGS);

const loadMutating = once(() => import("../webhooks/mutating.ts"));
const loadValidating = once(() => import("../webhooks/validating.ts"));
const loadPolicies = once(() => import("../policies/enforce.ts"));

/** The plugins that do what objects in the cluster say. Each loads its code when it first has such an object. */
export function configuredPlugins(registry: Registry): AdmissionPlugin[] {
  return [
    {
      name: "MutatingAdmissionWebhook",
      isConfigured: true,
      mutate(request, rerunEarlier) {
        const configurations = mutatingConfigurations(request.cluster);
        if (configurations.length === 0 || configuresAdmission(request)) return;
        return loadMutating().then((it) => it.callMutatingWebhooks(request, registry, configurations, rerunEarlier));
      },
    },
    {
      name: "ValidatingAdmissionPolicy",
      isConfigured: true,
      validate(request) {
        const configured = { bindings: bindings(request.cluster), policies: policies(request.cluster) };
        if (configured.bindings.length === 0) return;
        return loadPolicies().then((it) => it.enforcePolicies(request, registry, configured));
      },
    },
    {
      name: "ValidatingAdmissionWebhook",
      isConfigured: true,
      validate(request) {
        const configurations = validatingConfigurations(request.cluster);
        if (configurations.length === 0 || configuresAdmission(request)) return;
        return loadValidating().then((it) => it.callValidatingWebhooks(request, registry, configurations));
      },
    },
  ];
}

/** No webhook sees these, so that a broken one can always be removed. */
function configuresAdmission({ resource }: AdmissionRequest): boolean {
  return resource.group === MUTATING_WEBHOOK_CONFIGURATIONS.group;
}

/** All objects of a kind, by name. They stay decoded, so what is compiled from one lasts as long as it does. */
function follow<T extends KubeObject>(resource: Resource<T>): (cluster: Cluster) => readonly T[] {
  const subscribe = (cluster: Cluster): (() => readonly T[]) => {
    const byName = new Map<string, T>();
    let sorted: T[] | undefined;
    cluster.cached(resource).subscribe(({ current, object }) => {
      if (current === undefined) byName.delete(object.metadata.name);
      else byName.set(current.metadata.name, current);
      sorted = undefined;
    });
    return () => {
      sorted ??= [...byName.values()].sort((a, b) => compareBytes(a.metadata.name, b.metadata.name));
      return sorted;
    };
  };
  return (cluster) => cluster.shared(subscribe)();
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}
