import { duplicate, type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../../api/names.ts";
import { quantityOf } from "../../../../api/quantity.ts";
import { checkClaimSpec } from "../../core/persistent-volume-claim-spec.ts";
import { checkEach, checkName, checkRequired } from "../../validation/basics.ts";
import { type Check, fields, ifSet, present, when } from "../../validation/combinators.ts";
import { checkDescendingPath } from "../../validation/paths.ts";
import { checkClaimTemplateMetadata } from "../../validation/template-metadata.ts";
import { checkCsiDriverName, DISK_CHECKS as disks } from "./disks.ts";
import {
  checkConfigMapVolume,
  checkDownwardApiVolume,
  checkProjectedVolume,
  checkSecretVolume,
} from "./projections.ts";

export interface CheckedVolumes {
  errors: FieldError[];
  /** Only those without a fault, so that a mount of a faulty volume is reported too. */
  volumes: Map<string, core.Volume>;
}

/** `podName` is unset for a template. */
export function checkVolumes(path: string, list: core.Volume[] = [], podName?: string): CheckedVolumes {
  const volumes = new Map<string, core.Volume>();
  const ownClaims = new Set(list.filter((it) => podName && it.ephemeral).map((it) => `${podName}-${it.name}`));
  const errors = checkEach(path, list, (at, volume) => {
    const faults = [
      ...checkSource(at, volume, podName),
      ...checkRequired(`${at}.name`, volume.name, dnsLabelErrors),
      ...when(volumes.has(volume.name), duplicate(`${at}.name`, volume.name)),
    ];
    if (faults.length === 0) volumes.set(volume.name, volume);
    const claim = volume.persistentVolumeClaim?.claimName ?? "";
    const why = "must not be the claim that is made for one of the pod's ephemeral volumes";
    return [...faults, ...when(ownClaims.has(claim), invalid(`${at}.persistentVolumeClaim.claimName`, claim, why))];
  });
  return { errors, volumes };
}

type SourceName = keyof core.VolumeSource;

// In this order, the first source that is set is the volume's, and any other is one too many.
const SOURCE_CHECKS: { [Name in SourceName]-?: Check<core.VolumeSource[Name]> } = {
  emptyDir: fields<core.EmptyDirVolumeSource>({
    sizeLimit: (path, size) => when(quantityOf(size).nanos < 0n, forbidden(path, "must not be negative")),
  }),
  hostPath: disks.hostPath,
  gitRepo: fields<core.GitRepoVolumeSource>({ repository: present, directory: checkDescendingPath }),
  gcePersistentDisk: disks.gcePersistentDisk,
  awsElasticBlockStore: disks.awsElasticBlockStore,
  secret: checkSecretVolume,
  nfs: disks.nfs,
  iscsi: disks.iscsi,
  glusterfs: disks.glusterfs,
  flocker: disks.flocker,
  persistentVolumeClaim: fields<core.PersistentVolumeClaimVolumeSource>({ claimName: present }),
  rbd: disks.rbd,
  cinder: disks.cinder,
  cephfs: disks.cephfs,
  quobyte: disks.quobyte,
  downwardAPI: checkDownwardApiVolume,
  fc: disks.fc,
  flexVolume: disks.flexVolume,
  configMap: checkConfigMapVolume,
  azureFile: disks.azureFile,
  vsphereVolume: disks.vsphereVolume,
  photonPersistentDisk: disks.photonPersistentDisk,
  portworxVolume: disks.portworxVolume,
  azureDisk: disks.azureDisk,
  storageos: disks.storageos,
  projected: checkProjectedVolume,
  scaleIO: disks.scaleIO,
  csi: ifSet<core.CSIVolumeSource>(fields({ driver: checkCsiDriverName }), checkCsiSecret),
  ephemeral: fields<core.EphemeralVolumeSource>({
    volumeClaimTemplate: (path, template) => (template ? checkClaimTemplate(path, template) : [required(path)]),
  }),
  image: fields<core.ImageVolumeSource>({}),
};
const SOURCE_NAMES = Object.keys(SOURCE_CHECKS) as SourceName[];

// Upstream's own spellings in field paths: of the source that counts, and of one too many.
const CHECKED_AS: Partial<Record<SourceName, string>> = { gcePersistentDisk: "persistentDisk" };
const REFUSED_AS: Partial<Record<SourceName, string>> = { cephfs: "cephFS", downwardAPI: "downwarAPI" };

function checkSource(path: string, volume: core.Volume, podName: string | undefined): FieldError[] {
  const [source, ...others] = SOURCE_NAMES.filter((name) => volume[name] !== undefined);
  if (source === undefined) return [required(path, "give the volume a source, such as emptyDir or configMap")];
  const { name, iscsi } = volume;
  const check = SOURCE_CHECKS[source] as Check<unknown>;
  return [
    ...check(`${path}.${CHECKED_AS[source] ?? source}`, volume[source]),
    ...others.map((other) =>
      forbidden(`${path}.${REFUSED_AS[other] ?? other}`, `a volume has only one source, and ${source} is set too`),
    ),
    ...when(
      iscsi?.initiatorName !== undefined && Buffer.byteLength(`${name}:${iscsi.targetPortal}`) > 64,
      invalid(`${path}.name`, name, "with an initiatorName, <name>:<targetPortal> must fit in 64 characters"),
    ),
    ...(source === "ephemeral" && podName && name
      ? checkName(`${path}.name`, name, () =>
          dnsSubdomainErrors(`${podName}-${name}`).map((why) => `the name of its claim, <pod>-<volume>, ${why}`),
        )
      : []),
  ];
}

function checkCsiSecret(path: string, { nodePublishSecretRef: secret }: core.CSIVolumeSource): FieldError[] {
  if (secret === undefined) return [];
  if (!secret.name) return [required(`${path}.nodePublishSecretRef.name`)];
  return checkName(`${path}.name`, secret.name, dnsSubdomainErrors);
}

function checkClaimTemplate(path: string, { metadata, spec }: core.PersistentVolumeClaimTemplate): FieldError[] {
  return [...checkClaimTemplateMetadata(`${path}.metadata`, metadata), ...checkClaimSpec(`${path}.spec`, spec)];
}
