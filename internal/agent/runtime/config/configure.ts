import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stringify } from "smol-toml";
import type { ContainerdSettings } from "../../../config/node-config.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import type { Logger } from "../../../log/logger.ts";
import { run } from "../../../process/run.ts";
import type { CgroupDriver } from "../../host/cgroup-layout.ts";
import { CONTAINERD_CONFIG, containerdRoot, containerdSettingsDirectory } from "../paths.ts";
import type { RuntimePrograms } from "../preflight.ts";
import type { RegistrySettings } from "../registries/endpoints.ts";
import { resetHostsFiles } from "../registries/hosts-files.ts";
import { readRegistries } from "../registries/registries-file.ts";
import { CRI_PLUGIN, type DropIn, findUnknownKeys, readDropIns, valueAt } from "./drop-ins.ts";
import { type ClusterNames, containerdEnvironment } from "./environment.ts";
import { findRuntimes, RUNC_SHIM } from "./handlers.ts";
import { planContainerdConfig } from "./plan.ts";

export interface ConfigureOptions extends ClusterNames {
  programs: RuntimePrograms;
  dataDirectory: string;
  containerd?: ContainerdSettings;
  /** By default, cgroupfs. */
  cgroupDriver?: CgroupDriver;
  log: Logger;
}

export interface Configured {
  environment: NodeJS.ProcessEnv;
  registries: RegistrySettings;
  handlers: string[];
  snapshotter: string;
}

const CAP_SYS_RESOURCE = 24n;

/** Writes containerd's files from the operator's, and from what the host has. Throws an `OperatorError` for a bad one. */
export async function configureContainerd(options: ConfigureOptions, signal: AbortSignal): Promise<Configured> {
  const { programs, dataDirectory, containerd: settings = {}, cgroupDriver, log } = options;
  const environment = containerdEnvironment(process.env, dirname(programs.shim), options);
  const [file, dropIns] = await Promise.all([
    readRegistries(settings.registriesFile),
    readDropIns(containerdSettingsDirectory(dataDirectory)),
  ]);
  const registries = { ...file, disableDefaultEndpoint: settings.disableDefaultEndpoint };
  const { config, handlers } = planContainerdConfig({
    root: containerdRoot(dataDirectory),
    runtimes: { runc: { type: RUNC_SHIM, path: programs.runc }, ...findRuntimes(environment.PATH) },
    defaultRuntime: settings.defaultRuntime,
    cgroupDriver,
    logLevel: environment.CONTAINERD_LOG_LEVEL,
    mayLowerOomScore: hasCapability(CAP_SYS_RESOURCE),
    hasSeLinux: existsSync("/sys/fs/selinux/enforce"),
    registries,
    dropIns,
  });
  if (handlers.length > 1) log.info("found more runtimes than runc", { handlers: handlers.join(" ") });

  const text = `# proa writes this file at each start.\n${stringify(config, { numbersAsFloat: true })}\n`;
  // It holds logins, and only a new file gets the mode.
  rmSync(CONTAINERD_CONFIG, { force: true });
  writeFileSync(CONTAINERD_CONFIG, text, { mode: 0o600 });
  resetHostsFiles(registries);
  if (dropIns.length > 0) await checkDropIns(dropIns, options, signal);
  const snapshotter = String(valueAt(config, ["plugins", CRI_PLUGIN, "containerd", "snapshotter"]) || "overlayfs");
  return { environment, registries, handlers, snapshotter };
}

// Only the host's release knows which keys there are, and it passes over the others in silence.
async function checkDropIns(dropIns: DropIn[], { programs, log }: ConfigureOptions, signal: AbortSignal) {
  const args = ["--config", CONTAINERD_CONFIG, "config", "dump"];
  const { exitCode, stdout, stderr } = await run(programs.containerd, args, { signal, allowFailure: true });
  if (exitCode !== 0) {
    const files = dropIns.map(({ file }) => file).join(", ");
    throw new OperatorError(`containerd refuses what ${files} set: ${stderr.trim().split("\n").at(-1)}`, {
      fix: `correct that key; a line number is one of the merged file, ${CONTAINERD_CONFIG}`,
    });
  }
  for (const dropIn of dropIns) {
    for (const key of findUnknownKeys(dropIn, stdout)) {
      log.warn("this release of containerd ignores a key of a drop-in", { file: dropIn.file, key });
    }
  }
}

function hasCapability(bit: bigint): boolean {
  const mask = /^CapEff:\s*(\w+)$/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  return ((BigInt(`0x${mask}`) >> bit) & 1n) === 1n;
}
