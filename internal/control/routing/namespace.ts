import { INGRESS_LABELS, INGRESS_SERVICE, NODE_NETWORKS_GROUP } from "../../api/built-ins.ts";
import { NAMESPACES } from "../../api/generated/core-v1.ts";
import { ROLE_BINDINGS, ROLES } from "../../api/generated/rbac-v1.ts";
import { apiVersionOf, type Resource } from "../../api/object.ts";
import { ignoring } from "../../api/status.ts";
import type { Client } from "../../client/client.ts";

const { namespace } = INGRESS_SERVICE;

const GRANTS = [
  {
    name: INGRESS_SERVICE.name,
    subject: { kind: "Group", name: NODE_NETWORKS_GROUP },
    resources: ["secrets"],
    verbs: ["list", "watch"],
  },
  {
    name: "publisher",
    subject: { kind: "User", name: "system:ingress-controller" },
    resources: ["endpoints", "secrets", "services"],
    verbs: ["create", "update", "patch", "delete"],
  },
];

/** The RoleBindings that are there once the namespace is ready. */
export const INGRESS_BINDINGS = GRANTS.map(({ name }) => ({ namespace, name }));

/** Makes the ingress's namespace, where nodes may read and the controller may write. It takes the server's own rights. */
export async function prepareNamespace(server: Client, signal: AbortSignal): Promise<void> {
  const apiGroup = ROLES.group;
  await ignoring("AlreadyExists", server.create(NAMESPACES, { metadata: { name: namespace } }, { signal }));
  for (const { name, subject, ...rule } of GRANTS) {
    const binding = { subjects: [{ ...subject, apiGroup }], roleRef: { apiGroup, kind: "Role", name } };
    await applyOwn(server, ROLES, { name, content: { rules: [{ apiGroups: [""], ...rule }] } }, signal);
    await applyOwn(server, ROLE_BINDINGS, { name, content: binding }, signal);
  }
}

/** It is applied, so what an operator adds to the object stays. */
export function applyOwn(
  client: Client,
  resource: Resource<unknown>,
  { name, content }: { name: string; content: object },
  signal: AbortSignal,
): Promise<unknown> {
  const metadata = { namespace, name, labels: INGRESS_LABELS };
  const body = { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata, ...content };
  return client.patch(resource, metadata, { type: "apply", body, force: true }, { fieldManager: "proa", signal });
}
