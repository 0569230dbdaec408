import type { TokenRequest } from "../../../../api/generated/authentication-v1.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  PODS,
  type Pod,
  type Volume,
} from "../../../../api/generated/core-v1.ts";
import { CSI_DRIVERS } from "../../../../api/generated/storage-v1.ts";
import { mayAlso } from "../../authz/access.ts";
import type { Cluster } from "../../cluster.ts";
import { lookUp } from "../look-up.ts";
import type { AdmissionRequest } from "../plugin.ts";

/** A node gets only the tokens that one of its own pods asks for. */
export async function objectToTokenRequest(
  request: AdmissionRequest<unknown>,
  node: string,
): Promise<string | undefined> {
  const { cluster, user, namespace, name } = request;
  const { boundObjectRef: bound, audiences } = (request.object as TokenRequest).spec;
  if (bound?.apiVersion !== "v1" || bound.kind !== "Pod" || !bound.name || !bound.uid) {
    return "must bind a token to a pod, by its name and UID";
  }
  const pod = await lookUp(cluster, PODS, { namespace, name: bound.name });
  if (pod.metadata.uid !== bound.uid) return "asked for the token of a pod that has since been replaced";
  if (pod.spec.nodeName !== node) return "asked for the token of a pod on another node";
  const [audience = "", ...more] = audiences ?? [];
  if (more.length > 0) return "may ask for at most one audience";
  if (pod.spec.volumes?.some((volume) => audiencesOf(cluster, pod, volume).includes(audience))) return undefined;
  const right = { verb: "request-serviceaccounts-token-audience", group: "", plural: audience, namespace, name };
  if (await mayAlso(cluster, user, right)) return undefined;
  return `asked for the audience ${JSON.stringify(audience)}, which none of the pod's volumes needs`;
}

function audiencesOf(cluster: Cluster, pod: Pod, volume: Volume): string[] {
  const projected = (volume.projected?.sources ?? []).flatMap(({ serviceAccountToken }) => serviceAccountToken ?? []);
  const driver = volume.csi?.driver ?? driverOfClaim(cluster, pod, volume);
  const forDriver = driver ? cluster.cached(CSI_DRIVERS).get({ name: driver })?.spec.tokenRequests : undefined;
  return [...projected, ...(forDriver ?? [])].map(({ audience = "" }) => audience);
}

function driverOfClaim(cluster: Cluster, { metadata }: Pod, volume: Volume): string | undefined {
  const name = volume.ephemeral ? `${metadata.name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
  if (name === undefined) return undefined;
  const claim = cluster.cached(PERSISTENT_VOLUME_CLAIMS).get({ namespace: metadata.namespace, name });
  return cluster.cached(PERSISTENT_VOLUMES).get({ name: claim?.spec.volumeName ?? "" })?.spec.csi?.driver;
}
