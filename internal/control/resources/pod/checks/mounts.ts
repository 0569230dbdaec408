import { type FieldError, forbidden, invalid, notFound } from "../../../../api/field-error.ts";
import type { Container, Volume, VolumeMount } from "../../../../api/generated/core-v1.ts";
import { checkEach, checkOneOf } from "../../validation/basics.ts";
import { present, when } from "../../validation/combinators.ts";
import { checkDescendingPath, checkNoBacksteps } from "../../validation/paths.ts";

type Volumes = ReadonlyMap<string, Volume>;

/** How a container uses the pod's volumes: each either mounted, or as a block device. */
export function checkVolumeUse(path: string, container: Container, volumes: Volumes): FieldError[] {
  return [
    ...checkMounts(`${path}.volumeMounts`, container, volumes),
    ...checkDevices(`${path}.volumeDevices`, container, volumes),
  ];
}

function checkMounts(path: string, container: Container, volumes: Volumes): FieldError[] {
  const devices = new Map(container.volumeDevices?.map(({ name, devicePath }) => [name, devicePath]));
  const devicePaths = new Set(devices.values());
  const taken = new Set<string>();
  return checkEach(path, container.volumeMounts, (at, mount) => {
    const { name, mountPath, subPath, subPathExpr } = mount;
    const isTaken = taken.has(mountPath);
    taken.add(mountPath);
    return [
      ...checkVolumeName(`${at}.name`, name, volumes),
      ...present(`${at}.mountPath`, mountPath),
      ...when(isTaken, invalid(`${at}.mountPath`, mountPath, "must be unique")),
      ...when(devices.has(name), invalid(`${at}.name`, name, "this volume is in volumeDevices too")),
      ...when(devicePaths.has(mountPath), invalid(`${at}.mountPath`, mountPath, "a device has this path too")),
      ...when(
        subPath && subPathExpr,
        invalid(`${at}.subPathExpr`, subPathExpr, "set subPath or subPathExpr, not both"),
      ),
      // Upstream reports the rest without the mount's index.
      ...checkDescendingPath(`${path}.subPath`, subPath),
      ...checkDescendingPath(`${path}.subPathExpr`, subPathExpr),
      ...checkPropagation(`${path}.mountPropagation`, mount, container),
      ...checkRecursiveReadOnly(`${path}.recursiveReadOnly`, mount),
    ];
  });
}

function checkVolumeName(path: string, name: string, volumes: Volumes): FieldError[] {
  return [...present(path, name), ...when(!volumes.has(name), notFound(path, name))];
}

function checkPropagation(path: string, { mountPropagation }: VolumeMount, container: Container): FieldError[] {
  return [
    ...checkOneOf(path, mountPropagation, ["Bidirectional", "HostToContainer", "None"]),
    ...when(
      mountPropagation === "Bidirectional" && !container.securityContext?.privileged,
      forbidden(path, "only a privileged container may use Bidirectional"),
    ),
  ];
}

function checkRecursiveReadOnly(path: string, mount: VolumeMount): FieldError[] {
  const { recursiveReadOnly: mode, readOnly, mountPropagation = "None" } = mount;
  if (mode !== "Enabled" && mode !== "IfPossible") return checkOneOf(path, mode, ["Disabled", "Enabled", "IfPossible"]);
  return [
    ...when(!readOnly, forbidden(path, "needs readOnly: true")),
    ...when(mountPropagation !== "None", forbidden(path, "needs mountPropagation to be None or unset")),
  ];
}

function checkDevices(path: string, container: Container, volumes: Volumes): FieldError[] {
  if (container.volumeDevices === undefined) return [];
  const mounts = new Map(container.volumeMounts?.map(({ name, mountPath }) => [name, mountPath]));
  const mountPaths = new Set(mounts.values());
  const names = new Set<string>();
  const paths = new Set<string>();
  return checkEach(path, container.volumeDevices, (at, { name, devicePath }) => {
    const volume = volumes.get(name);
    const isNoClaim = volume !== undefined && !volume.persistentVolumeClaim && !volume.ephemeral;
    const errors = [
      ...checkVolumeName(`${at}.name`, name, volumes),
      ...when(name && names.has(name), invalid(`${at}.name`, name, "must be unique")),
      ...when(isNoClaim, invalid(`${at}.name`, name, "must be a persistentVolumeClaim or an ephemeral volume")),
      ...when(mounts.has(name), invalid(`${at}.name`, name, "this volume is in volumeMounts too")),
      ...present(`${at}.devicePath`, devicePath),
      ...when(paths.has(devicePath), invalid(`${at}.devicePath`, devicePath, "must be unique")),
      ...checkNoBacksteps(`${at}.devicePath`, devicePath),
      ...when(mountPaths.has(devicePath), invalid(`${at}.devicePath`, devicePath, "a mount has this path too")),
    ];
    names.add(name);
    paths.add(devicePath);
    return errors;
  });
}
