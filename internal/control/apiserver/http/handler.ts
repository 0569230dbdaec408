import { parseDurationMs } from "../../../api/duration.ts";
import { badRequestError, internalError, StatusError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import { apiServicesOf } from "../aggregation/api-services.ts";
import { authenticate } from "../authn/authenticate.ts";
import { impersonate } from "../authn/impersonate.ts";
import type { Access, PathAccess, ResourceAccess } from "../authz/authorizer.ts";
import { requireAccess } from "../authz/require.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import { dispatch, type Pipeline, unknownMethodError, unknownPathError } from "../registry/dispatch.ts";
import { integerParameter } from "../registry/options.ts";
import { parseTarget, type Target } from "./access.ts";
import { connectionOf, readBody } from "./body.ts";
import { type Exchange, headerOf } from "./exchange.ts";
import type { ApiMetrics } from "./metrics.ts";
import { FOR_RESOURCES, type Format, negotiate, notAcceptableError, wantsPretty } from "./negotiate.ts";
import { checkFormFits, type Display, respondWithError, respondWithList, respondWithObject } from "./respond.ts";
import { relay, warningHeaders } from "./send.ts";
import { parseIncludeObject } from "./table.ts";
import { streamWatch } from "./watch-stream.ts";

export interface HandlerDeps extends Pipeline {
  metrics: ApiMetrics;
  /** Serves what is no resource: health, version, discovery, OpenAPI. */
  servePath(exchange: Exchange, access: PathAccess, query: URLSearchParams): Promise<void>;
}

const REQUEST_TIMEOUT_MS = 60_000;
// A watch with no time-out of its own ends after one to two times this, so that its rights are checked again.
const MIN_WATCH_SECONDS = 1800;
const STREAM_SUBRESOURCES = ["attach", "exec", "log", "portforward", "proxy"];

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

  constructor(deps: HandlerDeps, exchange: Exchange) {
    this.#deps = deps;
    this.#exchange = exchange;
  }

  async run(): Promise<void> {
    const { cluster, metrics } = this.#deps;
    const exchange = this.#exchange;
    const startedMs = cluster.clock.monotonicMs();
    const onClose = (): void => this.#abort.abort(CLIENT_LEFT);
    const connection = exchange.upgrade?.socket ?? exchange.response;
    connection.once("close", onClose);
    try {
      await this.#serve();
    } catch (error) {
      await this.#refuse(error).catch(() => connection.destroy());
    }
    if (this.#access === undefined) return;
    const code = exchange.upgrade === undefined ? exchange.response.statusCode : 101;
    metrics.observe(this.#access, code, (cluster.clock.monotonicMs() - startedMs) / 1000);
  }

  async #serve(): Promise<void> {
    const { cluster, metrics, registry } = this.#deps;
    const exchange = this.#exchange;
    const { method = "", url = "", rawHeaders } = exchange.request;
    const target = parseTarget(method, url);
    const { access, query } = target;
    this.#access = access;
    const isCustom = !("path" in access) && registry.find(access) instanceof CustomKind;
    const format = negotiate(headerOf(exchange, "accept"), FOR_RESOURCES, { isCustom });
    this.#format = format && { ...format, pretty: wantsPretty(query, headerOf(exchange, "user-agent")) };
    const user = await impersonate(cluster, await authenticate(cluster, exchange), rawHeaders);
    using _limit = isLongRunning(access) ? metrics.openStream(access) : this.#startTimeout(timeoutMsOf(query));
    const remote = apiServicesOf(cluster).remote(groupVersionOf(access));
    if (remote !== undefined) {
      await requireAccess(cluster, user, access);
      const { proxyExchange } = await import("../aggregation/proxy.ts");
      await proxyExchange(remote, { exchange, target }, { cluster, user, signal: this.#abort.signal });
    } else if ("path" in access) {
      await requireAccess(cluster, user, access);
      await this.#deps.servePath(exchange, access, query);
    } else {
      await this.#serveResource(user, access, target);
    }
  }

  async #serveResource(user: User, access: ResourceAccess, target: Target): Promise<void> {
    const { cluster } = this.#deps;
    const exchange = this.#exchange;
    const { signal } = this.#abort;
    const { query } = target;
    let format: Format;
    try {
      format = this.#checkRequest(access, target);
    } catch (error) {
      // A caller without the right hears of that first.
      await requireAccess(cluster, user, access);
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
      warn: (message) => this.#warnings.push(message),
    });
    if (outcome.type === "connected") return outcome.response && relay(exchange, outcome.response);
    if (exchange.upgrade === undefined) this.#setHeaders();
    const display = { ...format, includeObject: checkForm(format, access, query), nowMs: () => cluster.clock.nowMs() };
    if (outcome.type === "object") return respondWithObject(exchange, outcome, display);
    if (outcome.type === "list") return respondWithList(exchange, outcome, display);
    return streamWatch(exchange, outcome, { display, clock: cluster.clock, signal });
  }

  #checkRequest(access: ResourceAccess, { query, rest }: Target): Format {
    const isProxied = access.subresource === "proxy";
    if (rest.length > 1 && !isProxied) throw unknownPathError();
    const format = this.#format ?? (STREAM_SUBRESOURCES.includes(access.subresource) ? { syntax: "json" } : undefined);
    if (format === undefined) throw notAcceptableError();
    if (this.#exchange.request.method === "HEAD" && !isProxied) throw unknownMethodError();
    // A write is refused before it is made; a read of what is absent says that first.
    if (access.verb !== "get") checkForm(format, access, query);
    if (access.verb === "watch" && !integerParameter(query, "timeoutSeconds")) {
      query.set("timeoutSeconds", String(Math.round(MIN_WATCH_SECONDS * (1 + Math.random()))));
    }
    return format;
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
      this.#refuse(timeout).catch(() => this.#exchange.response.destroy());
      this.#abort.abort(timeout);
    });
    return { [Symbol.dispose]: cancel };
  }

  async #refuse(error: unknown): Promise<void> {
    if (this.#abort.signal.aborted) return;
    const { request, response } = this.#exchange;
    const hasStarted = response.headersSent;
    if (!(error instanceof StatusError)) {
      // Once an answer is under way, the usual cause is that one of its ends went away.
      const path = request.url?.split("?")[0];
      this.#deps.cluster.log[hasStarted ? "debug" : "error"]("a request failed", {
        method: request.method,
        path,
        error,
      });
    }
    if (hasStarted) {
      response.destroy();
      return;
    }
    this.#setHeaders();
    const refusal = error instanceof StatusError ? error : internalError("see the server's log");
    await respondWithError(this.#exchange, refusal, this.#format ?? { syntax: "json" });
  }

  #setHeaders(): void {
    const { response } = this.#exchange;
    response.setHeader("cache-control", "no-cache, private");
    if (this.#warnings.length > 0) response.setHeader("warning", warningHeaders(this.#warnings));
  }
}

// Shared, since every request ends this way and a new error would cost a stack trace each.
const CLIENT_LEFT = new Error("the connection was closed");

/** A client may ask for a shorter time-out, but not for a longer one. */
function timeoutMsOf(query: URLSearchParams): number {
  const text = query.get("timeout");
  const askedMs = text ? parseDurationMs(text) : 0;
  if (askedMs === undefined)
    throw badRequestError(`timeout must be a duration such as 30s, not ${JSON.stringify(text)}`);
  return askedMs > 0 ? Math.min(askedMs, REQUEST_TIMEOUT_MS) : REQUEST_TIMEOUT_MS;
}

function checkForm(format: Format, { verb }: ResourceAccess, query: URLSearchParams): Display["includeObject"] {
  checkFormFits(format, verb);
  return format.as?.kind === "Table" ? parseIncludeObject(query) : "Metadata";
}

function groupVersionOf(access: Access): { group?: string; version?: string } {
  if (!("path" in access)) return access;
  const [, group, version] = /^\/apis\/([^/]+)\/([^/]+)$/.exec(access.path) ?? [];
  return { group, version };
}

function isLongRunning(access: Access): boolean {
  return "subresource" in access && (access.verb === "watch" || STREAM_SUBRESOURCES.includes(access.subresource));
}
