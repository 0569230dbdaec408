import { groupResourceOf } from "../../../api/object.ts";
import {
  buildInfoMetric,
  fixedLabels,
  Histogram,
  type Labels,
  type Metric,
  processMetrics,
  sampled,
  Tally,
} from "../../../metrics/metrics.ts";
import type { Access, ResourceAccess } from "../authz/authorizer.ts";
import { ownsStorage, type Registry } from "../registry/registry.ts";

const DURATION_BOUNDS_SECONDS = [
  0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60,
];
const VERB_LABELS = new Map(
  Object.entries({
    get: "GET",
    list: "LIST",
    watch: "WATCH",
    create: "POST",
    post: "POST",
    update: "PUT",
    patch: "PATCH",
    delete: "DELETE",
    deletecollection: "DELETE",
  }),
);

/** What `/metrics` shows, under the names that dashboards for upstream query. */
export class ApiMetrics {
  readonly #registry: Registry;
  readonly #requests = new Tally("counter", "apiserver_request_total", "Requests over HTTP that have ended.");
  readonly #durations = new Histogram(
    "apiserver_request_duration_seconds",
    "How long they took.",
    DURATION_BOUNDS_SECONDS,
  );
  readonly #streams = new Tally("gauge", "apiserver_longrunning_requests", "Watches and streams that are open.");

  readonly #series = new WeakMap<object, Map<string, Series>>();
  readonly #others: readonly Metric[];

  constructor(registry: Registry, others: readonly Metric[]) {
    this.#registry = registry;
    this.#others = others;
  }

  observe(access: Access, code: number, seconds: number): void {
    const { labels, byCode } = this.#seriesOf(access);
    const withCode = byCode.get(code) ?? fixedLabels({ code, ...labels });
    byCode.set(code, withCode);
    this.#requests.add(withCode, 1);
    this.#durations.observe(labels, seconds);
  }

  /** Counts a watch or a stream until the result is disposed. */
  openStream(access: Access): Disposable {
    const { labels } = this.#seriesOf(access);
    this.#streams.add(labels, 1);
    return { [Symbol.dispose]: () => this.#streams.add(labels, -1) };
  }

  render(): string {
    const stored = [
      ...this.#registry.served.filter(({ strategy }) => ownsStorage(strategy)),
      ...new Set(this.#registry.custom.served().map(({ definition }) => definition.storageKind)),
    ];
    const all: Metric[] = [
      this.#requests,
      this.#durations,
      this.#streams,
      sampled("gauge", "apiserver_storage_objects", "Stored objects.", () =>
        stored.map(({ resource, storage }) => [{ resource: groupResourceOf(resource) }, storage.collection.size]),
      ),
      ...this.#others,
      buildInfoMetric(),
      ...processMetrics(),
    ];
    return all.map((metric) => metric.render()).join("");
  }

  // A path that nothing serves gets no labels of its own: anyone can make up more of those.
  #seriesOf(access: Access): Series {
    const verb = VERB_LABELS.get(access.verb) ?? "other";
    const facts = "path" in access ? undefined : this.#registry.find(access)?.facts;
    const target = "path" in access || facts === undefined ? undefined : access;
    const scope = target === undefined ? "" : scopeOf(target);
    const subresource = facts?.subresources.find(({ name }) => name === target?.subresource)?.name ?? "";
    const [owner, id] = [facts ?? this, `${verb} ${scope} ${subresource}`];
    let series = this.#series.get(owner)?.get(id);
    if (series === undefined) {
      const { group = "", plural: resource = "", version = "" } = facts ?? {};
      const labels = fixedLabels({ component: "apiserver", group, resource, scope, subresource, verb, version });
      series = { labels, byCode: new Map() };
      this.#series.set(owner, (this.#series.get(owner) ?? new Map<string, Series>()).set(id, series));
    }
    return series;
  }
}

interface Series {
  labels: Labels;
  byCode: Map<number, Labels>;
}

function scopeOf({ name, verb, namespace }: ResourceAccess): string {
  return name !== "" || verb === "create" ? "resource" : namespace !== "" ? "namespace" : "cluster";
}
