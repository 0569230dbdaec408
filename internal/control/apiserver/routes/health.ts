import { Hono } from "hono";
import { HEALTH_PATHS, pathsOf, reportHealth } from "../../health.ts";
import type { Cluster } from "../cluster.ts";
import { type Routing, textAnswer } from "./context.ts";

/** The port opens only once start-up is done. */
export function healthRoutes({ store, log }: Cluster, closing: AbortSignal): Hono<Routing> {
  const living = { ping() {}, etcd: () => store.range({ key: "/registry/health" }) };
  const app = new Hono<Routing>();
  for (const root of HEALTH_PATHS) {
    const checks = root === "/readyz" ? { ...living, shutdown: () => closing.throwIfAborted() } : living;
    for (const path of pathsOf(root, checks)) {
      app.all(path, async ({ env: { query } }) => textAnswer(...(await reportHealth(checks, { path, query }, log))));
    }
  }
  return app;
}
