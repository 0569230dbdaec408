import { hidesClimb, normalisePath, pathToMatch } from "../../../routing/paths.ts";
import type { Filters, PathChange, Rule, WeightedBackend } from "../../../routing/sites.ts";
import type { Backends } from "./backends.ts";
import { type Exchange, type Outgoing, refuse } from "./exchange.ts";
import { changeHeaders, endToEnd, forwardedHeaders } from "./headers.ts";
import type { Router } from "./router.ts";

const HOST = /^(\[[\da-f:.]+\]|[\w.-]{0,253}?)\.?(?::\d{0,5})?$/i;
const USUAL_PORTS: Record<string, number> = { http: 80, https: 443 };
const [TIMED_OUT, CLIENT_LEFT] = [new Error("the rule's time is up"), new Error("the client left")];

/** Takes one request to its rule, and from there to a backend. */
export function handle(exchange: Exchange, router: Router, backends: Backends): void {
  const { request, response } = exchange;
  const { method = "", headers } = request;
  const [, authority, target = ""] = /^(?:https?:\/\/([^/?]*))?(.*)$/is.exec(request.url ?? "") ?? [];
  const host = authority ?? String(headers[":authority"] ?? headers.host ?? "");
  const queryAt = target.includes("?") ? target.indexOf("?") : target.length;
  const [path, query] = [normalisePath(target.slice(0, queryAt) || "/"), target.slice(queryAt)];
  const hostname = HOST.exec(host)?.[1]?.toLowerCase();
  if (hostname === undefined || path[0] !== "/" || hidesClimb(path) || target.includes("#"))
    return void refuse(exchange, 400);

  const rule = router.route({ hostname, method, path: pathToMatch(path), query, headers });
  if (rule === undefined || rule.status !== undefined) return void refuse(exchange, rule?.status ?? 404);
  const scheme = router.isTls ? "https" : "http";
  if (rule.redirect !== undefined) {
    const origin = redirectOrigin(rule.redirect, { scheme, hostname, port: router.port });
    const location = origin + changePath(path, rule, rule.redirect.path) + query;
    return void response
      .writeHead(rule.redirect.statusCode ?? 302, changeHeaders({ location }, rule.responseHeaders))
      .end();
  }
  const backend = choose(rule.backends);
  if (backend?.target === undefined) return void refuse(exchange, backend?.status ?? 500);

  const client = request.socket.remoteAddress ?? "";
  const forwarded = forwardedHeaders(headers, { client, host, scheme, port: router.port });
  if (rule.rewrite?.hostname !== undefined) forwarded.host = rule.rewrite.hostname;
  const outgoing: Outgoing = {
    path: changePath(path, rule, rule.rewrite?.path) + query,
    headers: changeHeaders(forwarded, rule.requestHeaders, backend.requestHeaders),
    hasBody: hasBody(exchange),
    answerHeaders: (given) => changeHeaders(endToEnd(given), backend.responseHeaders, rule.responseHeaders),
  };
  let givenUp: Error | undefined;
  const giveUp = (reason: Error): void => {
    givenUp ??= reason;
    outgoing.cancel?.(reason);
  };
  const timer = rule.timeoutMs && !exchange.socket ? setTimeout(giveUp, rule.timeoutMs, TIMED_OUT) : undefined;
  response.once("close", () => {
    clearTimeout(timer);
    giveUp(CLIENT_LEFT);
  });
  backends
    .forward(backend.target, exchange, outgoing, () => givenUp === undefined)
    .then(
      (wasSent) => wasSent || refuse(exchange, 503),
      () => givenUp === CLIENT_LEFT || refuse(exchange, givenUp === TIMED_OUT ? 504 : 502),
    );
}

function choose(backends: readonly WeightedBackend[]): WeightedBackend | undefined {
  let left = Math.random() * backends.reduce((total, { weight }) => total + weight, 0);
  return backends.find(({ weight }) => {
    left -= weight;
    return left < 0;
  });
}

function changePath(path: string, { match }: Rule, change: PathChange = {}): string {
  if (change.replacePrefixMatch === undefined) return change.replaceFullPath ?? path;
  const prefix = match.path !== undefined && "prefix" in match.path ? match.path.prefix : "";
  return change.replacePrefixMatch.replace(/\/$/, "") + pathToMatch(path).slice(prefix.length) || "/";
}

function redirectOrigin(
  redirect: NonNullable<Filters["redirect"]>,
  asked: { scheme: string; hostname: string; port: number },
) {
  const { scheme = asked.scheme, hostname = asked.hostname } = redirect;
  const port = redirect.port ?? (redirect.scheme === undefined ? asked.port : USUAL_PORTS[scheme]);
  return `${scheme}://${hostname}${port === USUAL_PORTS[scheme] ? "" : `:${port}`}`;
}

function hasBody({ request, socket }: Exchange): boolean {
  if (socket !== undefined || request.headers["content-length"] === "0") return false;
  if ("stream" in request) return !(request.stream as { endAfterHeaders: boolean }).endAfterHeaders;
  return request.headers["content-length"] !== undefined || request.headers["transfer-encoding"] !== undefined;
}
