import { StatusError } from "../../../api/status.ts";
import { passThrough } from "../../resources/core/connect/backend.ts";
import type { RequestContext } from "../cluster.ts";
import type { Target } from "../http/access.ts";
import { connectionOf } from "../http/body.ts";
import type { Exchange } from "../http/exchange.ts";
import { relay } from "../http/send.ts";
import type { RemoteApi } from "./api-services.ts";
import { availableBackendOf, IDENTITY_PREFIX, identityHeaders } from "./front-proxy.ts";

/** Passes an authorised request to an aggregated server as it came, be it a watch or a switch of protocols. */
export async function proxyExchange(
  remote: RemoteApi,
  { exchange, target }: { exchange: Exchange; target: Target },
  { user, ...caller }: Pick<RequestContext, "cluster" | "user" | "signal">,
): Promise<void> {
  const backend = availableBackendOf(caller.cluster, remote);
  const request = connectionOf(exchange, "", target);
  for (const name of [...request.headers.keys()]) {
    if (name.startsWith(IDENTITY_PREFIX)) request.headers.delete(name);
  }
  const answer = await passThrough(backend, exchange.url, { ...request, ownHeaders: identityHeaders(user) }, caller);
  if (answer === undefined) return;
  // A client would follow it with its credentials, to wherever that server chose.
  if (answer.status >= 300 && answer.status < 400 && answer.headers.has("location")) {
    await answer.body?.cancel();
    throw new StatusError(502, "", "the backend attempted to redirect this request, which is not permitted");
  }
  await relay(exchange, answer);
}
