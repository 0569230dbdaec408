import type { X509Certificate } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { NODE_KEYS } from "../../join/protocol.ts";
import { parseCertificates } from "../../pki/credential.ts";
import { DATE_CHECK_MS } from "../../pki/leaf.ts";
import { identityPath, readIdentity, renewalRequestPath } from "./identity.ts";

/** The agent's half of `proa certificate`. */

/** By name. Empty where no agent has joined. */
export async function readAgentCertificates(dataDirectory: string): Promise<Map<string, X509Certificate | undefined>> {
  const identity = await readIdentity(identityPath(dataDirectory));
  if (identity === undefined) return new Map();
  return new Map(NODE_KEYS.map((name) => [`agent/${name}`, parseCertificates(identity.certificates[name])[0]]));
}

/** Only the server can sign them, so the agent is asked to get new ones. Returns what to print. */
export async function rotateAgentCertificates(dataDirectory: string): Promise<string[]> {
  await writeFile(renewalRequestPath(identityPath(dataDirectory)), "", { mode: 0o600 });
  return [`the agent gets new certificates within ${DATE_CHECK_MS / 1000} seconds, or at its next start`];
}
