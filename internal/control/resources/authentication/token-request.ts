import { randomUUID } from "node:crypto";
import { invalid } from "../../../api/field-error.ts";
import type { BoundObjectReference, TokenRequest } from "../../../api/generated/authentication-v1.ts";
import { NODES, PODS, SECRETS, type ServiceAccount } from "../../../api/generated/core-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { type KubeObject, parseApiVersion, type Resource } from "../../../api/object.ts";
import { badRequestError, conflictError, invalidError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { serviceAccountUsername } from "../../../api/user.ts";
import type { BoundClaims, Reference } from "../../apiserver/authn/service-account-token.ts";
import { tokenKeyOf } from "../../apiserver/authn/service-account-token-key.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import type { ActionSubresource } from "../../apiserver/registry/strategy.ts";
import { checkRange } from "../validation/basics.ts";

const TOKEN_REQUEST = { group: "authentication.k8s.io", kind: "TokenRequest" };
const DEFAULT_SECONDS = 3600;
const MIN_SECONDS = 600;
const MAX_SECONDS = 2 ** 32;
/** The life of the token that admission mounts into pods. It really lasts a year, for programs that never reread it. */
export const MOUNTED_TOKEN_SECONDS = 3607;
const EXTENDED_SECONDS = 365 * 24 * 3600;

export const serviceAccountToken: ActionSubresource<ServiceAccount, TokenRequest> = {
  type: "action",
  setDefaults({ spec }) {
    spec.expirationSeconds ??= DEFAULT_SECONDS;
  },
  async create({ metadata, spec }, target, { cluster, warn }): Promise<TokenRequest> {
    if (metadata.name && metadata.name !== target.key.name) {
      const error = invalid("metadata.name", metadata.name, "must be the account's name in the URL, or be left out");
      throw invalidError(TOKEN_REQUEST, target.key.name, [error]);
    }
    const account = await target.get();
    const { name, namespace, uid } = account.metadata;
    if (metadata.uid && metadata.uid !== uid) throw replacedError(TOKEN_REQUEST.group, TOKEN_REQUEST.kind, name);
    const askedSeconds = Number(spec.expirationSeconds ?? DEFAULT_SECONDS);
    const errors = checkRange("spec.expirationSeconds", askedSeconds, MIN_SECONDS, MAX_SECONDS);
    if (errors.length > 0) throw invalidError(TOKEN_REQUEST, "", errors);

    const { issuers, audiences: own, maxSeconds, extendsExpiry } = cluster.settings.serviceAccounts;
    const seconds = Math.min(askedSeconds, maxSeconds);
    if (seconds < askedSeconds) warn(`requested expiration of ${askedSeconds} seconds shortened to ${seconds} seconds`);
    const audiences = spec.audiences?.length ? spec.audiences : own;
    const binding = spec.boundObjectRef ? await bindingOf(cluster, account, spec.boundObjectRef) : {};
    const isMounted = binding.pod && seconds === MOUNTED_TOKEN_SECONDS && audiences.every((it) => own.includes(it));
    const isExtended = extendsExpiry && isMounted;
    const now = Math.floor(cluster.clock.nowMs() / 1000);
    const warnafter = isExtended ? now + seconds : undefined;
    const claims: BoundClaims = {
      aud: audiences,
      exp: now + (isExtended ? EXTENDED_SECONDS : seconds),
      iat: now,
      iss: issuers[0] ?? "",
      jti: randomUUID(),
      "kubernetes.io": { namespace, ...binding, serviceaccount: { name, uid }, warnafter },
      nbf: now,
      sub: serviceAccountUsername(namespace, name),
    };
    const token = await cluster.shared(tokenKeyOf).sign(claims);
    return {
      kind: TOKEN_REQUEST.kind,
      apiVersion: `${TOKEN_REQUEST.group}/v1`,
      metadata: { ...metadata, name, namespace, uid, creationTimestamp: formatTime(now * 1000) },
      spec: { ...spec, audiences, expirationSeconds: seconds },
      status: { token, expirationTimestamp: formatTime((now + seconds) * 1000) },
    };
  },
};

type Binding = Pick<BoundClaims["kubernetes.io"], "pod" | "node" | "secret">;

async function bindingOf(cluster: Cluster, account: ServiceAccount, wanted: BoundObjectReference): Promise<Binding> {
  const { kind = "", apiVersion = "", name = "" } = wanted;
  const read = <T>(resource: Resource<T>): Promise<T> =>
    cluster.client.get(resource, { namespace: resource.namespaced ? account.metadata.namespace : undefined, name });
  const reference = ({ metadata: { uid } }: KubeObject): Reference => {
    if (wanted.uid && wanted.uid !== uid) throw replacedError("", kind, name);
    return { name, uid };
  };
  if (parseApiVersion(apiVersion).group !== "" || !["Pod", "Secret", "Node"].includes(kind)) {
    throw badRequestError(
      `a token can be bound to a Pod, a Secret or a Node of v1, not to "${kind}" of "${apiVersion}"`,
    );
  }
  if (name === "" || pathSegmentErrors(name).length > 0)
    throw badRequestError(`spec.boundObjectRef.name must name the ${kind}`);
  if (kind === "Secret") return { secret: reference(await read(SECRETS)) };
  if (kind === "Node") return { node: reference(await read(NODES)) };
  const pod = await read(PODS);
  const { serviceAccountName = "", nodeName } = pod.spec;
  if (serviceAccountName !== account.metadata.name) {
    throw badRequestError(
      `the pod ${name} runs as the account "${serviceAccountName}", not "${account.metadata.name}"`,
    );
  }
  const node = nodeName
    ? { name: nodeName, uid: cluster.cached(NODES).get({ name: nodeName })?.metadata.uid }
    : undefined;
  return { node, pod: reference(pod) };
}

function replacedError(group: string, kind: string, name: string): Error {
  return conflictError({ group, plural: kind }, name, "the UID in the request is not the object's: it was made anew");
}
