import type { Requested } from "../../../pki/request.ts";

export const NODE_CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";

interface Signer {
  authority: "client" | "server";
  /** Why it will not sign this, if it will not. */
  objection(requested: Requested, usages: readonly string[]): string | undefined;
}

export const SIGNERS = new Map<string, Signer>([
  [
    "kubernetes.io/kube-apiserver-client",
    { authority: "client", objection: (_, usages) => objectToUsages(usages, ["client auth"]) },
  ],
  [
    NODE_CLIENT_SIGNER,
    {
      authority: "client",
      objection: (requested, usages) =>
        objectToSubject(requested) ??
        (requested.nameTypes.length > 0 ? "a node's client certificate has no alternative names" : undefined) ??
        objectToUsages(usages, ["digital signature", "client auth"]),
    },
  ],
  [
    "kubernetes.io/kubelet-serving",
    {
      authority: "server",
      objection: (requested, usages) =>
        objectToSubject(requested) ??
        objectToServingNames(requested) ??
        objectToUsages(usages, ["digital signature", "server auth"]),
    },
  ],
  ["kubernetes.io/legacy-unknown", { authority: "server", objection: () => undefined }],
]);

function objectToSubject({ commonName, organizations }: Requested): string | undefined {
  if (organizations.length !== 1 || organizations[0] !== "system:nodes")
    return "the subject's one organization must be system:nodes";
  return commonName.startsWith("system:node:") ? undefined : "the subject's common name must start with system:node:";
}

function objectToServingNames({ nameTypes }: Requested): string | undefined {
  const isSound = nameTypes.length > 0 && nameTypes.every((type) => type === "dns" || type === "ip");
  return isSound ? undefined : "the alternative names must be DNS names or IP addresses, and at least one";
}

function objectToUsages(usages: readonly string[], needed: readonly string[]): string | undefined {
  const allowed = [...new Set([...needed, "digital signature", "key encipherment"])];
  const isSound = needed.every((it) => usages.includes(it)) && usages.every((it) => allowed.includes(it));
  return isSound ? undefined : `the usages must include ${needed.join(" and ")}, and none but ${allowed.join(", ")}`;
}
