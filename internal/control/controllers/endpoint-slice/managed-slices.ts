import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { ENDPOINT_SLICES, type EndpointSlice } from "../../../api/generated/discovery-v1.ts";
import { type KubeObject, keyText, parseKey } from "../../../api/object.ts";
import type { Client } from "../../../client/client.ts";
import type { Informer } from "../../../client/informer.ts";
import type { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { OwnWrites } from "../ownership/own-writes.ts";
import { MANAGED_BY_LABEL, type SlicePlan } from "./plan.ts";

/** The slices of one manager, by their Service's key. A change of a slice queues that key. */
export class ManagedSlices {
  readonly informer: Informer<EndpointSlice>;
  readonly #client: Client;
  readonly #selector: string;
  readonly #slicesOf: (key: string) => EndpointSlice[];
  readonly #writes: OwnWrites;
  readonly #signal: AbortSignal;

  constructor(context: ControllerContext, manager: string, queue: WorkQueue, signal: AbortSignal) {
    this.#client = context.client;
    this.#selector = `${MANAGED_BY_LABEL}=${manager}`;
    this.#writes = new OwnWrites(context.clock, queue);
    this.#signal = signal;
    this.informer = context.informers.of(ENDPOINT_SLICES, { labelSelector: this.#selector });
    this.#slicesOf = this.informer.index((slice) => [serviceKeyOf(slice)]);
    this.informer.subscribe(({ old, object }) => {
      for (const slice of [old ?? object, object]) queue.add(serviceKeyOf(slice));
    });
  }

  /** Undefined while the cache lacks an earlier write. The key is then woken again. */
  read(key: string): Promise<EndpointSlice[] | undefined> {
    const { namespace, name } = parseKey(key);
    const options = {
      namespace,
      labelSelector: `${this.#selector},${SERVICE_NAME_LABEL}=${name}`,
      signal: this.#signal,
    };
    return this.#writes.read(key, {
      cached: () => this.#slicesOf(key),
      live: async () => (await this.#client.list(ENDPOINT_SLICES, options)).items,
    });
  }

  /** In this order, an endpoint that moves between slices is never in none. */
  async apply(key: string, plan: SlicePlan): Promise<void> {
    const options = { signal: this.#signal };
    for (const verb of ["create", "update"] as const) {
      for (const slice of plan[verb]) {
        await this.#writes.write(key, this.informer, this.#client[verb](ENDPOINT_SLICES, slice, options));
      }
    }
    for (const slice of plan.delete) {
      const call = this.#client.delete(ENDPOINT_SLICES, slice.metadata, options);
      await this.#writes.delete(key, this.informer, slice, call);
    }
  }

  forget(key: string): void {
    this.#writes.forget(key);
  }
}

function serviceKeyOf({ metadata }: KubeObject): string {
  return keyText({ namespace: metadata.namespace, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? "" });
}
