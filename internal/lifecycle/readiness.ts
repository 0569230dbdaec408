import { writeFile } from "node:fs/promises";
import type { Logger } from "../log/logger.ts";
import { run } from "../process/run.ts";

/** Tells whoever started proa that it is up: systemd, or the installer on a host that has none. */
export async function announceReadiness(log: Logger): Promise<void> {
  const { NOTIFY_SOCKET, NOTIFY_FILE } = process.env;
  try {
    // systemd listens on a datagram socket, which Node cannot open.
    if (NOTIFY_SOCKET) await run("systemd-notify", ["--ready"]);
    if (NOTIFY_FILE) await writeFile(NOTIFY_FILE, `${process.pid}\n`);
  } catch (error) {
    log.warn("cannot announce readiness", { error });
  }
}
