import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import type { Key, Resource } from "../../../api/object.ts";
import type { Client } from "../../../client/client.ts";
import type { Attempt, Overrides, Place } from "./kinds.ts";

/** A release's newest revision, by the labels of helm's record. */
export interface Release {
  revision: number;
  /** Such as `deployed`, `failed` or `pending-upgrade`. */
  status: string;
  record: { resource: Resource; key: Key };
}

export async function readRelease(
  client: Client,
  name: string,
  place: Place,
  signal: AbortSignal,
): Promise<Release | undefined> {
  const resource: Resource = place.driver === "configmap" ? CONFIG_MAPS : SECRETS;
  const selection = {
    namespace: place.namespace,
    labelSelector: `owner=helm,name=${name}`,
    metadataOnly: true,
    signal,
  };
  const revisions = (await client.list(resource, selection)).items.map(({ metadata }) => ({
    revision: Number(metadata.labels?.version),
    status: metadata.labels?.status ?? "",
    record: { resource, key: metadata },
  }));
  return revisions.toSorted((a, b) => a.revision - b.revision).at(-1);
}

/**
 * What must come before `helm upgrade --install`:
 * - `forget` drops the record of a run of ours that was killed, which helm takes for one that is still going. The
 *   objects that it made carry the release's name, so the next run adopts them.
 * - `wait` is for a run of someone else's.
 */
export type Preparation = "none" | "forget" | "uninstall" | "wait" | "abort";

export function planPreparation(
  release: Pick<Release, "status"> | undefined,
  last: Pick<Attempt, "checksum" | "outcome"> | undefined,
  wanted: { checksum: string; failurePolicy: Overrides["failurePolicy"] },
): Preparation {
  if (release === undefined) return "none";
  if (release.status.startsWith("pending-")) return last?.outcome === "Running" ? "forget" : "wait";
  if (release.status.startsWith("uninstall")) return "uninstall";
  // New settings may be the cure, and deserve a try that deletes nothing.
  if (release.status !== "failed" || last?.checksum !== wanted.checksum) return "none";
  return wanted.failurePolicy === "abort" ? "abort" : wanted.failurePolicy === "retry" ? "none" : "uninstall";
}
