import { once } from "node:events";
import { createServer } from "node:net";
import { hasCode } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { readKernelFile } from "../../files/kernel-files.ts";

// An abstract socket, which the kernel frees when its process ends in any way.
const ADDRESS = "\0proa-agent";

export function isHostClaimed(): boolean {
  return readKernelFile("/proc/net/unix").includes(` @${ADDRESS.slice(1)}`);
}

/** Two agents would share one containerd and one set of paths, and each remove the other's pods. */
export async function claimHost(): Promise<AsyncDisposable> {
  const server = createServer((socket) => socket.destroy()).listen(ADDRESS);
  try {
    await once(server, "listening");
    return server;
  } catch (cause) {
    if (!hasCode(cause, "EADDRINUSE")) throw cause;
    throw new OperatorError("another proa already runs this host's pods", {
      fix: "stop it first, or give a second server --disable-agent",
      cause,
    });
  }
}
