import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REGISTRY_HOSTS } from "../paths.ts";
import { type Endpoint, endpointsOf, type RegistrySettings, renderHostsFile } from "./endpoints.ts";
import { ANY_REGISTRY } from "./registries-file.ts";

/** Leaves a file for each registry that the settings name, and none from before. */
export function resetHostsFiles(settings: RegistrySettings): void {
  rmSync(REGISTRY_HOSTS, { recursive: true, force: true });
  for (const registry of new Set([...settings.mirrors.keys(), ...settings.configs.keys()])) {
    if (registry !== ANY_REGISTRY) writeHostsFile(registry, endpointsOf(settings, registry));
  }
}

/** containerd reads it at each pull, so it may be written just before one, and must never be seen half written. */
export function writeHostsFile(registry: string, endpoints: readonly Endpoint[]): void {
  const directory = join(REGISTRY_HOSTS, registry);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(join(directory, "new"), renderHostsFile(endpoints));
  renameSync(join(directory, "new"), join(directory, "hosts.toml"));
}
