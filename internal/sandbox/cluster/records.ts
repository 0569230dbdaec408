import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { badValue } from "../../config/values.ts";
import { hasCode } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { livingOwnerOf } from "../leftovers.ts";
import { readIfPresent } from "../procfs.ts";
import { waitFor } from "../wait.ts";
import type { PortMapping } from "./spec.ts";

/** What other commands know of a sandbox. Anyone may read it, so it holds no secret. */
export interface SandboxRecord {
  name: string;
  /** It names the process that keeps the sandbox. */
  networkId: string;
  status: "starting" | "ready" | "failed";
  isOffline: boolean;
  server?: string;
  ports: PortMapping[];
  nodes: NodeRecord[];
}

export interface NodeRecord {
  name: string;
  address: string;
  /** A process in its namespaces. */
  pid: number;
}

export const RECORDS_FOLDER = "/run/proa-sandbox";
const NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

export function readSandboxName(text: string): string {
  if (NAME.test(text)) return text;
  throw badValue("a sandbox's name", text, "use up to 63 lower-case letters, digits and hyphens");
}

/** Its folder is the caller's, since kubectl puts a lock beside a file that it changes. */
export function kubeconfigPathOf(name: string): string {
  return join(RECORDS_FOLDER, name, "kubeconfig");
}

/** Those whose keeper has died too. */
export function readRecords(): SandboxRecord[] {
  const files = existsSync(RECORDS_FOLDER) ? readdirSync(RECORDS_FOLDER).filter((file) => file.endsWith(".json")) : [];
  return files.sort().flatMap((file) => JSON.parse(readIfPresent(join(RECORDS_FOLDER, file)) ?? "[]"));
}

export function isAlive({ networkId }: SandboxRecord): boolean {
  return livingOwnerOf(networkId) !== undefined;
}

export function findSandbox(name: string): SandboxRecord {
  const living = readRecords().filter(isAlive);
  const found = living.find((record) => record.name === name);
  if (found !== undefined) return found;
  const others = living.map((record) => record.name).join(", ");
  throw new OperatorError(`there is no sandbox named ${JSON.stringify(name)}`, {
    fix: others === "" ? 'make one with "sudo proa sandbox create"' : `choose one with --name: ${others}`,
  });
}

export function writeRecord(record: SandboxRecord): void {
  mkdirSync(RECORDS_FOLDER, { recursive: true });
  chmodSync(RECORDS_FOLDER, 0o755);
  const draft = join(RECORDS_FOLDER, `${record.name}.draft`);
  writeFileSync(draft, JSON.stringify(record));
  chmodSync(draft, 0o644);
  renameSync(draft, join(RECORDS_FOLDER, `${record.name}.json`));
}

export function removeRecord({ name }: SandboxRecord): void {
  for (const file of [name, `${name}.draft`, `${name}.json`]) {
    rmSync(join(RECORDS_FOLDER, file), { recursive: true, force: true });
  }
}

export function removeFolderIfEmpty(): void {
  try {
    rmdirSync(RECORDS_FOLDER);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTEMPTY")) throw error;
  }
}

/** Guards which records exist, and the rules that sandboxes share. An abstract socket goes with its holder. */
export function lockRecords(): Promise<Disposable> {
  return waitFor("another sandbox command to finish", async () => {
    const server = createServer((socket) => socket.destroy());
    try {
      await once(server.listen("\0proa-sandbox-records"), "listening");
    } catch (error) {
      if (hasCode(error, "EADDRINUSE")) return false;
      throw error;
    }
    return { [Symbol.dispose]: () => void server.close() };
  });
}
