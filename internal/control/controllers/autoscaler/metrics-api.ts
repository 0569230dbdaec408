import { parseDurationMs } from "../../../api/duration.ts";
import type { CrossVersionObjectReference, MetricIdentifier } from "../../../api/generated/autoscaling-v2.ts";
import type { ObjectReference } from "../../../api/generated/core-v1.ts";
import { POD_METRICS, type PodMetrics } from "../../../api/generated/metrics-v1beta1.ts";
import { own } from "../../../api/json.ts";
import { formatSelector } from "../../../api/labels.ts";
import { groupResourceOf, type KubeList, type Resource } from "../../../api/object.ts";
import { millisOf } from "../../../api/quantity.ts";
import { StatusError } from "../../../api/status.ts";
import { timeMs } from "../../../api/time.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { resourceReferredTo } from "../references.ts";

/** One pod's value in thousandths, averaged over a window that ended at `atMs`. */
export interface Sample {
  millis: number;
  atMs: number;
  windowMs: number;
}

/** By the pod's name. */
export type Samples = ReadonlyMap<string, Sample>;

interface MetricValue {
  describedObject?: ObjectReference;
  value: string;
}

/** Reads one namespace from the three metrics APIs. Errors are in upstream's words, since they show in conditions. */
export class MetricsApi {
  readonly #context: ControllerContext;
  readonly #namespace: string;
  readonly #signal: AbortSignal;

  constructor(context: ControllerContext, namespace: string, signal: AbortSignal) {
    this.#context = context;
    this.#namespace = namespace;
    this.#signal = signal;
  }

  /** Of one container in each pod, or of all. A pod that lacks a part of that has no sample. */
  resource(name: string, labelSelector: string, container: string | undefined): Promise<Samples> {
    return explaining(`unable to get metrics for resource ${name}: `, async () => {
      const { group, plural } = POD_METRICS;
      const items = await fetchFrom("resource", () => this.#list<PodMetrics>(group, plural, labelSelector));
      return new Map(
        items.flatMap(({ metadata, timestamp, window = "", containers }) => {
          const chosen = (containers ?? []).filter((it) => container === undefined || it.name === container);
          const usages = chosen.map(({ usage }) => own(usage, name));
          if (usages.length === 0 || usages.includes(undefined)) return [];
          const sample = {
            millis: sumMillis(usages),
            atMs: timeMs(timestamp) ?? 0,
            windowMs: parseDurationMs(window) ?? 0,
          };
          return [[metadata.name, sample]];
        }),
      );
    });
  }

  pods(metric: MetricIdentifier, labelSelector: string): Promise<Samples> {
    return explaining(`unable to get metric ${metric.name}: `, async () => {
      const items = await fetchFrom("custom", () => this.#custom(["pods", "*", metric.name], metric, labelSelector));
      const sampleOf = (value: string): Sample => ({ millis: sumMillis([value]), atMs: 0, windowMs: 0 });
      return new Map(items.map(({ describedObject, value }) => [describedObject?.name ?? "", sampleOf(value)]));
    });
  }

  object(metric: MetricIdentifier, target: CrossVersionObjectReference): Promise<number> {
    const { kind, name, apiVersion = "" } = target;
    const read = (): Promise<KubeList<MetricValue>> => {
      // A namespace's own metrics have a path of their own, and only the autoscaler's namespace may be asked about.
      if (kind === "Namespace" && !apiVersion.includes("/")) return this.#custom(["metrics", metric.name], metric);
      const collection = groupResourceOf(resourceReferredTo(this.#context.inventory, target));
      return this.#custom([collection, name, metric.name], metric);
    };
    return explaining(`unable to get metric ${metric.name}: ${kind} on ${this.#namespace} ${name}/`, async () =>
      sumMillis([(await fetchFrom("custom", read))[0]?.value]),
    );
  }

  /** The sum of all series that match. */
  external({ name, selector }: MetricIdentifier): Promise<number> {
    const labelSelector = selector && formatSelector(selector);
    return explaining(
      `unable to get external metric ${this.#namespace}/${name}/${labelSelector ?? "nil"}: `,
      async () => {
        const read = () => this.#list<MetricValue>("external.metrics.k8s.io", name, labelSelector);
        return sumMillis((await fetchFrom("external", read)).map(({ value }) => value));
      },
    );
  }

  #list<T>(group: string, plural: string, labelSelector: string | undefined): Promise<KubeList<T>> {
    const options = { namespace: this.#namespace, labelSelector, signal: this.#signal };
    return this.#context.client.list(collectionOf<T>(group, "v1beta1", plural), options);
  }

  // Adapters serve either version, and both answer in the same shape.
  async #custom(
    [plural = "", name = "", subresource]: string[],
    { selector }: MetricIdentifier,
    labelSelector?: string,
  ): Promise<KubeList<MetricValue>> {
    const parameters = { labelSelector, metricLabelSelector: selector && formatSelector(selector) };
    const read = (version: string) =>
      this.#context.client.get(
        collectionOf<KubeList<MetricValue>>("custom.metrics.k8s.io", version, plural),
        { namespace: this.#namespace, name },
        { subresource, parameters, signal: this.#signal },
      );
    try {
      return await read("v1beta2");
    } catch (error) {
      // By its code: the answer for a version that is not served is plain text, and names no reason.
      if (!(error instanceof StatusError && error.code === 404)) throw error;
      return await read("v1beta1");
    }
  }
}

/** Puts `prefix` before the message of whatever the work throws. */
export async function explaining<T>(prefix: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Error(prefix + messageOf(cause), { cause });
  }
}

async function fetchFrom<T>(api: string, read: () => Promise<KubeList<T>>): Promise<T[]> {
  const { items } = await explaining(`unable to fetch metrics from ${api} metrics API: `, read);
  if (!items?.length) throw new Error(`no metrics returned from ${api} metrics API`);
  return items;
}

function collectionOf<T>(group: string, version: string, plural: string): Resource<T> {
  return { group, version, plural, kind: "", namespaced: true };
}

function sumMillis(quantities: readonly (string | undefined)[]): number {
  return Number(quantities.reduce((sum, text) => sum + millisOf(text === undefined ? text : String(text)), 0n));
}
