import {
  PODS,
  type Pod,
  type PodSpec,
  SERVICE_ACCOUNTS,
  type ServiceAccount,
  type Volume,
} from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { generateName } from "../../../api/names.ts";
import { environmentNames, isMirrorPod, referencesOf } from "../../../api/pod-references.ts";
import { MOUNTED_TOKEN_SECONDS } from "../../resources/authentication/token-request.ts";
import { find, untilCached } from "./look-up.ts";
import { type AdmissionPlugin, type AdmissionRequest, createdObject, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

const DEFAULT_ACCOUNT = "default";
/** A controller makes the default account, moments after its namespace or after the first start. */
const DEFAULT_ACCOUNT_WAIT_MS = 2000;
const TOKEN_VOLUME_PREFIX = "kube-api-access-";
const TOKEN_MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const MOUNTABLE_ANNOTATION = "kubernetes.io/enforce-mountable-secrets";

/** Gives each pod an account, that account's token and its pull Secrets. */
export const serviceAccount: AdmissionPlugin = {
  name: "ServiceAccount",
  mutate(request) {
    const pod = createdObject(request, PODS);
    if (pod === undefined) return;
    // A kubelet deletes a mirror pod that differs from its file.
    return isMirrorPod(pod) ? checkMirrorPod(request, pod) : applyAccount(request, pod.spec);
  },
  validate(request) {
    const isDebugged = isFor(request, PODS, ["ephemeralcontainers"]) && request.operation === "UPDATE";
    const pod = isDebugged ? request.object : createdObject(request, PODS);
    if (pod === undefined) return;
    if (isDebugged) {
      return limitSecrets(request, {
        serviceAccountName: pod.spec.serviceAccountName,
        containers: [],
        ephemeralContainers: pod.spec.ephemeralContainers,
      });
    }
    return isMirrorPod(pod) ? checkMirrorPod(request, pod) : limitSecrets(request, pod.spec);
  },
};

async function applyAccount(request: AdmissionRequest, spec: PodSpec): Promise<void> {
  spec.serviceAccountName ||= DEFAULT_ACCOUNT;
  spec.serviceAccount = spec.serviceAccountName;
  const account = await requireAccount(request, spec.serviceAccountName);
  if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true) mountToken(spec);
  if (!spec.imagePullSecrets?.length) spec.imagePullSecrets = account.imagePullSecrets?.map((it) => ({ ...it }));
}

async function requireAccount(request: AdmissionRequest, name: string): Promise<ServiceAccount> {
  const key = { namespace: request.namespace, name };
  const account =
    (await find(request.cluster, SERVICE_ACCOUNTS, key)) ??
    (name === DEFAULT_ACCOUNT ? await untilCached(request, SERVICE_ACCOUNTS, key, DEFAULT_ACCOUNT_WAIT_MS) : undefined);
  if (account !== undefined) return account;
  throw refusal(
    request,
    `error looking up service account ${key.namespace}/${name}: serviceaccount "${name}" not found`,
  );
}

function mountToken(spec: PodSpec): void {
  const lacking = [...(spec.initContainers ?? []), ...spec.containers].filter(
    ({ volumeMounts = [] }) => !volumeMounts.some(({ mountPath }) => mountPath === TOKEN_MOUNT_PATH),
  );
  if (lacking.length === 0) return;
  const existing = spec.volumes?.find(({ name }) => name.startsWith(TOKEN_VOLUME_PREFIX));
  const name = existing?.name ?? generateName(TOKEN_VOLUME_PREFIX);
  if (existing === undefined) spec.volumes = [...(spec.volumes ?? []), tokenVolume(name)];
  for (const container of lacking) {
    container.volumeMounts = [...(container.volumeMounts ?? []), { name, readOnly: true, mountPath: TOKEN_MOUNT_PATH }];
  }
}

function tokenVolume(name: string): Volume {
  const namespace = { path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } };
  const sources = [
    { serviceAccountToken: { expirationSeconds: MOUNTED_TOKEN_SECONDS, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    { downwardAPI: { items: [namespace] } },
  ];
  return { name, projected: { sources, defaultMode: 0o644 } };
}

function checkMirrorPod(request: AdmissionRequest, pod: Pod): void {
  const { serviceaccounts, secrets } = referencesOf(pod);
  const hasToken = pod.spec.volumes?.some(({ projected }) => projected?.sources?.some((it) => it.serviceAccountToken));
  if (serviceaccounts?.length || secrets?.length || hasToken) {
    throw refusal(request, "a mirror pod may not use a service account, its token or a Secret");
  }
}

async function limitSecrets(request: AdmissionRequest, spec: PodSpec): Promise<void> {
  if (!spec.serviceAccountName) throw refusal(request, "the pod names no service account");
  const { metadata, secrets = [], imagePullSecrets = [] } = await requireAccount(request, spec.serviceAccountName);
  if (!/^(1|t|T|true|True|TRUE)$/.test(own(metadata.annotations, MOUNTABLE_ANNOTATION) ?? "")) return;
  const mounted = (spec.volumes ?? []).flatMap(({ secret }) => secret?.secretName ?? []);
  const namesOf = (references: { name?: string }[] = []) => new Set(references.map(({ name }) => name));
  const unlisted = [
    ...new Set([...mounted, ...environmentNames(spec, "secret")]).difference(namesOf(secrets)),
    ...namesOf(spec.imagePullSecrets).difference(namesOf(imagePullSecrets)),
  ];
  if (unlisted.length === 0) return;
  throw refusal(request, `the service account ${metadata.name} does not list the Secret "${unlisted[0]}"`);
}
