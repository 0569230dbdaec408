import { LOCAL_SUBJECT_ACCESS_REVIEWS } from "../../../api/generated/authorization-v1.ts";
import { NAMESPACES } from "../../../api/generated/core-v1.ts";
import { forbiddenError, StatusError } from "../../../api/status.ts";
import { lookUp } from "./look-up.ts";
import { type AdmissionPlugin, type AdmissionRequest, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

const PERMANENT = ["default", "kube-system", "kube-public"];

/** Nothing is written to a namespace that is missing, and nothing new to one that is going. */
export const namespaceLifecycle: AdmissionPlugin = {
  name: "NamespaceLifecycle",
  mutate(request) {
    const { operation, resource, name } = request;
    if (operation === "DELETE") {
      if (resource.group !== "" || resource.plural !== NAMESPACES.plural || !PERMANENT.includes(name)) return;
      throw forbiddenError(NAMESPACES, name, "this namespace may not be deleted");
    }
    // A review must not tell the asker whether a namespace exists.
    if (operation === "CONNECT" || !resource.namespaced || isFor(request, LOCAL_SUBJECT_ACCESS_REVIEWS)) return;
    return requireOpenNamespace(request);
  },
};

async function requireOpenNamespace(request: AdmissionRequest): Promise<void> {
  const { cluster, namespace: name, operation } = request;
  const { status } = await lookUp(cluster, NAMESPACES, { name });
  if (operation !== "CREATE" || status.phase !== "Terminating") return;
  const error = refusal(request, `unable to create new content in namespace ${name} because it is being terminated`);
  const cause = {
    reason: "NamespaceTerminating",
    message: `namespace ${name} is being terminated`,
    field: "metadata.namespace",
  };
  throw new StatusError(error.code, error.reason, error.message, { ...error.details, causes: [cause] });
}
