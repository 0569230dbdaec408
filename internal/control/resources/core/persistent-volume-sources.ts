import { type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type * as core from "../../../api/generated/core-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../api/names.ts";
import { checkCsiDriverName, DISK_CHECKS } from "../pod/checks/disks.ts";
import { type Check, fields, ifSet, optionalName, present, requiredName, when } from "../validation/combinators.ts";
import { checkNoBacksteps } from "../validation/paths.ts";

export type SourceName = keyof core.PersistentVolumeSource;

const MAX_ISCSI_SESSION_BYTES = 64;

const fullSecret = fields<core.SecretReference>({
  name: requiredName(dnsSubdomainErrors),
  namespace: requiredName(dnsLabelErrors),
});
const namespacedSecret = fields<{ secretRef?: core.SecretReference }>({
  secretRef: fields<core.SecretReference>({ namespace: present }),
});

/** In the order that decides which of several sources counts. */
const SOURCE_CHECKS: { [Name in SourceName]-?: Check<core.PersistentVolumeSource[Name]> } = {
  hostPath: DISK_CHECKS.hostPath,
  // Upstream reports its fields under `persistentDisk`.
  gcePersistentDisk: (path, source) =>
    DISK_CHECKS.gcePersistentDisk(path.replace(/gcePersistentDisk$/, "persistentDisk"), source),
  awsElasticBlockStore: DISK_CHECKS.awsElasticBlockStore,
  glusterfs: ifSet<core.GlusterfsPersistentVolumeSource>(
    DISK_CHECKS.glusterfs,
    fields({ endpointsNamespace: optionalName(dnsLabelErrors) }),
  ),
  flocker: DISK_CHECKS.flocker,
  nfs: DISK_CHECKS.nfs,
  rbd: DISK_CHECKS.rbd,
  quobyte: DISK_CHECKS.quobyte,
  cephfs: DISK_CHECKS.cephfs,
  iscsi: ifSet<core.ISCSIPersistentVolumeSource>(
    DISK_CHECKS.iscsi,
    fields({ secretRef: fields<core.SecretReference>({ name: present }) }),
  ),
  cinder: ifSet<core.CinderPersistentVolumeSource>(DISK_CHECKS.cinder, namespacedSecret),
  fc: DISK_CHECKS.fc,
  flexVolume: DISK_CHECKS.flexVolume,
  azureFile: ifSet<core.AzureFilePersistentVolumeSource>(
    DISK_CHECKS.azureFile,
    fields({ secretNamespace: ifSet<string>(present) }),
  ),
  vsphereVolume: DISK_CHECKS.vsphereVolume,
  photonPersistentDisk: DISK_CHECKS.photonPersistentDisk,
  portworxVolume: DISK_CHECKS.portworxVolume,
  azureDisk: DISK_CHECKS.azureDisk,
  scaleIO: DISK_CHECKS.scaleIO,
  local: fields<core.LocalVolumeSource>({ path: ifSet<string>(present, checkNoBacksteps) }),
  storageos: ifSet<core.StorageOSPersistentVolumeSource>(DISK_CHECKS.storageos, namespacedSecret),
  csi: fields<core.CSIPersistentVolumeSource>({
    driver: checkCsiDriverName,
    volumeHandle: present,
    controllerPublishSecretRef: fullSecret,
    controllerExpandSecretRef: fullSecret,
    nodePublishSecretRef: fullSecret,
    nodeExpandSecretRef: fullSecret,
  }),
};

export function sourcesOf(spec: core.PersistentVolumeSource): SourceName[] {
  return (Object.keys(SOURCE_CHECKS) as SourceName[]).filter((name) => spec[name] !== undefined);
}

export function checkVolumeSource(path: string, spec: core.PersistentVolumeSpec, volumeName: string): FieldError[] {
  const sources = sourcesOf(spec);
  if (sources.length === 0) return [required(path, "give the volume a source, such as csi or hostPath")];
  const [first] = sources;
  const { targetPortal = "", initiatorName } = spec.iscsi ?? {};
  const isSessionTooLong = Buffer.byteLength(`${volumeName}:${targetPortal}`) > MAX_ISCSI_SESSION_BYTES;
  return [
    // Upstream lets a flexVolume stand beside a source that comes before it.
    ...sources.flatMap((name) =>
      name === first || name === "flexVolume"
        ? (SOURCE_CHECKS[name] as Check<unknown>)(`${path}.${name}`, spec[name])
        : [
            forbidden(
              `${path}.${name === "cephfs" ? "cephFS" : name}`,
              `a volume has only one source, and ${first} is set too`,
            ),
          ],
    ),
    ...when(
      first === "local" && !spec.nodeAffinity,
      required(`${path}.nodeAffinity`, "a local volume must name its node"),
    ),
    ...when(
      first === "iscsi" && initiatorName !== undefined && isSessionTooLong,
      invalid(
        `${path}.iscsi.targetportal`,
        targetPortal,
        "with initiatorName, the volume's name and this must fit in 63 bytes",
      ),
    ),
  ];
}
