import { internalError, StatusError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import { apiServicesOf } from "../aggregation/api-services.ts";
import type { AuditRecord } from "../audit/record.ts";
import { authenticate } from "../authn/authenticate.ts";
import { impersonate } from "../authn/impersonate.ts";
import type { Access, ResourceAccess } from "../authz/authorizer.ts";
import { requireAccess } from "../authz/require.ts";
import { seatsFor } from "../flow/demand.ts";
import type { FlowControl } from "../flow/flow-control.ts";
import { dispatch, type Pipeline } from "../registry/dispatch.ts";
import { integerParameter } from "../registry/options.ts";
import type { RouteContext } from "../routes/context.ts";
import { parseTarget, type Target } from "./access.ts";
import { auditIdOf, sourceIpsOf } from "./audit-facts.ts";
import { connectionOf, readBody } from "./body.ts";
import { type Exchange, headerOf } from "./exchange.ts";
import type { ApiMetrics } from "./metrics.ts";
import { type Format, wantsPretty } from "./negotiate.ts";
import {
  checkForm,
  checkRequest,
  formatFor,
  groupVersionOf,
  isLongRunning,
  isStream,
  timeoutMsOf,
} from "./request-rules.ts";
import { respondWithError, respondWithList, respondWithObject } from "./respond.ts";
import { relay, warningHeaders } from "./send.ts";
import { streamWatch } from "./watch-stream.ts";

export interface HandlerDeps extends Pipeline {
  metrics: ApiMetrics;
  flowControl: FlowControl;
  /** Serves what is no resource: health, version, discovery, OpenAPI. */
  servePath(context: RouteContext): Promise<void>;
}

// Shared, since every request ends this way and a new error would cost a stack trace each.
const CLIENT_LEFT = new Error("the connection was closed");
// Of its time-out, a request may spend this share in a queue.
const QUEUE_SHARE = 0.25;

/** Takes one request through the pipeline. It never rejects. */
export function handleExchange(deps: HandlerDeps, exchange: Exchange): Promise<void> {
  return new Handling(deps, exchange).run();
}

class Handling {
  readonly #deps: HandlerDeps;
  readonly #exchange: Exchange;
  readonly #abort = new AbortController();
  readonly #warnings: string[] = [];
  #format: Format | undefined;
  #access: Access | undefined;
  #audit: AuditRecord | undefined;
  #seats: Disposable | undefined;
  #code: number | undefined;
  /** Nothing is left that an abort could end. */
  #isAnswered = false;
  #hasAnswerHeaders = false;

  constructor(deps: HandlerDeps, exchange: Exchange) {
    this.#deps = deps;
    this.#exchange = exchange;
  }

  async run(): Promise<void> {
    const { cluster, metrics } = this.#deps;
    const exchange = this.#exchange;
    const startedMs = cluster.clock.monotonicMs();
    const { channel } = exchange;
    channel.on("close", () => this.#isAnswered || this.#giveUp(CLIENT_LEFT));
    try {
      await this.#serve();
    } catch (error) {
      await this.#refuse(error).catch(() => channel.destroy());
    }
    this.#seats?.[Symbol.dispose]();
    if (this.#access === undefined) return;
    const code = this.#code ?? (exchange.upgrade === undefined ? (exchange.code ?? 200) : 101);
    metrics.observe(this.#access, code, (cluster.clock.monotonicMs() - startedMs) / 1000);
    const complete = (): unknown => this.#audit?.emit("ResponseComplete", code);
    // A connection that has switched protocols goes on without this handler.
    if (code === 101 && !this.#abort.signal.aborted) channel.once("close", complete);
    else complete();
  }

  async #serve(): Promise<void> {
    const { cluster, metrics, registry } = this.#deps;
    const exchange = this.#exchange;
    const { method, url, rawHeaders } = exchange;
    const target = parseTarget(method, url);
    const { access, query } = target;
    this.#access = access;
    const format = formatFor(headerOf(exchange, "accept"), access, registry);
    this.#format = format && { ...format, pretty: wantsPretty(query, headerOf(exchange, "user-agent")) };
    const caller = await this.#authenticate(access);
    const user = await impersonate(cluster, caller, rawHeaders);
    if (this.#audit !== undefined && user !== caller) this.#audit.impersonatedUser = user;
    const { requestTimeoutMs } = cluster.settings.serving;
    const timeoutMs = isLongRunning(access) ? requestTimeoutMs : timeoutMsOf(query, requestTimeoutMs);
    using _limit = isLongRunning(access) ? metrics.openStream(access) : this.#startTimeout(timeoutMs);
    if (!isStream(access)) await this.#takeSeats(user, target, timeoutMs * QUEUE_SHARE);
    const remote = apiServicesOf(cluster).remote(groupVersionOf(access));
    if (remote !== undefined) {
      await requireAccess(cluster, user, access, this.#audit);
      const { proxyExchange } = await import("../aggregation/proxy.ts");
      if (isLongRunning(access)) await this.#startStreaming(200);
      await proxyExchange(remote, { exchange, target }, { cluster, user, signal: this.#abort.signal });
    } else if ("path" in access) {
      await requireAccess(cluster, user, access, this.#audit);
      await this.#deps.servePath({ exchange, path: access.path, query, signal: this.#abort.signal });
      this.#isAnswered = true;
    } else {
      await this.#serveResource(user, { ...target, access });
    }
  }

  /** The audit begins here, since its policy goes by who is asking. */
  async #authenticate(access: Access): Promise<User> {
    const { cluster, auditor } = this.#deps;
    const exchange = this.#exchange;
    const auditID = auditIdOf(exchange);
    this.#setHeader("audit-id", auditID);
    const [requestURI, userAgent] = [exchange.url, headerOf(exchange, "user-agent")];
    const begin = (user?: User) =>
      auditor?.begin({ auditID, requestURI, access, user, sourceIPs: sourceIpsOf(exchange), userAgent });
    const user = await authenticate(cluster, exchange).catch(async (error: unknown) => {
      const failed = begin();
      if (error instanceof StatusError) failed?.noteStatus(error.toStatus());
      await failed?.emit("ResponseStarted", 401);
      throw error;
    });
    this.#audit = begin(user);
    await this.#audit?.emit("RequestReceived");
    return user;
  }

  async #takeSeats(user: User, target: Target, maxWaitMs: number): Promise<void> {
    const { flowControl, registry } = this.#deps;
    const classified = flowControl.classify(user, target.access);
    if (classified === undefined) return;
    this.#setHeader("x-kubernetes-pf-flowschema-uid", classified.schema.metadata.uid);
    this.#setHeader("x-kubernetes-pf-prioritylevel-uid", classified.level.uid);
    const { signal } = this.#abort;
    this.#seats = await flowControl.admit(classified, { seats: seatsFor(target, registry), maxWaitMs, signal });
  }

  #giveUp(reason: Error): void {
    this.#abort.abort(reason);
    // Work that cannot stop, or a write to a client that has gone, must not keep them.
    this.#seats?.[Symbol.dispose]();
  }

  async #serveResource(user: User, target: Target<ResourceAccess>): Promise<void> {
    const { cluster } = this.#deps;
    const [exchange, audit] = [this.#exchange, this.#audit];
    const { signal } = this.#abort;
    const { access, query } = target;
    let format: Format;
    try {
      format = checkRequest(exchange.method, target, this.#format);
      // A watch with no time-out of its own gets one, so that its rights are checked again.
      if (access.verb === "watch" && !integerParameter(query, "timeoutSeconds")) {
        const seconds = cluster.settings.serving.minWatchSeconds * (1 + Math.random());
        query.set("timeoutSeconds", String(Math.round(seconds)));
      }
    } catch (error) {
      // A caller without the right hears of that first.
      await requireAccess(cluster, user, access, audit);
      throw error;
    }
    const outcome = await dispatch(this.#deps, {
      access,
      user,
      userAgent: headerOf(exchange, "user-agent"),
      query,
      body: () => readBody(exchange, signal),
      metadataOnly: format.as?.kind.startsWith("PartialObjectMetadata") ?? false,
      connection: () => connectionOf(exchange, access.name, target),
      signal,
      audit,
      warn: (message) => this.#warnings.push(message),
    });
    audit?.noteOutcome(outcome);
    if (outcome.type === "connected") {
      this.#code = outcome.response?.status;
      await this.#startStreaming(this.#code ?? 101);
      return outcome.response && relay(exchange, outcome.response);
    }
    if (exchange.upgrade === undefined) this.#setAnswerHeaders();
    const display = { ...format, includeObject: checkForm(format, access, query), nowMs: () => cluster.clock.nowMs() };
    if (outcome.type === "object") {
      await respondWithObject(exchange, outcome, display);
      this.#isAnswered = true;
      return;
    }
    if (outcome.type === "list") return respondWithList(exchange, outcome, display);
    await this.#startStreaming(200);
    return streamWatch(exchange, outcome, { display, clock: cluster.clock, signal });
  }

  /** A stream holds no seat while it lasts. */
  async #startStreaming(code: number): Promise<void> {
    this.#seats?.[Symbol.dispose]();
    await this.#audit?.emit("ResponseStarted", code);
  }

  /** Answers with a 504 when time is up, even if the work cannot stop, as a write that waits for the disk cannot. */
  #startTimeout(timeoutMs: number): Disposable {
    const cancel = this.#deps.cluster.clock.after(timeoutMs, () => {
      const timeout = new StatusError(
        504,
        "Timeout",
        "Timeout: request did not complete within the allotted timeout",
        {},
      );
      this.#refuse(timeout).catch(() => this.#exchange.channel.destroy());
      this.#giveUp(timeout);
    });
    return { [Symbol.dispose]: cancel };
  }

  async #refuse(error: unknown): Promise<void> {
    if (this.#abort.signal.aborted) return;
    const { method, url, code, channel } = this.#exchange;
    const hasStarted = code !== undefined;
    if (!(error instanceof StatusError)) {
      // Once an answer is under way, the usual cause is that one of its ends went away.
      const path = url.split("?")[0];
      this.#deps.cluster.log[hasStarted ? "debug" : "error"]("a request failed", { method, path, error });
    }
    if (hasStarted) {
      channel.destroy();
      return;
    }
    this.#setAnswerHeaders();
    const refusal = error instanceof StatusError ? error : internalError("see the server's log");
    this.#code = refusal.code;
    this.#audit?.noteStatus(refusal.toStatus());
    await respondWithError(this.#exchange, refusal, this.#format ?? { syntax: "json" });
  }

  // Touching the response of an upgrade would give up on switching protocols.
  #setHeader(name: string, value: string): void {
    if (this.#exchange.upgrade === undefined && !this.#abort.signal.aborted) this.#exchange.setHeader(name, value);
  }

  #setAnswerHeaders(): void {
    if (this.#hasAnswerHeaders) return;
    this.#hasAnswerHeaders = true;
    this.#exchange.setHeader("cache-control", "no-cache, private");
    if (this.#warnings.length > 0) this.#exchange.setHeader("warning", warningHeaders(this.#warnings));
  }
}
