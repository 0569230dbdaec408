import { expect } from "vitest";
import { ENDPOINTS } from "../../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../internal/api/generated/discovery-v1.ts";

export const SERVICE_NAME = "kubernetes.io/service-name";
export const MANAGED_BY = "endpointslice.kubernetes.io/managed-by";

export function slicesOf(t, service) {
  return t.list(ENDPOINT_SLICES, `${SERVICE_NAME}=${service}`);
}

/** How the functions below show a pod behind a port. */
export function lineOf({ metadata, status }, port) {
  return `${metadata.name} ${status.podIP} ${port}`;
}

export function linesOfEndpoints({ subsets }) {
  return (subsets ?? [])
    .flatMap(({ addresses = [], ports }) => addresses.flatMap((it) => linesOf(it, it.ip, ports)))
    .sort();
}

export function linesOfSlices(slices) {
  const ready = (endpoints) => (endpoints ?? []).filter(({ conditions }) => conditions.ready);
  return slices
    .flatMap(({ endpoints, ports }) => ready(endpoints).flatMap((it) => linesOf(it, it.addresses[0], ports)))
    .sort();
}

/** Waits until a Service has both Endpoints and slices, and each lists just these. Returns the slices. */
export function untilListed(t, service, lines) {
  return t.eventually(async () => {
    const [endpoints, slices] = [await t.get(ENDPOINTS, service), await slicesOf(t, service)];
    expect(endpoints && linesOfEndpoints(endpoints)).toEqual(lines.toSorted());
    expect(slices).not.toEqual([]);
    expect(linesOfSlices(slices)).toEqual(lines.toSorted());
    return slices;
  });
}

function linesOf({ targetRef }, address, ports) {
  return ports.map(({ port }) => `${targetRef?.name ?? "-"} ${address} ${port}`);
}
