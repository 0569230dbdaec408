import { rootCertificates } from "node:tls";
import { expect } from "vitest";
import type { Api } from "./api.ts";

/** Controllers within the API server write the status of these kinds soon after a create. */

/** Upstream establishes no definition whose CA it cannot read. */
export const READABLE_CA = btoa(rootCertificates[0]);

const SINCE = "2001-02-03T04:05:06Z";

/** What those controllers make of a definition's status, and then leave alone. */
export function establishedStatus({ names, versions }) {
  const condition = (type, reason, message) => ({ type, status: "True", lastTransitionTime: SINCE, reason, message });
  return {
    conditions: [
      condition("NamesAccepted", "NoConflicts", "no conflicts found"),
      condition("Established", "InitialNamesAccepted", "the initial names have been accepted"),
    ],
    acceptedNames: { singular: names.kind.toLowerCase(), listKind: `${names.kind}List`, ...names },
    storedVersions: [versions.find(({ storage }) => storage).name],
  };
}

/** The same for an APIService whose Service does not exist. */
export function unavailableStatus({ service }) {
  const message = `service/${service.name} in "${service.namespace}" is not present`;
  return {
    conditions: [{ type: "Available", status: "False", lastTransitionTime: SINCE, reason: "ServiceNotFound", message }],
  };
}

/** Waits for that status. */
export async function settleStatus(api: Api, path: string): Promise<void> {
  const object = (await api.get(path)).json;
  const isDefinition = object.kind === "CustomResourceDefinition";
  if (!isDefinition && object.spec.service === undefined) return;
  const status = (isDefinition ? establishedStatus : unavailableStatus)(object.spec);
  const reasons = async () => (await api.get(path)).json.status.conditions?.map(({ reason }) => reason);
  await expect.poll(reasons, { timeout: 30_000, interval: 20 }).toEqual(status.conditions.map(({ reason }) => reason));
}
