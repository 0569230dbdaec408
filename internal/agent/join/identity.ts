import { randomBytes } from "node:crypto";
import { dirname, resolve } from "node:path";
import { explainWriteError } from "../../errors/explain.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { JoinAnswer, NodeKeys } from "../../join/protocol.ts";

/** All that a node has from joining. It is one file, so that a power cut leaves the old or the new. */
export interface Identity extends JoinAnswer {
  nodeName: string;
  serverCa: string;
  keys: NodeKeys;
}

/** Outside the data directory, so that a node whose data is wiped is still the same machine. */
export const PASSWORD_PATH = "/etc/proa/node/password";

export function identityPath(dataDirectory: string): string {
  return resolve(dataDirectory, "agent/identity.json");
}

/** A file by which `proa certificate rotate` asks the agent for new certificates. */
export function renewalRequestPath(pathOfIdentity: string): string {
  return resolve(dirname(pathOfIdentity), "renew-certificates");
}

/** Undefined if there is none that can be used: the node then joins anew. */
export async function readIdentity(path: string): Promise<Identity | undefined> {
  const text = await readTextIfPresent(path);
  try {
    const identity: Identity = JSON.parse(text ?? "");
    return identity.serverCa && identity.keys.kubelet && identity.certificates.kubelet ? identity : undefined;
  } catch {
    return undefined;
  }
}

export function saveIdentity(path: string, identity: Identity): Promise<void> {
  return savePrivately(path, `${JSON.stringify(identity, null, 2)}\n`);
}

export async function ensurePassword(path: string): Promise<string> {
  const stored = (await readTextIfPresent(path))?.trim();
  if (stored) return stored;
  const password = randomBytes(16).toString("hex");
  await makeDirectoryDurably(dirname(dirname(path)), { mode: 0o755 }).catch(() => {});
  await savePrivately(path, `${password}\n`);
  return password;
}

async function savePrivately(path: string, text: string): Promise<void> {
  try {
    await makeDirectoryDurably(dirname(path), { mode: 0o700 });
    await writeFileDurably(path, text, { mode: 0o600 });
  } catch (cause) {
    throw explainWriteError(cause, path, "--data-dir");
  }
}

export function nameTakenError(nodeName: string, cause: unknown): OperatorError {
  return new OperatorError(`the node name ${nodeName} is taken: another machine has joined with it`, {
    fix: `choose another with --node-name; or, if that machine is gone or this one has lost ${PASSWORD_PATH}, run "kubectl delete node ${nodeName}"`,
    cause,
  });
}
