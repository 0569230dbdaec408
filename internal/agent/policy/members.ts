import type { Pod } from "../../api/generated/core-v1.ts";
import type { Labels } from "../../api/labels.ts";
import { isPodFinished, isSidecar } from "../../api/pod.ts";

/** What policies know of a pod, or of a built-in part that stands in for one. */
export interface Member {
  namespace: string;
  labels: Labels | undefined;
  addresses: readonly string[];
  namedPorts: readonly { name?: string; protocol?: string; containerPort: number }[];
  /** Whether this node enforces the policies that select it. */
  isLocal: boolean;
}

interface Claim {
  pod: Pod;
  addresses: readonly string[];
  atMs: number;
}

// By then a pod's status has its addresses, unless the server is away.
export const CLAIM_MS = 60_000;

/** The pods' addresses: as their status has them, and before it does, as this node's kubelet has just told. */
export class Members {
  readonly #nodeName: string;
  readonly #claims = new Map<string, Claim>();

  constructor(nodeName: string) {
    this.#nodeName = nodeName;
  }

  get hasClaims(): boolean {
    return this.#claims.size > 0;
  }

  /** Returns whether it is news. */
  claim(pod: Pod, addresses: readonly string[], atMs: number): boolean {
    const { uid } = pod.metadata;
    if (this.#claims.get(uid)?.addresses.join() === addresses.join()) return false;
    for (const [other, claim] of this.#claims) {
      if (claim.addresses.some((address) => addresses.includes(address))) this.#claims.delete(other);
    }
    this.#claims.set(uid, { pod, addresses, atMs });
    return true;
  }

  /** Drops the claims that have had their time. `podOf` gives what the server last said of a pod. */
  prune(nowMs: number, podOf: (pod: Pod) => Pod | undefined = () => undefined): void {
    for (const [uid, { pod, addresses, atMs }] of this.#claims) {
      const known = podOf(pod);
      const isAhead =
        known?.metadata.uid === uid && !isPodFinished(known) && addressesOf(known).join() !== addresses.join();
      if (nowMs - atMs > CLAIM_MS && !isAhead) this.#claims.delete(uid);
    }
  }

  /** An address is one member's. Of two pods that show it, the one that was made later has it. */
  list(pods: readonly Pod[]): Member[] {
    const byUid = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
    const claimed = this.#claims
      .values()
      .map(({ pod, addresses }) => ({ pod: byUid.get(pod.metadata.uid) ?? pod, addresses }));
    const shown = pods
      .filter((pod) => !pod.spec.hostNetwork && !isPodFinished(pod) && !this.#claims.has(pod.metadata.uid))
      .sort((a, b) => (a.metadata.creationTimestamp < b.metadata.creationTimestamp ? 1 : -1))
      .map((pod) => ({ pod, addresses: addressesOf(pod) }));
    const taken = new Set<string>();
    return [...claimed, ...shown].map(({ pod: { metadata, spec }, addresses }) => ({
      namespace: metadata.namespace,
      labels: metadata.labels,
      addresses: addresses.filter((address) => !taken.has(address) && taken.add(address)),
      namedPorts: [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)].flatMap(
        ({ ports = [] }) => ports,
      ),
      isLocal: spec.nodeName === this.#nodeName,
    }));
  }
}

export function addressesOf({ status }: Pod): string[] {
  return (status.podIPs ?? []).map(({ ip }) => ip);
}
