import { type FieldError, invalid, notSupported, required, tooLong } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors } from "../../../../api/names.ts";
import { checkName } from "../../validation/basics.ts";
import {
  between,
  type Check,
  fields,
  ifSet,
  oneOf,
  optionalName,
  present,
  requiredName,
  when,
} from "../../validation/combinators.ts";
import { checkNoBacksteps } from "../../validation/paths.ts";

const byte = between(0, 255);
const namedSecret = fields<core.LocalObjectReference>({ name: present });
const hostPathType = oneOf(
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
);

/** The checks of the sources that lie outside the cluster, which a PersistentVolume can have too. */
export const DISK_CHECKS = {
  hostPath: ifSet<core.HostPathVolumeSource>((path, source) =>
    source.path
      ? [...checkNoBacksteps(`${path}.path`, source.path), ...hostPathType(`${path}.type`, source.type)]
      : [required(`${path}.path`)],
  ),
  gcePersistentDisk: fields<core.GCEPersistentDiskVolumeSource>({ pdName: present, partition: byte }),
  awsElasticBlockStore: fields<core.AWSElasticBlockStoreVolumeSource>({ volumeID: present, partition: byte }),
  nfs: fields<core.NFSVolumeSource>({
    server: present,
    path: ifSet<string>(present, (at, path) => when(path[0] !== "/", invalid(at, path, "must be an absolute path"))),
  }),
  iscsi: ifSet<core.ISCSIVolumeSource>(checkIscsi),
  glusterfs: fields<core.GlusterfsVolumeSource>({ endpoints: present, path: present }),
  flocker: ifSet<core.FlockerVolumeSource>(checkFlocker),
  rbd: fields<core.RBDVolumeSource>({ monitors: present, image: present }),
  cinder: fields<core.CinderVolumeSource>({ volumeID: present, secretRef: namedSecret }),
  cephfs: fields<core.CephFSVolumeSource>({ monitors: present }),
  quobyte: ifSet<core.QuobyteVolumeSource>(checkQuobyteRegistry, fields({ volume: present })),
  fc: ifSet<core.FCVolumeSource>(checkFibreChannel),
  flexVolume: fields<core.FlexVolumeSource>({ driver: present, options: checkFlexOptions }),
  azureFile: fields<core.AzureFileVolumeSource>({ secretName: present, shareName: present }),
  vsphereVolume: fields<core.VsphereVirtualDiskVolumeSource>({ volumePath: present }),
  photonPersistentDisk: fields<core.PhotonPersistentDiskVolumeSource>({ pdID: present }),
  portworxVolume: fields<core.PortworxVolumeSource>({ volumeID: present }),
  azureDisk: ifSet<core.AzureDiskVolumeSource>(
    fields({
      diskName: present,
      diskURI: present,
      cachingMode: oneOf("None", "ReadOnly", "ReadWrite"),
      kind: oneOf("Dedicated", "Managed", "Shared"),
    }),
    checkAzureDiskUri,
  ),
  storageos: fields<core.StorageOSVolumeSource>({
    volumeName: requiredName(dnsLabelErrors),
    volumeNamespace: optionalName(dnsLabelErrors),
    secretRef: namedSecret,
  }),
  scaleIO: fields<core.ScaleIOVolumeSource>({ gateway: present, system: present, volumeName: present }),
};

export function checkCsiDriverName(path: string, name: string): FieldError[] {
  return [
    ...present(path, name),
    ...when(Buffer.byteLength(name) > 63, tooLong(path, 63)),
    ...checkName(path, name, () => dnsSubdomainErrors(name.toLowerCase())),
  ];
}

const MAX_ISCSI_NAME_LENGTH = 1024;
const ISCSI_NAMES = new Map([
  ["iqn", /iqn\.\d{4}-\d{2}\.[a-zA-Z0-9.-]+:[^,;*&$|\s]+$/],
  ["eui", /^eui.[a-zA-Z0-9]{16}$/],
  ["naa", /^naa.[a-zA-Z0-9]{32}$/],
]);

const iscsiName: Check<string | undefined> = ifSet<string>((path, name) => {
  const isValid = name.length <= MAX_ISCSI_NAME_LENGTH && ISCSI_NAMES.get(name.slice(0, 3))?.test(name);
  return when(!isValid, invalid(path, name, "must be an iqn, eui or naa name, as in 'iqn.2001-04.com.example:disk1'"));
});

function checkIscsi(path: string, source: core.ISCSIVolumeSource): FieldError[] {
  const usesChap = source.chapAuthDiscovery || source.chapAuthSession;
  return [
    ...present(`${path}.targetPortal`, source.targetPortal),
    ...(source.iqn ? iscsiName : present)(`${path}.iqn`, source.iqn),
    ...byte(`${path}.lun`, source.lun),
    ...when(usesChap && !source.secretRef, required(`${path}.secretRef`, "CHAP authentication needs a secret")),
    ...iscsiName(`${path}.initiatorname`, source.initiatorName),
  ];
}

function checkFlocker(path: string, { datasetName, datasetUUID }: core.FlockerVolumeSource): FieldError[] {
  return [
    ...when(!datasetName && !datasetUUID, required(path, "set datasetName or datasetUUID")),
    ...when(datasetName && datasetUUID, invalid(path, undefined, "set datasetName or datasetUUID, not both")),
    ...when(datasetName?.includes("/"), invalid(`${path}.datasetName`, datasetName, "must not contain '/'")),
  ];
}

function checkQuobyteRegistry(path: string, { registry, tenant = "" }: core.QuobyteVolumeSource): FieldError[] {
  const expected = "must be one or more host:port pairs, with commas between them";
  if (!registry) return [required(`${path}.registry`, expected)];
  if (Buffer.byteLength(tenant) > 64) return [required(`${path}.tenant`, "must be a UUID of at most 64 characters")];
  const isValid = registry.split(",").every((pair) => /^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(pair));
  return when(!isValid, invalid(`${path}.registry`, registry, expected));
}

function checkFibreChannel(path: string, { targetWWNs, wwids, lun }: core.FCVolumeSource): FieldError[] {
  if (!targetWWNs) return when(!wwids, required(`${path}.targetWWNs`, "set targetWWNs or wwids"));
  return [
    ...when(wwids, invalid(`${path}.targetWWNs`, targetWWNs, "set targetWWNs or wwids, not both")),
    ...when(lun === undefined, required(`${path}.lun`, "targetWWNs needs it")),
    ...byte(`${path}.lun`, lun),
  ];
}

function checkFlexOptions(path: string, options: Record<string, string> = {}): FieldError[] {
  return Object.keys(options)
    .filter((key) => /(?:^|\.)(?:kubernetes|k8s)\.io$/i.test(key.split("/", 1).join("")))
    .map((key) => invalid(`${path}[${key}]`, key, "the domains kubernetes.io and k8s.io are reserved"));
}

function checkAzureDiskUri(path: string, { kind, diskURI }: core.AzureDiskVolumeSource): FieldError[] {
  const start = kind === "Managed" ? "/subscriptions/" : "https://";
  return when(!diskURI.startsWith(start), notSupported(`${path}.diskURI`, diskURI, [`${start}...`]));
}
