import { PODS } from "../../../api/generated/core-v1.ts";
import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { apiVersionOf } from "../../../api/object.ts";
import { RESOURCE_FACTS } from "../../../api/schema.ts";
import { mayAlso } from "../authz/access.ts";
import { type AdmissionPlugin, type AdmissionRequest, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

/** An owner can get an object deleted, and a blocking dependent can keep its owner: each takes the matching right. */
export const ownerReferencesPermissionEnforcement: AdmissionPlugin = {
  name: "OwnerReferencesPermissionEnforcement",
  validate(request) {
    const { object, old } = request;
    if (object === undefined || isFor(request, PODS, ["status"])) return;
    const [owners = [], oldOwners = []] = [object.metadata.ownerReferences, old?.metadata.ownerReferences];
    return semanticEqual(owners, oldOwners) ? undefined : requireRights(request, owners, oldOwners);
  },
};

async function requireRights(request: AdmissionRequest, owners: OwnerReference[], oldOwners: OwnerReference[]) {
  const { cluster, user, resource, subresource, namespace, name, operation } = request;
  const deletion = { ...resource, verb: "delete", subresource, namespace, name };
  if (operation !== "CREATE" && !(await mayAlso(cluster, user, deletion))) {
    throw refusal(request, "cannot set an ownerRef on a resource you can't delete");
  }
  const blocked = new Set(oldOwners.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid));
  for (const owner of owners.filter(({ blockOwnerDeletion, uid }) => blockOwnerDeletion && !blocked.has(uid))) {
    const kind = RESOURCE_FACTS.find((facts) => facts.kind === owner.kind && apiVersionOf(facts) === owner.apiVersion);
    // Only a user who may finalize anything can be trusted with a kind that is not known.
    const target = kind
      ? { ...kind, namespace: kind.namespaced ? namespace : "", name: owner.name }
      : { group: "*", plural: "*", name: "*" };
    if (await mayAlso(cluster, user, { ...target, verb: "update", subresource: "finalizers" })) continue;
    const why = `cannot set blockOwnerDeletion without the right to update the finalizers of the ${owner.kind} ${owner.name}`;
    throw refusal(request, why);
  }
}
