import { open, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Container, Pod } from "../../../api/generated/core-v1.ts";
import { listNames, unlessMissing } from "../../host/directories.ts";
import { containerLogLink, podDirectory, podLogDirectory } from "../../host/paths.ts";
import { membersOf, type Run } from "./state.ts";

type RunName = Pick<Run, "name" | "attempt">;

const MAX_MESSAGE_BYTES = 4096;
const MAX_MESSAGE_BYTES_PER_POD = 12 * 1024;
const LOG_TAIL = { lines: 80, bytes: 2048, readBytes: 16 * 1024 };

export function terminationMessagePath(uid: string, { name, attempt }: RunName): string {
  return join(podDirectory(uid), "containers", name, String(attempt));
}

/** Within the pod's log directory. */
export function logFileName({ name, attempt }: RunName): string {
  return join(name, `${attempt}.log`);
}

export function logPath({ metadata }: Pod, run: RunName): string {
  return join(podLogDirectory(metadata), logFileName(run));
}

/** What a container left in its termination file, or else, if it failed and its policy says so, the end of its log. */
export async function readTerminationMessage(
  pod: Pod,
  container: Container,
  run: RunName,
  failed: boolean,
): Promise<string> {
  const limitBytes = Math.min(MAX_MESSAGE_BYTES, Math.floor(MAX_MESSAGE_BYTES_PER_POD / membersOf(pod).length));
  const written = await readTail(terminationMessagePath(pod.metadata.uid, run), limitBytes);
  if (written !== "" || !failed || container.terminationMessagePolicy !== "FallbackToLogsOnError") return written;
  const records = (await readTail(logPath(pod, run), LOG_TAIL.readBytes)).matchAll(
    /^\S+ std(?:out|err) ([FP])\S* ([^\n]*)/gm,
  );
  const lines = [...records].slice(-LOG_TAIL.lines).map(([, tag, text]) => (tag === "F" ? `${text}\n` : text));
  return Buffer.from(lines.join("")).subarray(-Math.min(limitBytes, LOG_TAIL.bytes)).toString();
}

export async function removeRunFiles(pod: Pod, run: Run): Promise<void> {
  const log = logPath(pod, run);
  const rotated = (await listNames(dirname(log))).filter((name) => name.startsWith(`${basename(log)}.`));
  const paths = [
    log,
    ...rotated.map((name) => join(dirname(log), name)),
    containerLogLink(pod.metadata, run.name, run.id),
    terminationMessagePath(pod.metadata.uid, run),
  ];
  await Promise.all(paths.map((path) => rm(path, { force: true })));
}

async function readTail(path: string, limitBytes: number): Promise<string> {
  await using file = await unlessMissing(open(path));
  if (file === undefined) return "";
  const position = Math.max(0, (await file.stat()).size - limitBytes);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(limitBytes), { position });
  return buffer.toString("utf8", 0, bytesRead);
}
