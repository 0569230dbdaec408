import { mkdir, rm, rmdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isRecord } from "../../api/json.ts";
import { hasCode } from "../../errors/inspect.ts";
import { makeDirectoryDurably, syncDirectory, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { listNames } from "../host/directories.ts";
import { removeMountPoint, unmountAndRemove } from "../host/mounts.ts";
import { storageFolder } from "../volumes/storage/layout.ts";
import {
  attachmentNameOf,
  BLOCK_DIRECTORY,
  CSI_DIRECTORY,
  type CsiVolume,
  podEntryOf,
  stageFolderOf,
  stagingPathOf,
  targetPathOf,
} from "./layout.ts";

// A record is on disk before the call that it stands for, and goes after the call that undoes it. So whenever proa is
// killed, whatever a driver may have done is known at the next start.

const FILE = "vol_data.json";
const PRIVATE = { mode: 0o750 };

export async function recordStage(volume: CsiVolume, nodeName: string): Promise<void> {
  await writeRecord(stageFolderOf(volume), volume, nodeName);
  await mkdir(stagingPathOf(volume), { recursive: true, ...PRIVATE });
}

export async function forgetStage(volume: CsiVolume): Promise<void> {
  await removeMountPoint(stagingPathOf(volume));
  await unmountAndRemove(stageFolderOf(volume));
  // A volume that is named `staging` or `publish` shares this folder with all others.
  if (volume.isBlock) await rmdir(dirname(stageFolderOf(volume))).catch(unless("ENOENT", "ENOTEMPTY"));
}

/** The driver makes the target itself. A block volume's stage must be recorded, since its link tells only its name. */
export async function recordPublication(volume: CsiVolume, uid: string, nodeName: string): Promise<void> {
  const [entry, target] = [podEntryOf(volume, uid), targetPathOf(volume, uid)];
  if (!volume.isBlock) return await writeRecord(entry, volume, nodeName);
  await mkdir(dirname(target), { recursive: true, ...PRIVATE });
  await makeDirectoryDurably(dirname(entry), PRIVATE);
  await symlink(target, entry).catch(unless("EEXIST"));
  await syncDirectory(dirname(entry));
}

export async function forgetPublication(volume: CsiVolume, uid: string): Promise<void> {
  const [entry, target] = [podEntryOf(volume, uid), targetPathOf(volume, uid)];
  await removeMountPoint(target).catch(async (error: unknown) => {
    if (!hasCode(error, "ENOTDIR")) throw error;
    await rm(target);
  });
  if (volume.isBlock) await rmdir(dirname(target)).catch(unless("ENOENT", "ENOTEMPTY"));
  await unmountAndRemove(entry);
}

export async function readPublications(uid: string): Promise<CsiVolume[]> {
  const [mounts, devices] = [storageFolder(uid, "csi"), storageFolder(uid, "csi", { isBlock: true })];
  return await present([
    ...(await listNames(mounts)).map((name) => readRecord(join(mounts, name), { name, isBlock: false })),
    ...(await listNames(devices)).map(readBlockRecord),
  ]);
}

export async function readStages(): Promise<CsiVolume[]> {
  const reads = (await listNames(BLOCK_DIRECTORY)).map(readBlockRecord);
  for (const folder of (await listNames(CSI_DIRECTORY)).map((driver) => join(CSI_DIRECTORY, driver))) {
    if (folder === BLOCK_DIRECTORY) continue;
    const names = await listNames(folder).catch(() => []);
    reads.push(...names.map((name) => readRecord(join(folder, name), { name, isBlock: false })));
  }
  return await present(reads);
}

async function writeRecord(folder: string, volume: CsiVolume, nodeName: string): Promise<void> {
  const record = {
    specVolID: volume.name,
    volumeHandle: volume.handle,
    driverName: volume.driver,
    nodeName,
    attachmentID: attachmentNameOf(volume, nodeName),
    volumeLifecycleMode: volume.isInline ? "Ephemeral" : "Persistent",
  };
  await makeDirectoryDurably(folder, PRIVATE);
  await writeFileDurably(join(folder, FILE), `${JSON.stringify(record)}\n`, { mode: 0o644 });
}

function readBlockRecord(name: string): Promise<CsiVolume | undefined> {
  return readRecord(join(BLOCK_DIRECTORY, name, "data"), { name, isBlock: true });
}

// Drivers keep files of their own in these folders, so what is no record is passed over.
async function readRecord(folder: string, known: Pick<CsiVolume, "name" | "isBlock">): Promise<CsiVolume | undefined> {
  const text = await readTextIfPresent(join(folder, FILE)).catch(unless("ENOTDIR"));
  const record: unknown = await Promise.try(JSON.parse, text ?? "{}").catch(() => undefined);
  const { driverName: driver, volumeHandle: handle, volumeLifecycleMode } = isRecord(record) ? record : {};
  if (typeof driver !== "string" || typeof handle !== "string") return undefined;
  return { ...known, driver, handle, isInline: volumeLifecycleMode === "Ephemeral" };
}

async function present(reads: Promise<CsiVolume | undefined>[]): Promise<CsiVolume[]> {
  return (await Promise.all(reads)).filter((volume) => volume !== undefined);
}

function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
