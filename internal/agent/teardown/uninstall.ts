import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readTextIfPresent } from "../../files/read.ts";
import { findProgram, run } from "../../process/run.ts";
import { CONTAINER_LOGS_DIRECTORY, KUBELET_DIRECTORY, POD_LOGS_DIRECTORY } from "../host/paths.ts";
import { CNI_RESULTS, removeOwnCniResults } from "../runtime/cni-results.ts";
import { CNI_ADD_ON_DIRECTORY, CNI_CONFIG_DIRECTORY } from "../runtime/paths.ts";
import { removeAroundMounts, removeIfEmpty, undoSelfBind } from "./files.ts";
import { CNI_FILE, isSystemdRunning, stopHost, type TeardownDeps, UNIT_FILE } from "./stop.ts";

export interface UninstallOptions {
  /** Keeps the cluster and its settings, for a later install. */
  keepData?: boolean;
  deleteVolumes?: boolean;
}

// scripts/lib/service.sh writes these.
const PROGRAM_LIST = "/etc/proa/install/programs";
const SERVICE_FILES = [
  UNIT_FILE,
  `${UNIT_FILE}.d/10-install.conf`,
  "/etc/systemd/system/multi-user.target.wants/proa.service",
  "/etc/systemd/system/cri-containerd-.scope.d/10-proa.conf",
];
const PACKAGE_FOLDER = "/usr/lib/proa";

export async function uninstall(deps: TeardownDeps, options: UninstallOptions): Promise<void> {
  const { dataDirectory, signal, print } = deps;
  const ownsSharedPaths = await stopHost(deps);
  const programs = ((await readTextIfPresent(PROGRAM_LIST)) ?? "").split("\n").filter(Boolean);
  print("Removing files");
  for (const file of SERVICE_FILES) await rm(file, { force: true });
  for (const folder of SERVICE_FILES.map(dirname).filter((it) => it.endsWith(".d"))) await removeIfEmpty(folder);
  if (ownsSharedPaths) await undoSelfBind(KUBELET_DIRECTORY);
  await rm(CNI_FILE, { force: true });
  await removeOwnCniResults();
  if (!options.keepData) await removeData(deps, { ...options, ownsSharedPaths });
  if (isSystemdRunning()) {
    await run("systemctl", ["daemon-reload"], { signal });
    await run("systemctl", ["reset-failed", "proa"], { signal, allowFailure: true });
  }
  for (const program of programs) await rm(program, { force: true });
  await rm(PROGRAM_LIST, { force: true });
  // The package's own script calls us too.
  if (existsSync(PACKAGE_FOLDER) && findProgram("dpkg") !== undefined && !process.env.DPKG_MAINTSCRIPT_PACKAGE) {
    await run("dpkg", ["--purge", "proa"], { signal });
  }
  if (options.keepData) print(`Kept the cluster in ${dataDirectory}, and its settings in /etc/proa`);
  print("proa is uninstalled");
}

async function removeData(
  { dataDirectory, print }: TeardownDeps,
  { deleteVolumes, ownsSharedPaths }: UninstallOptions & { ownsSharedPaths: boolean },
): Promise<void> {
  // By name, since a data directory may be a disk that holds more. The settings go last: they say where it is.
  const folders = ["server", "upgrade", "agent", ...(deleteVolumes ? ["storage"] : [])];
  const trees = [
    ...(ownsSharedPaths ? [KUBELET_DIRECTORY, POD_LOGS_DIRECTORY, CONTAINER_LOGS_DIRECTORY] : []),
    ...folders.map((name) => join(dataDirectory, name)),
    ...["/var/log/proa.log", `${UNIT_FILE}.d`, "/etc/proa"],
  ];
  for (const tree of trees) {
    for (const mount of await removeAroundMounts(tree)) print(`Kept ${mount}, which is a mount point`);
  }
  const storage = join(dataDirectory, "storage");
  const shared = [CNI_CONFIG_DIRECTORY, CNI_ADD_ON_DIRECTORY, CNI_RESULTS].flatMap((folder) => [
    folder,
    dirname(folder),
  ]);
  for (const folder of [storage, dataDirectory, ...(ownsSharedPaths ? shared : [])]) await removeIfEmpty(folder);
  if (!deleteVolumes && existsSync(storage)) print(`Kept the volumes in ${storage}`);
}
