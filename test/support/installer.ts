import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { proaPath } from "./proa.ts";
import { checkout, toolsFolder } from "./tools.ts";

export interface Installer extends AsyncDisposable {
  folder: string;
  /** Runs scripts/install.sh on a host that sees `folder`, and returns what it printed. */
  runOn(host: TestHost): Promise<string>;
}

/** Makes a checkout whose build is current, whatever has been edited in the real one since. */
export async function openInstaller(): Promise<Installer> {
  const folder = await mkdtemp(join(tmpdir(), "proa-install-"));
  for (const name of ["scripts", "package-lock.json"]) {
    await cp(join(checkout, name), join(folder, name), { recursive: true });
  }
  for (const name of ["cmd", "internal", "images"]) await mkdir(join(folder, name));
  await cp(proaPath(), join(folder, "dist/proa"));
  const env = { PROA_TEST_TOOLS: toolsFolder };
  return {
    folder,
    runOn: async (host) => (await host.run(join(folder, "scripts/install.sh"), [], { env })).stdout,
    [Symbol.asyncDispose]: () => rm(folder, { recursive: true }),
  };
}
