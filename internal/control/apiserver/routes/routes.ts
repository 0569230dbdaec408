import { internalError, StatusError } from "../../../api/status.ts";
import { ARCHITECTURE, KUBERNETES_VERSION, SOURCE } from "../../../api/version.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { METRICS_MEDIA_TYPE } from "../../../metrics/metrics.ts";
import { HEALTH_PATHS } from "../../health.ts";
import { catalogOf } from "../catalog.ts";
import type { HandlerDeps } from "../http/handler.ts";
import type { ApiMetrics } from "../http/metrics.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { type Pipeline, unknownMethodError, unknownPathError } from "../registry/dispatch.ts";
import { type Answer, answer, type Route, type RouteContext } from "./context.ts";
import { discoveryRoutes } from "./discovery-routes.ts";
import { healthRoutes } from "./health.ts";
import { issuerPaths, issuerRoutes } from "./issuer.ts";

const GET_ALONE = /^\/(?:version$|api\/|apis\/)/;

/** What proa's commands ask of a running server. Only a role with such a path, or with all, gives the right. */
export interface CommandRoute {
  method: "GET" | "POST";
  path: string;
  run(): Promise<object>;
}

/** The paths that are no resource. Requests come here authorised, and are routed by the very path that was. */
export function createPathServer(
  pipeline: Pipeline,
  { metrics, commands = [] }: { metrics: ApiMetrics; commands?: readonly CommandRoute[] },
  closing: AbortSignal,
): HandlerDeps["servePath"] {
  const routes: Route[] = [
    ...healthRoutes(pipeline.cluster, closing),
    { path: "/", serve: () => json({ paths: knownPaths(pipeline) }) },
    { path: "/version", serve: () => json(versionInfo()) },
    { path: "/metrics", serve: () => answer(metrics.render(), METRICS_MEDIA_TYPE) },
    ...discoveryRoutes(pipeline),
    ...issuerRoutes(pipeline.cluster),
    {
      method: "GET",
      path: /^\/openapi(?:\/|$)/,
      serve: async (context) => (await import("../openapi/serve.ts")).serveOpenApi(context, pipeline),
    },
    ...commands.map(({ method, path, run }) => ({ method, path, serve: async () => json(await run()) })),
  ];
  const refuse = (error: unknown): Answer => {
    if (error instanceof StatusError) return refusal(error);
    if (error instanceof OperatorError) return refusal(new StatusError(409, "Conflict", error.message));
    pipeline.cluster.log.error("a request failed", { error });
    return refusal(internalError("see the server's log"));
  };
  return async (context) => {
    const { status, contentType, headers, body } = await route(routes, context).catch(refuse);
    context.signal.throwIfAborted();
    for (const [name, value] of Object.entries(headers)) context.exchange.setHeader(name, value);
    context.exchange.answer(status, contentType, Buffer.from(body));
  };
}

async function route(routes: readonly Route[], context: RouteContext): Promise<Answer> {
  const { method } = context.exchange;
  if (method !== "GET" && GET_ALONE.test(context.path)) throw unknownMethodError();
  for (const { method: wanted, path, serve } of routes) {
    if (wanted !== undefined && wanted !== (method === "HEAD" ? "GET" : method)) continue;
    const groups = typeof path === "string" ? path === context.path && [] : path.exec(context.path)?.slice(1);
    if (groups) return await serve(context, ...groups);
  }
  throw unknownPathError();
}

function json(document: object, status = 200): Answer {
  return answer(JSON.stringify(document, null, 2), MEDIA_TYPES.json, status);
}

function refusal(error: StatusError): Answer {
  return json(error.toStatus(), error.code);
}

function versionInfo(): object {
  const { major, minor, gitVersion } = KUBERNETES_VERSION;
  return {
    major,
    minor,
    emulationMajor: major,
    emulationMinor: minor,
    minCompatibilityMajor: major,
    minCompatibilityMinor: String(Number(minor) - 1),
    gitVersion,
    ...SOURCE,
    goVersion: "",
    compiler: `node ${process.version}`,
    platform: `linux/${ARCHITECTURE}`,
  };
}

function knownPaths(pipeline: Pipeline): string[] {
  const groups = catalogOf(pipeline).flatMap(({ group, version }) =>
    group === "" ? ["/api", `/api/${version}`] : ["/apis", `/apis/${group}`, `/apis/${group}/${version}`],
  );
  const others = [
    ...HEALTH_PATHS,
    ...issuerPaths(pipeline.cluster),
    "/metrics",
    "/openapi/v2",
    "/openapi/v3",
    "/version",
  ];
  return [...new Set([...groups, ...others])].sort();
}
