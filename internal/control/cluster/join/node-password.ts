import { hash } from "node:crypto";
import { NODES, SECRETS } from "../../../api/generated/core-v1.ts";
import type { Key } from "../../../api/object.ts";
import { hasReason, ignoring, StatusError } from "../../../api/status.ts";
import { timeMs } from "../../../api/time.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import { isSameSecret } from "../../../join/token.ts";

const SUFFIX = ".node-password.proa";
const MAX_NAME_LENGTH = 253;
// How long a name is kept for a machine that has joined and has yet to register.
const RESERVATION_MS = 300_000;

export interface NameClaim {
  nodeName: string;
  /** Random, and made by the node. */
  password: string;
  /** Whether the caller has shown that node's certificate. */
  isProven: boolean;
}

export function passwordKey(nodeName: string): Key {
  const fits = nodeName.length + SUFFIX.length <= MAX_NAME_LENGTH;
  return { namespace: "kube-system", name: (fits ? nodeName : hash("sha256", nodeName)) + SUFFIX };
}

/** Ties the name to the password, unless it is another machine's: that is a 409. */
export async function claimName(
  { client, clock }: InformerDeps,
  { nodeName, password, isProven }: NameClaim,
): Promise<void> {
  const key = passwordKey(nodeName);
  const data = { hash: hashOf({ nodeName, password }) };
  const [stored, node] = await Promise.all([
    ignoring("NotFound", client.get(SECRETS, key)),
    ignoring("NotFound", client.get(NODES, { name: nodeName })),
  ]);
  if (stored !== undefined && isSameSecret(stored.data?.hash ?? "", data.hash)) return;
  // A Node with no password is a server's own, or has credentials that were made by hand.
  const isTaken =
    stored === undefined
      ? Boolean(node?.status.nodeInfo.kubeletVersion) && !isProven
      : node !== undefined || clock.nowMs() - timeMs(stored.metadata.creationTimestamp) < RESERVATION_MS;
  if (isTaken) throw nameTakenError(nodeName);
  if (stored !== undefined) {
    await ignoring(
      ["NotFound", "Conflict"],
      client.delete(SECRETS, key, { preconditions: { uid: stored.metadata.uid } }),
    );
  }
  await client.create(SECRETS, { metadata: key, type: "proa.io/node-password", data }).catch((error: unknown) => {
    throw hasReason(error, "AlreadyExists") ? nameTakenError(nodeName) : error;
  });
}

export async function holdsName({ client }: InformerDeps, claim: Omit<NameClaim, "isProven">): Promise<boolean> {
  const stored = await ignoring("NotFound", client.get(SECRETS, passwordKey(claim.nodeName)));
  return isSameSecret(stored?.data?.hash ?? "", hashOf(claim));
}

function hashOf({ nodeName, password }: Omit<NameClaim, "isProven">): string {
  return hash("sha256", `${nodeName} ${password}`, "base64");
}

export function nameTakenError(nodeName: string): StatusError {
  return new StatusError(409, "Conflict", `another machine has joined as ${nodeName}`);
}
