import { type FileHandle, open } from "node:fs/promises";
import type { Pod } from "../../api/generated/core-v1.ts";
import { allContainers } from "../../api/pod.ts";
import { badRequestError, StatusError } from "../../api/status.ts";
import { timeMs } from "../../api/time.ts";
import { sleep } from "../../clock/clock.ts";
import { hasCode } from "../../errors/inspect.ts";
import { isGrpcError } from "../../grpc/error.ts";
import { type LogOptions, readLogOptions } from "../../streams/log-options.ts";
import { type Exchange, sendChunks, type Target } from "./exchange.ts";
import { type LogWriter, readLogFile } from "./log-file.ts";
import { formatLog } from "./log-format.ts";

const WAITING_REASONS = new Map([
  ["ErrImagePull", "image can't be pulled"],
  ["ImagePullBackOff", "trying and failing to pull image"],
]);

export async function serveLogs(exchange: Exchange, { namespace, name, container }: Target): Promise<void> {
  const { query, signal } = exchange;
  const { pods, runtime, clock } = exchange.node;
  const options = readLogOptions(query, name);
  const pod = pods.get({ namespace, name });
  if (pod === undefined) throw new StatusError(404, "NotFound", `pod "${name}" does not exist\n`);
  const containerID = pickLogContainer(pod, container, options.previous === true);
  const containerId = containerID.replace(/^.*:\/\//, "");

  const explain = (error: unknown): never => {
    const isGone = isGrpcError(error, "NotFound") || hasCode(error, "ENOENT");
    throw isGone ? badRequestError(`unable to retrieve container logs for ${containerID}`) : error;
  };
  const { status } = await runtime.cri.containerStatus({ containerId }, { signal }).catch(explain);
  const path = status?.logPath ?? "";
  await using file = await openLog(exchange, path, status?.state === "CONTAINER_RUNNING").catch(explain);

  const follow = options.follow ? writerOf(exchange, containerId) : undefined;
  const records = readLogFile(file, { path, tailLines: options.tailLines, follow, clock, signal });
  const sinceMs = sinceMsOf(options, clock.nowMs());
  await sendChunks(exchange, "text/plain", formatLog(records, { ...options, sinceMs }));
}

// In the middle of a rotation, a running container's log has no file.
async function openLog({ node, signal }: Exchange, path: string, isRunning: boolean): Promise<FileHandle> {
  for (let triesLeft = isRunning ? 20 : 0; ; triesLeft--) {
    try {
      return await open(path);
    } catch (error) {
      if (triesLeft === 0 || !hasCode(error, "ENOENT")) throw error;
    }
    await sleep(node.clock, 100, signal);
  }
}

/** The `containerID` of the run whose log is meant. While a container waits to restart, that is its last run. */
export function pickLogContainer(pod: Pod, name: string, previous: boolean): string {
  const subject = `container "${name}" in pod "${pod.metadata.name}"`;
  if (!allContainers(pod.spec).some((container) => container.name === name)) {
    throw new StatusError(404, "NotFound", `container "${name}" not found in pod "${pod.metadata.name}"\n`);
  }
  const { containerStatuses = [], initContainerStatuses = [], ephemeralContainerStatuses = [] } = pod.status;
  const statuses = [...containerStatuses, ...initContainerStatuses, ...ephemeralContainerStatuses];
  const status = statuses.find((container) => container.name === name);
  if (status === undefined) throw badRequestError(`${subject} is not available`);

  const { running, terminated, waiting } = status.state;
  const last = status.lastState.terminated;
  const id = previous ? last?.containerID : running ? status.containerID : terminated?.containerID || last?.containerID;
  if (id) return id;
  if (previous) throw badRequestError(`previous terminated ${subject} not found`);
  if (terminated || last) throw badRequestError(`${subject} is terminated`);
  if (!waiting?.reason) throw badRequestError(`${subject} is waiting to start - no logs yet`);
  throw badRequestError(`${subject} is waiting to start: ${WAITING_REASONS.get(waiting.reason) ?? waiting.reason}`);
}

function sinceMsOf({ sinceSeconds, sinceTime }: LogOptions, nowMs: number): number | undefined {
  return sinceSeconds === undefined ? timeMs(sinceTime) : nowMs - sinceSeconds * 1000;
}

function writerOf({ node: { runtime }, signal }: Exchange, containerId: string): LogWriter {
  return {
    subscribe: (onChange) =>
      runtime.subscribe((notice) => {
        if (notice.kind === "resync" || notice.id === containerId) onChange();
      }),
    async isRunning() {
      try {
        return (await runtime.cri.containerStatus({ containerId }, { signal })).status?.state === "CONTAINER_RUNNING";
      } catch (error) {
        // A runtime that is away gives notice when it is back.
        return !isGrpcError(error, "NotFound");
      }
    },
  };
}
