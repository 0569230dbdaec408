import {
  BUILT_INS_ANNOTATION,
  EXTERNAL_IPS_ANNOTATION,
  NODE_IPS_ANNOTATION,
  renderNodeAddresses,
  UNINITIALIZED_TAINT,
} from "../../api/built-ins.ts";
import type { Node } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { parseIp } from "../../net/ip.ts";

const PROVIDER = "proa://";

/** The next patch, for a Node of proa's or one that waits for a cloud controller. Its addresses go first. */
export function planNode({ metadata, spec, status }: Node): { body: object; subresource?: "status" } | undefined {
  const { name, resourceVersion, annotations = {}, labels } = metadata;
  const taints = spec.taints?.filter(({ key }) => key !== UNINITIALIZED_TAINT);
  const isWaiting = taints?.length !== spec.taints?.length;
  if (!isWaiting && annotations[BUILT_INS_ANNOTATION] === undefined && !spec.providerID?.startsWith(PROVIDER))
    return undefined;

  const [internal = [], external = []] = [NODE_IPS_ANNOTATION, EXTERNAL_IPS_ANNOTATION].map((key) =>
    (annotations[key] ?? "").split(",").filter((text) => parseIp(text) !== undefined),
  );
  const addresses = renderNodeAddresses(name, internal, external);
  if (internal.length > 0 && !semanticEqual(addresses, status.addresses)) {
    return { body: { status: { addresses } }, subresource: "status" };
  }
  if (spec.providerID && !isWaiting) return undefined;
  const initialised = { providerID: spec.providerID || PROVIDER + name, ...(isWaiting && { taints }) };
  const typed = { "node.kubernetes.io/instance-type": labels?.["node.kubernetes.io/instance-type"] ?? "proa" };
  return { body: { metadata: { labels: typed, ...(isWaiting && { resourceVersion }) }, spec: initialised } };
}
