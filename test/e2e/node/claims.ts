// Claims for the node's tests. They are bound here, as a binder would bind them, so the suites need no provisioner.
import { eventually } from "../../support/pods.ts";

export async function send(pods, method, path, body = undefined) {
  const answer = await pods.api.request(method, path, body);
  if (answer.status >= 300) throw new Error(answer.body);
  return JSON.parse(answer.body);
}

/** Changes an object, or with `/status` its status, on the newest version. */
export function change(pods, path, edit) {
  return eventually(async () => {
    const object = await send(pods, "GET", path);
    edit(object);
    return await send(pods, "PUT", path, object);
  });
}

export const claimPath = (name) => `/api/v1/namespaces/default/persistentvolumeclaims/${name}`;
export const claimed = (name, rest = {}) => ({ name, persistentVolumeClaim: { claimName: name, ...rest } });

export const asDevice = (name) => ({ volumeDevices: [{ name, devicePath: `/dev/${name}` }] });

export function onNode(name) {
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [name] }];
  return { required: { nodeSelectorTerms: [{ matchExpressions }] } };
}

export function claimSpec(name, { accessModes = ["ReadWriteOnce"], volumeMode = "Filesystem" } = {}) {
  return {
    accessModes,
    volumeMode,
    volumeName: name,
    storageClassName: "",
    resources: { requests: { storage: "16Mi" } },
  };
}

/** Makes a PersistentVolume with this spec, and binds the claim of the same name to it. That is made if it is missing. */
export async function bindClaim(pods, name, spec) {
  const claim =
    (await pods.read(`persistentvolumeclaims/${name}`)) ??
    (await pods.read("persistentvolumeclaims", "POST", { metadata: { name }, spec: claimSpec(name, spec) }));
  const { accessModes, volumeMode } = claim.spec;
  const capacity = { storage: "16Mi" };
  const claimRef = { namespace: "default", name, uid: claim.metadata.uid };
  const nodeAffinity = spec.local && onNode(pods.cluster.host.name);
  await send(pods, "POST", "/api/v1/persistentvolumes", {
    metadata: { name },
    spec: { accessModes, volumeMode, capacity, claimRef, nodeAffinity, ...spec },
  });
  await change(pods, `${claimPath(name)}/status`, (it) => {
    it.status = { phase: "Bound", accessModes, capacity };
  });
}
