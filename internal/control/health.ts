import type { Logger } from "../log/logger.ts";

/** By name. Each throws, or rejects, if it finds a fault. */
export type HealthChecks = Record<string, () => unknown>;

export const HEALTH_PATHS = ["/healthz", "/livez", "/readyz"];

/** The answer for a path such as /readyz, which reports all its checks, or for /readyz/NAME. */
export async function reportHealth(
  checks: HealthChecks,
  { path, query }: { path: string; query: URLSearchParams },
  log: Logger,
): Promise<[text: string, status: number]> {
  const passes = async (name: string): Promise<boolean> => {
    try {
      await checks[name]?.();
      return true;
    } catch (error) {
      log.warn("a health check failed", { name, error });
      return false;
    }
  };
  const [, kind, only] = path.split("/");
  if (only !== undefined) return (await passes(only)) ? ["ok", 200] : [`${only} failed\n`, 500];
  const excluded = query.getAll("exclude");
  const lines = await Promise.all(
    Object.keys(checks).map(async (name) => {
      if (excluded.includes(name)) return `[+]${name} excluded: ok\n`;
      // Anyone may ask, so the reason goes to the log alone.
      return (await passes(name)) ? `[+]${name} ok\n` : `[-]${name} failed: reason withheld\n`;
    }),
  );
  if (lines.some((line) => line.startsWith("[-]"))) return [`${lines.join("")}${kind} check failed\n`, 500];
  return [query.has("verbose") ? `${lines.join("")}${kind} check passed\n` : "ok", 200];
}

export function pathsOf(path: string, checks: HealthChecks): string[] {
  return [path, ...Object.keys(checks).map((name) => `${path}/${name}`)];
}
