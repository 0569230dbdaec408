import {
  FLOW_SCHEMAS,
  type FlowSchema,
  type PolicyRulesWithSubjects,
  PRIORITY_LEVEL_CONFIGURATIONS,
} from "../../../api/generated/flowcontrol-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { StatusError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import { fixedLabels, Histogram, type Labels, type Metric, sampled, Tally } from "../../../metrics/metrics.ts";
import type { Access } from "../authz/authorizer.ts";
import type { Cluster } from "../cluster.ts";
import { coversAccess, flowOf, rulesAbout } from "./classify.ts";
import type { Waiter } from "./queue-set.ts";
import { type Level, Seats } from "./seats.ts";

export interface Classification {
  schema: FlowSchema;
  level: Level;
  flow: string;
  labels: SchemaLabels;
}

interface SchemaLabels {
  plain: Labels;
  executed: Labels;
}

type LabelledSchema = Pick<Classification, "schema" | "labels">;

export interface Demand {
  /** Before the level's own limit on one request. */
  seats: number;
  maxWaitMs: number;
  signal: AbortSignal;
}

const PREFIX = "apiserver_flowcontrol_";
const WAIT_BOUNDS_SECONDS = [0, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];

/** API Priority and Fairness: each request waits for seats at the level that its FlowSchema names. */
export class FlowControl {
  readonly #cluster: Cluster;
  readonly #seats: Seats;
  readonly #dispatched = new Tally("counter", `${PREFIX}dispatched_requests_total`, "Requests that got their seats.");
  readonly #rejected = new Tally("counter", `${PREFIX}rejected_requests_total`, "Requests that got a 429.");
  readonly #waiting = new Tally("gauge", `${PREFIX}current_inqueue_requests`, "Requests in queues.");
  readonly #running = new Tally("gauge", `${PREFIX}current_executing_requests`, "Requests that hold seats.");
  readonly #held = new Tally("gauge", `${PREFIX}current_executing_seats`, "Seats in use.");
  readonly #waits = new Histogram(`${PREFIX}request_wait_duration_seconds`, "Time in queues.", WAIT_BOUNDS_SECONDS);
  /** In the order that they are tried. Undefined after a change. */
  #schemas: LabelledSchema[] | undefined;
  /** The same order, cut down to each user who is still calling. */
  #rulesByUser = new WeakMap<User, (LabelledSchema & { rule: PolicyRulesWithSubjects })[]>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#seats = new Seats(cluster.settings.serving.seats);
    const onChange = (): void => {
      this.#schemas = undefined;
      this.#rulesByUser = new WeakMap();
    };
    cluster.cached(FLOW_SCHEMAS).subscribe(onChange);
    cluster.cached(PRIORITY_LEVEL_CONFIGURATIONS).subscribe(onChange);
  }

  get metrics(): Metric[] {
    const nominal = sampled("gauge", `${PREFIX}nominal_limit_seats`, "Each level's own seats.", () =>
      Array.from(this.#seats.levels.values(), ({ name, limits }) => [{ priority_level: name }, limits.nominal]),
    );
    return [this.#dispatched, this.#rejected, this.#waiting, this.#running, this.#held, this.#waits, nominal];
  }

  /** Undefined if no schema matches, which takes deleting `catch-all` or turning the API off. */
  classify(user: User, access: Access): Classification | undefined {
    this.#schemas ??= this.#configure();
    let rules = this.#rulesByUser.get(user);
    if (rules === undefined) {
      rules = this.#schemas.flatMap((each) => rulesAbout(each.schema, user).map((rule) => ({ ...each, rule })));
      this.#rulesByUser.set(user, rules);
    }
    const found = rules.find(({ rule }) => coversAccess(rule, access));
    if (found === undefined) return undefined;
    const { schema, labels } = found;
    const level = this.#seats.levels.get(schema.spec.priorityLevelConfiguration.name);
    return level && { schema, level, labels, flow: flowOf(schema, user, access) };
  }

  /** Resolves with the seats once they are the request's. Rejects with a 429, or with the signal's reason. */
  async admit(classified: Classification, demand: Demand): Promise<Disposable> {
    const { clock } = this.#cluster;
    const { level } = classified;
    const { plain: labels, executed } = classified.labels;
    const waiter: Waiter = { seats: Math.min(demand.seats, level.limits.maxRequestSeats), start() {} };
    const arrivedMs = clock.monotonicMs();
    const isFree = level.queues.peek() === undefined && this.#seats.hasRoom(level, waiter.seats);
    if (isFree) this.#seats.take(level, waiter.seats);
    const refusal = isFree ? undefined : await this.#wait(classified, waiter, demand, labels);
    const startedMs = isFree ? arrivedMs : clock.monotonicMs();
    const waitLabels = refusal === undefined ? executed : { execute: "false", ...labels };
    this.#waits.observe(waitLabels, (startedMs - arrivedMs) / 1000);
    if (refusal !== undefined) {
      this.#rejected.add({ ...labels, reason: refusal });
      demand.signal.throwIfAborted();
      throw new StatusError(429, "TooManyRequests", "Too many requests, please try again later.", {
        retryAfterSeconds: 1,
      });
    }
    const count = (sign: number): void => {
      this.#running.add(labels, sign);
      this.#held.add(labels, sign * waiter.seats);
    };
    this.#dispatched.add(labels);
    count(1);
    const seats = new DisposableStack();
    seats.defer(() => {
      count(-1);
      this.#seats.release(level, waiter, clock.monotonicMs() - startedMs);
    });
    return seats;
  }

  /** Says why not, or nothing once the seats are taken. */
  async #wait(
    { level, flow }: Classification,
    waiter: Waiter,
    { maxWaitMs, signal }: Demand,
    labels: Labels,
  ): Promise<string | undefined> {
    const { queuing } = level.limits;
    if (signal.aborted) return "cancelled";
    if (queuing === undefined) return "concurrency-limit";
    if (!level.queues.add(waiter, flow, queuing)) return "queue-full";
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    const end = (refusal?: string): void => {
      cancelTimer();
      signal.removeEventListener("abort", onAbort);
      this.#waiting.add(labels, -1);
      resolve(refusal);
      if (refusal === undefined) return;
      level.queues.remove(waiter);
      this.#seats.startWaiting(level);
    };
    const onAbort = (): void => end("cancelled");
    const cancelTimer = this.#cluster.clock.after(maxWaitMs, () => end("time-out"));
    signal.addEventListener("abort", onAbort);
    waiter.start = end;
    this.#waiting.add(labels, 1);
    this.#seats.startWaiting(level);
    return await promise;
  }

  #configure(): LabelledSchema[] {
    this.#seats.configure(this.#cluster.cached(PRIORITY_LEVEL_CONFIGURATIONS).list());
    return this.#cluster
      .cached(FLOW_SCHEMAS)
      .list()
      .filter(({ spec }) => this.#seats.levels.has(spec.priorityLevelConfiguration.name))
      .sort(
        (a, b) =>
          a.spec.matchingPrecedence - b.spec.matchingPrecedence || compareBytes(a.metadata.name, b.metadata.name),
      )
      .map((schema) => {
        const plain = {
          flow_schema: schema.metadata.name,
          priority_level: schema.spec.priorityLevelConfiguration.name,
        };
        return { schema, labels: { plain: fixedLabels(plain), executed: fixedLabels({ execute: "true", ...plain }) } };
      });
  }
}
