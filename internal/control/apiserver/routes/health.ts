import { Hono } from "hono";
import type { Cluster } from "../cluster.ts";
import { type Routing, textAnswer } from "./context.ts";

/** Throws, or rejects, if it finds a fault. */
type Check = () => unknown;

export const HEALTH_PATHS = ["/healthz", "/livez", "/readyz"];

/** Each path reports all its checks, and one by name below it. The port opens only once start-up is done. */
export function healthRoutes({ store, log }: Cluster, closing: AbortSignal): Hono<Routing> {
  const living: Record<string, Check> = { ping() {}, etcd: () => store.range({ key: "/registry/health" }) };
  const passes = async (name: string, check: Check): Promise<boolean> => {
    try {
      await check();
      return true;
    } catch (error) {
      log.warn("a health check failed", { name, error });
      return false;
    }
  };
  const app = new Hono<Routing>();
  for (const path of HEALTH_PATHS) {
    const checks = Object.entries(
      path === "/readyz" ? { ...living, shutdown: () => closing.throwIfAborted() } : living,
    );
    app.all(path, async ({ env: { query } }) => {
      const excluded = query.getAll("exclude");
      const lines = await Promise.all(
        checks.map(async ([name, check]) => {
          if (excluded.includes(name)) return `[+]${name} excluded: ok\n`;
          // Anyone may ask, so the reason goes to the log alone.
          return (await passes(name, check)) ? `[+]${name} ok\n` : `[-]${name} failed: reason withheld\n`;
        }),
      );
      if (lines.some((line) => line.startsWith("[-]")))
        return textAnswer(`${lines.join("")}${path.slice(1)} check failed\n`, 500);
      return textAnswer(query.has("verbose") ? `${lines.join("")}${path.slice(1)} check passed\n` : "ok");
    });
    for (const [name, check] of checks) {
      app.all(`${path}/${name}`, async () =>
        (await passes(name, check)) ? textAnswer("ok") : textAnswer(`${name} failed\n`, 500),
      );
    }
  }
  return app;
}
