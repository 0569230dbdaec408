import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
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
import { answer, type Routing } from "./context.ts";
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
  const app = new Hono<Routing>({ getPath: (_request, options) => options?.env?.path ?? "" })
    .use(async ({ env, req }, next) => {
      if (req.method !== "GET" && GET_ALONE.test(env.path)) throw unknownMethodError();
      await next();
    })
    .all("/", () => json({ paths: knownPaths(pipeline) }))
    .get("/version", () => json(versionInfo()))
    .all("/metrics", () => answer(metrics.render(), METRICS_MEDIA_TYPE))
    .route("/", healthRoutes(pipeline.cluster, closing))
    .route("/", discoveryRoutes(pipeline))
    .route("/", issuerRoutes(pipeline.cluster))
    .get("/openapi/*", async (context) => (await import("../openapi/serve.ts")).serveOpenApi(context, pipeline))
    .notFound(() => refusal(unknownPathError()))
    .onError((error) => {
      if (error instanceof StatusError) return refusal(error);
      if (error instanceof OperatorError) return refusal(new StatusError(409, "Conflict", error.message));
      pipeline.cluster.log.error("a request failed", { error });
      return refusal(internalError("see the server's log"));
    });
  for (const { method, path, run } of commands) app.on(method, path, async () => json(await run()));
  return (exchange, { path }, query) => {
    const listener = getRequestListener((request) => app.fetch(request, { exchange, path, query }), {
      hostname: "localhost",
    });
    return listener(exchange.request, exchange.response);
  };
}

function json(document: object, status = 200): Response {
  return answer(JSON.stringify(document, null, 2), MEDIA_TYPES.json, status);
}

function refusal(error: StatusError): Response {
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
