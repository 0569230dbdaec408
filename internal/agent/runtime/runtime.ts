import { type Clock, sleep } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { isGrpcError } from "../../grpc/error.ts";
import type { VersionResponse } from "../../grpc/generated/cri.ts";
import type { Logger } from "../../log/logger.ts";
import { configurePodNetwork } from "./cni.ts";
import { openContainerd } from "./containerd.ts";
import type { CgroupDriver } from "./containerd-config.ts";
import { type Cri, connectCri } from "./cri.ts";
import { type RuntimeNotice, watchRuntime } from "./notices.ts";
import { CONTAINERD_SOCKET, imagesDirectory } from "./paths.ts";
import { checkRuntimeHost } from "./preflight.ts";

export interface RuntimeOptions {
  dataDirectory: string;
  /** A CRI runtime that is already running. By default, a containerd of our own is started. */
  containerRuntimeEndpoint?: string;
  /** Of our own containerd. By default, cgroupfs. */
  cgroupDriver?: CgroupDriver;
  clock: Clock;
  log: Logger;
}

/** Disposal stops our containerd. Containers belong to its shims, and run on. */
export interface Runtime extends AsyncDisposable {
  /**
   * With our own containerd, `runPodSandbox` and `imageStatus` first wait for
   * the images that are being imported. `listImages` shows these as pinned.
   */
  readonly cri: Cri;
  readonly version: VersionResponse;
  /** Calls back for each change that the runtime makes by itself. Returns a function that ends the calls. */
  subscribe(listener: (notice: RuntimeNotice) => void): () => void;
  /** Resolves once sandboxes can get addresses from these ranges. It is cheap to repeat. */
  configurePodNetwork(podCidrs: readonly string[], signal: AbortSignal): Promise<void>;
}

const EXTERNAL_WAIT_MS = 30_000;

/** Resolves as soon as the runtime answers. Images are imported in the background. */
export async function openRuntime(options: RuntimeOptions, signal: AbortSignal): Promise<Runtime> {
  const { dataDirectory, containerRuntimeEndpoint, clock, log } = options;
  const programs = checkRuntimeHost(options);
  const endpoint = containerRuntimeEndpoint ?? CONTAINERD_SOCKET;
  await using stack = new AsyncDisposableStack();

  // gRPC is slow to load, so it loads while containerd starts.
  const containerd = programs && stack.use(await openContainerd({ ...options, programs }, signal));
  const connection = stack.use(await connectCri(endpoint));
  const { importArchives, warnOfUnusedArchives } = await import("./images.ts");
  const version = await (containerd?.untilServing(connection, signal) ??
    untilAnswering(connection, endpoint, clock, signal));
  log.info("the container runtime is up", { name: version.runtimeName, version: version.runtimeVersion });

  let cri: Cri = connection;
  if (programs === undefined) await warnOfUnusedArchives(imagesDirectory(dataDirectory), log);
  else cri = stack.use(importArchives({ cri, ctr: programs.ctr, dataDirectory, clock, log })).cri;
  const { subscribe } = stack.use(watchRuntime({ cri, endpoint, runtimeName: version.runtimeName, clock, log }));

  const opened = stack.move();
  return {
    cri,
    version,
    subscribe,
    configurePodNetwork: (podCidrs, signal) => configurePodNetwork(podCidrs, { cri, clock, log }, signal),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

// At boot, another service's runtime may be a little behind us.
async function untilAnswering(cri: Cri, endpoint: string, clock: Clock, signal: AbortSignal): Promise<VersionResponse> {
  const giveUpMs = clock.monotonicMs() + EXTERNAL_WAIT_MS;
  for (;;) {
    try {
      return await cri.version({}, { signal, timeoutMs: EXTERNAL_WAIT_MS });
    } catch (cause) {
      signal.throwIfAborted();
      if (isGrpcError(cause, "Unimplemented") || clock.monotonicMs() > giveUpMs) {
        throw new OperatorError(`no container runtime answers CRI v1 at ${endpoint}: ${messageOf(cause)}`, {
          fix: "start the runtime with its CRI plugin on, or leave out --container-runtime-endpoint to let proa run containerd",
          cause,
        });
      }
    }
    await sleep(clock, 100, signal);
  }
}
