import type { Pod } from "../../../api/generated/core-v1.ts";
import { run } from "../../../process/run.ts";

const SHARED_DIRECTORY_BITS = 0o2770;

/** Gives a volume to the pod's `fsGroup`. It has no time limit, since a volume may hold millions of files. */
export async function applyFsGroup({ spec }: Pod, path: string, signal: AbortSignal): Promise<void> {
  const { fsGroup, fsGroupChangePolicy } = spec.securityContext ?? {};
  if (fsGroup === undefined) return;
  if (fsGroupChangePolicy === "OnRootMismatch") {
    const [group, mode = ""] = (await run("stat", ["-c", "%g %a", "--", path], { signal })).stdout.split(" ");
    const isShared = (Number.parseInt(mode, 8) & SHARED_DIRECTORY_BITS) === SHARED_DIRECTORY_BITS;
    if (Number(group) === fsGroup && isShared) return;
  }
  // The root loses its setgid bit first and gets it last, so that a walk that was cut short is a mismatch.
  await run("chmod", ["g-s", "--", path], { signal });
  await run("chgrp", ["-hR", "--", String(fsGroup), path], { signal });
  await run("chmod", ["-R", "ug+rw", "--", path], { signal });
  await run("find", [path, "-depth", "-type", "d", "-exec", "chmod", "ug+x,g+s", "--", "{}", "+"], { signal });
}
