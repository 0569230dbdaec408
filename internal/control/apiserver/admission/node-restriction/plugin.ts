import { CERTIFICATE_SIGNING_REQUESTS } from "../../../../api/generated/certificates-v1.ts";
import { LEASES } from "../../../../api/generated/coordination-v1.ts";
import {
  NODES,
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  PODS,
  SERVICE_ACCOUNTS,
} from "../../../../api/generated/core-v1.ts";
import { RESOURCE_SLICES } from "../../../../api/generated/resource-v1.ts";
import { CSI_NODES } from "../../../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../../../api/json.ts";
import { NODE_LEASE_NAMESPACE } from "../../../../api/node-lease.ts";
import { nodeNameOf } from "../../../../api/user.ts";
import { type AdmissionPlugin, type AdmissionRequest, createdObject, isFor } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import { requestedSubject } from "../requested-subject.ts";
import { objectToNodeWrite } from "./nodes.ts";
import { objectToPodWrite } from "./pods.ts";
import { objectToTokenRequest } from "./tokens.ts";

const KUBELET_SIGNERS = ["kubernetes.io/kubelet-serving", "kubernetes.io/kube-apiserver-client-kubelet"];

/** Holds a kubelet's writes to its own Node and its own pods. The Node authorizer cannot, since it sees no bodies. */
export const nodeRestriction: AdmissionPlugin = {
  name: "NodeRestriction",
  mutate(request) {
    const node = nodeNameOf(request.user);
    return node === undefined ? undefined : restrict(request, node);
  },
};

async function restrict(request: AdmissionRequest, node: string): Promise<void> {
  if (request.operation === "CONNECT") return;
  const objection = node === "" ? "has no name" : await objectTo(request, node);
  if (objection !== undefined) throw refusal(request, `node ${JSON.stringify(node)} ${objection}`);
}

/** Ends the sentence that starts with the node's name, or gives undefined if the write may go ahead. */
async function objectTo(request: AdmissionRequest, node: string): Promise<string | undefined> {
  const any = [request.subresource];
  const ownOnly = request.name === node ? undefined : `may only write the ${request.resource.kind} of its own name`;
  if (isFor(request, PODS, any)) return objectToPodWrite(request, node);
  if (isFor(request, NODES, any)) return ownOnly ?? objectToNodeWrite(request);
  if (isFor(request, SERVICE_ACCOUNTS, ["token"])) return objectToTokenRequest(request, node);
  if (isFor(request, PERSISTENT_VOLUME_CLAIMS, any)) return objectToClaimWrite(request);
  if (isFor(request, CSI_NODES)) return ownOnly;
  if (isFor(request, LEASES)) {
    return request.namespace === NODE_LEASE_NAMESPACE ? ownOnly : `may only write leases in ${NODE_LEASE_NAMESPACE}`;
  }
  // The Node authorizer decides on updates, which cannot move a slice to another node.
  if (isFor(request, RESOURCE_SLICES) && request.operation !== "UPDATE") {
    return (request.old ?? request.object)?.spec.nodeName === node
      ? undefined
      : "may only write its own ResourceSlices";
  }
  const signing = createdObject(request, CERTIFICATE_SIGNING_REQUESTS)?.spec;
  if (signing === undefined || !KUBELET_SIGNERS.includes(signing.signerName)) return undefined;
  const subject = await requestedSubject(signing);
  return subject?.commonName === request.user.username ? undefined : "may only ask for a certificate in its own name";
}

function objectToClaimWrite({ subresource, object, old }: AdmissionRequest<PersistentVolumeClaim>): string | undefined {
  if (subresource === "status" && object && old && semanticEqual(besidesResizing(object), besidesResizing(old))) {
    return undefined;
  }
  return "may only report the progress of a resize, in a claim's status";
}

function besidesResizing({ metadata, spec, status }: PersistentVolumeClaim): unknown {
  const unset = undefined;
  return [
    { ...metadata, resourceVersion: unset, managedFields: unset },
    spec,
    { ...status, capacity: unset, conditions: unset, allocatedResources: unset, allocatedResourceStatuses: unset },
  ];
}
