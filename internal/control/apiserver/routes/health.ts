import { HEALTH_PATHS, pathsOf, reportHealth } from "../../health.ts";
import type { Cluster } from "../cluster.ts";
import { type Route, textAnswer } from "./context.ts";

/** Requests wait until start-up is done. */
export function healthRoutes({ store, log }: Cluster, closing: AbortSignal): Route[] {
  const living = { ping() {}, etcd: () => store.range({ key: "/registry/health" }) };
  return HEALTH_PATHS.flatMap((root) => {
    const checks = root === "/readyz" ? { ...living, shutdown: () => closing.throwIfAborted() } : living;
    const serve: Route["serve"] = async (context) => textAnswer(...(await reportHealth(checks, context, log)));
    return pathsOf(root, checks).map((path) => ({ path, serve }));
  });
}
