import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { listNames } from "../host/directories.ts";

/** Where every runtime's CNI library keeps what it needs to undo a sandbox's network, as NETWORK-SANDBOX-LINK. */
export const CNI_RESULTS = "/var/lib/cni/results";

/**
 * The library does not sync these files, so a power cut can leave one empty. It then refuses for good to stop that
 * sandbox, and the pod never starts again. A missing file it can bear.
 */
export async function removeTornCniResults(directory = CNI_RESULTS): Promise<void> {
  for (const name of await listNames(directory)) {
    try {
      JSON.parse(await readFile(join(directory, name), "utf8"));
    } catch (error) {
      if (error instanceof SyntaxError) await rm(join(directory, name), { force: true });
    }
  }
}

/** Those of proa's own network, with their sandboxes' loopback links. */
export async function removeOwnCniResults(directory = CNI_RESULTS): Promise<void> {
  const names = await listNames(directory);
  const sandboxes = names.flatMap((name) => /^proa-([\da-f]{64})-/.exec(name)?.[1] ?? []);
  for (const name of names.filter((it) => sandboxes.some((id) => it.includes(id)))) await rm(join(directory, name));
}
