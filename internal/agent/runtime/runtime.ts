import { existsSync } from "node:fs";
import { type Clock, sleep } from "../../clock/clock.ts";
import type { KubeletSettings } from "../../config/kubelet-arguments.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { isGrpcError } from "../../grpc/error.ts";
import type { VersionResponse } from "../../grpc/generated/cri.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { listArchives } from "./archives.ts";
import { configurePodNetwork, type PodBridge } from "./cni.ts";
import { removeTornCniResults } from "./cni-results.ts";
import { type ContainerdOptions, openContainerd } from "./containerd.ts";
import { type Cri, connectCri } from "./cri.ts";
import { type RuntimeNotice, watchRuntime } from "./notices.ts";
import { CONTAINERD_SOCKET, containerdSettingsDirectory, DEFAULT_REGISTRIES_FILE, imagesDirectory } from "./paths.ts";
import { checkRuntimeHost } from "./preflight.ts";

export interface RuntimeOptions extends Omit<ContainerdOptions, "programs"> {
  /** A CRI runtime that is already running. By default, a containerd of our own is started. */
  containerRuntimeEndpoint?: string;
  kubelet?: Pick<KubeletSettings, "serializesPulls" | "maxParallelPulls">;
}

/** Disposal stops our containerd. Containers belong to its shims, and run on. */
export interface Runtime extends AsyncDisposable {
  /**
   * With our own containerd, `runPodSandbox` and `imageStatus` first wait for the images that are being imported.
   * `listImages` shows these as pinned, and `removeImage` refuses them.
   */
  readonly cri: Cri;
  readonly version: VersionResponse;
  /** Bounds how many pods pull at once. */
  readonly pulls: Turns;
  /** Calls back for each change that the runtime makes by itself. Returns a function that ends the calls. */
  subscribe(listener: (notice: RuntimeNotice) => void): () => void;
  /** Resolves once sandboxes join this bridge, or with none, are left to another CNI. It is cheap to repeat. */
  configurePodNetwork(bridge: PodBridge | undefined, signal: AbortSignal): Promise<boolean>;
}

const EXTERNAL_WAIT_MS = 30_000;

/** Resolves as soon as the runtime answers. Images are imported in the background. */
export async function openRuntime(options: RuntimeOptions, signal: AbortSignal): Promise<Runtime> {
  const { dataDirectory, containerRuntimeEndpoint, kubelet, clock, log } = options;
  const programs = checkRuntimeHost(options);
  const endpoint = containerRuntimeEndpoint ?? CONTAINERD_SOCKET;
  await using stack = new AsyncDisposableStack();

  // The runtime's schemas load while containerd starts.
  const containerd = programs && stack.use(await openContainerd({ ...options, programs }, signal));
  await removeTornCniResults();
  const connection = stack.use(await connectCri(endpoint));
  const [{ openImages }, { ShimReaper }] = await Promise.all([import("./images.ts"), import("./shim-reaper.ts")]);
  const version = await (containerd?.untilServing(connection, signal) ??
    untilAnswering(connection, endpoint, clock, signal));
  log.info("the container runtime is up", { name: version.runtimeName, version: version.runtimeVersion });

  const { subscribe } = stack.use(
    watchRuntime({ cri: connection, endpoint, runtimeName: version.runtimeName, clock, log }),
  );

  let cri: Cri = connection;
  if (programs === undefined || containerd === undefined) {
    await warnOfUnusedFiles(options);
  } else {
    const reaper = stack.use(new ShimReaper({ cri, clock, log }));
    subscribe(({ kind }) => kind === "resync" && reaper.lookSoon());
    const { registries, handlers, snapshotter } = containerd;
    const images = stack.use(
      openImages({ cri: reaper.cri, ctr: programs.ctr, registries, snapshotter, dataDirectory, clock, log }),
    );
    cri = namingHandlers(images.cri, handlers);
  }

  const opened = stack.move();
  return {
    cri,
    version,
    pulls: new Turns(kubelet?.serializesPulls ? 1 : (kubelet?.maxParallelPulls ?? Number.POSITIVE_INFINITY)),
    subscribe,
    configurePodNetwork: (bridge, signal) => configurePodNetwork(bridge, { cri, clock, log }, signal),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

async function warnOfUnusedFiles({ dataDirectory, log }: RuntimeOptions): Promise<void> {
  const paths = [DEFAULT_REGISTRIES_FILE, containerdSettingsDirectory(dataDirectory)].filter(existsSync);
  if ((await listArchives(imagesDirectory(dataDirectory))).length > 0) paths.push(imagesDirectory(dataDirectory));
  for (const path of paths) {
    log.warn("this is not read with --container-runtime-endpoint: use that runtime's own settings and tools", { path });
  }
}

// Before 2.0 containerd does not list its handlers, from which the server makes RuntimeClasses.
function namingHandlers(cri: Cri, handlers: readonly string[]): Cri {
  if (handlers.length === 1) return cri;
  const features = { recursiveReadOnlyMounts: false, userNamespaces: false };
  const runtimeHandlers = ["", ...handlers].map((name) => ({ name, features }));
  return {
    ...cri,
    async status(request, call) {
      const answer = await cri.status(request, call);
      return answer.runtimeHandlers.length > 0 ? answer : { ...answer, runtimeHandlers };
    },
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
