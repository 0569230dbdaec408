import { findCondition, withCondition } from "../../../api/conditions.ts";
import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { API_SERVICES, type APIService, type APIServiceCondition } from "../../../api/generated/apiregistration-v1.ts";
import { SERVICES } from "../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../api/generated/discovery-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { backoffMs } from "../../../clock/clock.ts";
import { LOCALLY_AVAILABLE } from "../../resources/apiregistration/local.ts";
import type { Cluster } from "../cluster.ts";
import type { Pipeline } from "../registry/dispatch.ts";
import { apiServicesOf, isRemote, type RemoteApi } from "./api-services.ts";

// No event tells when a server stops answering, or comes to serve something else.
const PROBE_INTERVAL_MS = 30_000;
const RETRY = { initialMs: 100, maxMs: PROBE_INTERVAL_MS };
// A server that hangs holds its worker for seconds.
const WORKERS = 64;

/** Keeps each APIService's `Available` condition, and what is known of the server behind it, until aborted. */
export async function keepAvailability({ cluster, registry }: Pipeline, signal: AbortSignal): Promise<void> {
  if (registry.find(API_SERVICES) === undefined) return;
  using prober = new Prober(cluster, signal);
  await prober.run();
}

class Prober implements Disposable {
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  readonly #queue: WorkQueue;
  readonly #subscriptions = new DisposableStack();
  /** For each remote API: the reason last found, and how many probes in a row have failed. */
  readonly #last = new Map<string, { reason: string; failures: number }>();
  #followsServices = false;

  constructor(cluster: Cluster, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#signal = signal;
    this.#queue = new WorkQueue({ ...cluster, workers: WORKERS, backoff: RETRY });
  }

  run(): Promise<void> {
    const stop = this.#cluster.cached(API_SERVICES).subscribe(({ old, current, object: { metadata } }) => {
      if (current === undefined || !isRemote(current)) this.#last.delete(metadata.name);
      if (current === undefined) return this.#queue.cancelDelay(metadata.name);
      const expected = isRemote(current) ? this.#last.get(metadata.name) : LOCALLY_AVAILABLE;
      const isSettled =
        expected !== undefined && expected.reason === findCondition(current.status.conditions, "Available")?.reason;
      // A message can name the endpoint that was tried, so this controller's own writes must not wake it.
      if (!isSettled || (isRemote(current) && !semanticEqual(old?.spec, current.spec))) this.#queue.add(metadata.name);
    });
    this.#subscriptions.defer(stop);
    return this.#queue.run((name) => this.#reconcile(name), this.#signal);
  }

  [Symbol.dispose](): void {
    this.#subscriptions.dispose();
  }

  async #reconcile(name: string): Promise<Result | undefined> {
    const apiService = this.#cluster.cached(API_SERVICES).get({ name });
    if (apiService === undefined) return;
    if (isRemote(apiService)) return this.#probe(apiService);
    await this.#report(apiService, LOCALLY_AVAILABLE);
  }

  async #probe(remote: RemoteApi): Promise<Result | undefined> {
    this.#followServices();
    const caller = { cluster: this.#cluster, signal: this.#signal };
    const { probe, refreshOpenApi } = await import("./probe.ts");
    const { resources, ...verdict } = await probe(remote, caller);
    const { name } = remote.metadata;
    const apiServices = apiServicesOf(this.#cluster);
    const latest = apiServices.remote(remote.spec);
    if (latest === undefined || !semanticEqual(latest.spec, remote.spec)) return;
    const failures = resources === undefined ? (this.#last.get(name)?.failures ?? 0) + 1 : 0;
    this.#last.set(name, { reason: verdict.reason, failures });
    // Whoever sees it available finds its resources in discovery.
    const offer = { resources, openApi: apiServices.offers.get(name)?.openApi ?? {} };
    apiServices.offers.set(name, offer);
    await this.#report(latest, { type: "Available", ...verdict });
    if (verdict.status === "True") offer.openApi = await refreshOpenApi(remote, offer.openApi, caller);
    else if (verdict.reason !== "FailedDiscoveryCheck") return;
    return { requeueAfterMs: failures === 0 ? PROBE_INTERVAL_MS : backoffMs(RETRY, failures) };
  }

  async #report(apiService: APIService, available: APIServiceCondition): Promise<void> {
    const { client, clock } = this.#cluster;
    const status = { conditions: withCondition(apiService.status.conditions, available, formatTime(clock.nowMs())) };
    if (semanticEqual(status, apiService.status)) return;
    const options = { subresource: "status", signal: this.#signal };
    await ignoring("NotFound", client.update(API_SERVICES, { ...apiService, status }, options));
  }

  /** Only once there is a remote API, since following them decodes every Service and EndpointSlice that changes. */
  #followServices(): void {
    if (this.#followsServices) return;
    this.#followsServices = true;
    const cluster = this.#cluster;
    const wake = (namespace: string | undefined, name: string | undefined): void => {
      for (const { metadata, spec } of apiServicesOf(cluster).remotes) {
        if (spec.service.namespace !== namespace || spec.service.name !== name) continue;
        this.#last.delete(metadata.name);
        this.#queue.add(metadata.name);
      }
    };
    this.#subscriptions.defer(
      cluster.cached(SERVICES).subscribe(({ object: { metadata } }) => wake(metadata.namespace, metadata.name)),
    );
    this.#subscriptions.defer(
      cluster
        .cached(ENDPOINT_SLICES)
        .subscribe(({ object: { metadata } }) => wake(metadata.namespace, metadata.labels?.[SERVICE_NAME_LABEL])),
    );
  }
}
