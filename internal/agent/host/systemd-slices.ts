import { rm } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../process/run.ts";

// systemctl reaches systemd on a host without D-Bus too. It keeps what it sets here, until the next boot.
const PROPERTIES_DIRECTORY = "/run/systemd/system.control";

export async function startSlice(name: string, properties: readonly string[]): Promise<void> {
  // One that does not run is forgotten at once, with what was set on it.
  await systemctl("start", "--", name);
  await systemctl("set-property", "--runtime", "--", name, ...properties);
}

/** Ends whatever still runs in it. */
export async function stopSlice(name: string): Promise<void> {
  // First, since what is left over is found by its group.
  await rm(join(PROPERTIES_DIRECTORY, `${name}.d`), { recursive: true, force: true });
  await systemctl("stop", "--", name);
}

async function systemctl(...args: string[]): Promise<void> {
  await run("systemctl", args, { timeoutMs: 60_000 });
}
