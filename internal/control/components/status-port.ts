import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { StatusError, unauthorizedError } from "../../api/status.ts";
import { ANONYMOUS, MASTERS_GROUP } from "../../api/user.ts";
import { AccessReviewer } from "../../client/access-reviewer.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { messageOf } from "../../errors/inspect.ts";
import { METRICS_MEDIA_TYPE, type Metric } from "../../metrics/metrics.ts";
import { requireAccess } from "../apiserver/authz/require.ts";
import type { Exchange } from "../apiserver/http/exchange.ts";
import { HEALTH_PATHS, type HealthChecks, pathsOf, reportHealth } from "../health.ts";

export interface StatusOptions extends InformerDeps {
  living: HealthChecks;
  /** Further checks, for /readyz alone. */
  ready: HealthChecks;
  metrics: readonly Metric[];
}

type Answer = [text: string, status: number, mediaType?: string];

/** Answers on a component's port: its health to anyone, and all else to those whom the API server allows. */
export function statusHandler(options: StatusOptions): (exchange: Exchange) => void {
  const { living, ready, metrics, log } = options;
  const reviewer = new AccessReviewer(options);
  const health = new Map(
    HEALTH_PATHS.flatMap((root) => {
      const checks = root === "/readyz" ? { ...living, ...ready } : living;
      return pathsOf(root, checks).map((path) => [path, checks]);
    }),
  );
  const answer = async (request: IncomingMessage, signal: AbortSignal): Promise<Answer> => {
    const { pathname: path = "", searchParams: query = new URLSearchParams() } =
      URL.parse(`https://host${request.url}`) ?? {};
    if (!HEALTH_PATHS.includes(path)) await admit(reviewer, request, path, signal);
    const checks = health.get(path);
    if (checks !== undefined) return await reportHealth(checks, { path, query }, log);
    if (path !== "/metrics") return ["404 page not found\n", 404];
    return [metrics.map((metric) => metric.render()).join(""), 200, METRICS_MEDIA_TYPE];
  };
  return ({ request, response }) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    void answer(request as IncomingMessage, gone.signal)
      .catch((error: unknown): Answer => {
        if (error instanceof StatusError) return [JSON.stringify(error.toStatus()), error.code, "application/json"];
        if (!gone.signal.aborted) log.warn("cannot answer a request for metrics or health", { error });
        return ["cannot check access with the API server: see proa's log\n", 500];
      })
      .then(([text, status, mediaType = "text/plain; charset=utf-8"]) => {
        const headers = { "content-type": mediaType, "x-content-type-options": "nosniff" };
        if (!gone.signal.aborted) response.writeHead(status, headers).end(text);
      });
  };
}

async function admit(reviewer: AccessReviewer, request: IncomingMessage, path: string, signal: AbortSignal) {
  // A refusal of our own question must not pass for a refusal of the caller.
  const failed = (cause: unknown): never => {
    throw new Error(`a review failed: ${messageOf(cause)}`, { cause });
  };
  const known = await reviewer.identify(request, signal).catch(failed);
  if (known === undefined && offersCredentials(request)) throw unauthorizedError();
  const user = known ?? ANONYMOUS;
  const access = { verb: request.method?.toLowerCase() ?? "", path };
  // Administrators get in even while the API server is down, which is when they most need to.
  const isAllowed =
    user.groups.includes(MASTERS_GROUP) ||
    (await reviewer.isAllowed(user, { nonResourceAttributes: access }, signal).catch(failed));
  await requireAccess({ authorize: async () => ({ verdict: isAllowed ? "allow" : "deny" }) }, user, access);
}

function offersCredentials({ headers, socket }: IncomingMessage): boolean {
  return (
    /^bearer +\S/i.test(headers.authorization ?? "") || (socket as TLSSocket).getPeerCertificate?.()?.raw !== undefined
  );
}
