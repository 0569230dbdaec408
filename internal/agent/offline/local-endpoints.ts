import { isIPv4 } from "node:net";
import type { Pod } from "../../api/generated/core-v1.ts";
import type { Endpoint, EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { isPodReady } from "../../api/pod.ts";

/**
 * Stands in for the EndpointSlice controller while the server is away. After a reboot this node's pods have other
 * addresses, and a recorded one may now be another pod's.
 */
export class LocalEndpoints {
  readonly #pods = new Map<string, Pod>();
  readonly #listeners = new Set<() => void>();
  #version = 0;

  /** A pod with the status that the kubelet could not send. */
  note(pod: Pod): void {
    this.#pods.set(pod.metadata.uid, pod);
    this.#version++;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  correct(slice: EndpointSlice): EndpointSlice {
    const addressesOf = ({ status }: Pod): string[] =>
      (status.podIPs ?? []).map(({ ip }) => ip).filter((ip) => isIPv4(ip) === (slice.addressType === "IPv4"));
    const ready = [...this.#pods.values()].filter((pod) => !pod.spec.hostNetwork && isPodReady(pod));
    const taken = new Set(ready.flatMap(addressesOf));
    const endpoints = (slice.endpoints ?? []).flatMap((endpoint): Endpoint[] => {
      const pod = this.#pods.get(endpoint.targetRef?.uid ?? "");
      if (pod === undefined) return endpoint.addresses?.some((address) => taken.has(address)) ? [] : [endpoint];
      const conditions = { ...endpoint.conditions, ready: !endpoint.conditions?.terminating, serving: true };
      return isPodReady(pod) ? [{ ...endpoint, addresses: addressesOf(pod), conditions }] : [];
    });
    // An informer takes the same version for no change.
    const resourceVersion = `${slice.metadata.resourceVersion}-${this.#version}`;
    return { ...slice, metadata: { ...slice.metadata, resourceVersion }, endpoints };
  }
}
