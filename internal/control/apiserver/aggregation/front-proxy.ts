import { createSecureContext, type SecureContext } from "node:tls";
import { isConditionTrue } from "../../../api/conditions.ts";
import { StatusError } from "../../../api/status.ts";
import type { User } from "../../../api/user.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { type Credential, tlsOf } from "../../../pki/credential.ts";
import type { Cluster } from "../cluster.ts";
import type { Backend } from "../outbound/dial.ts";
import { resolveService, serverNameOf } from "../outbound/service.ts";
import { trustContext } from "../outbound/trust.ts";
import type { RemoteApi } from "./api-services.ts";

/** How this server shows an aggregated one who is calling: in headers, which its own client certificate vouches for. */

export const IDENTITY_PREFIX = "x-remote-";

const contexts = new WeakMap<RemoteApi["spec"], { client: Credential; secureContext: SecureContext }>();

export function identityHeaders({ username, uid, groups, extra = {} }: User): Record<string, string[]> {
  const extras = Object.entries(extra).map(([key, values]) => [`extra-${escapeKey(key)}`, values] as const);
  const all = [["user", [username]], ["uid", uid ? [uid] : []], ["group", groups], ...extras] as const;
  // A header carries bytes, and servers read them as UTF-8.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  return Object.fromEntries(all.map(([name, values]) => [IDENTITY_PREFIX + name, values.map(asBytes)]));
}

/** Throws what keeps its Service from being reached. */
export function backendOf(cluster: Cluster, { spec }: RemoteApi): Backend {
  const { namespace = "", name = "", port } = spec.service;
  const client = cluster.settings.credentials.authProxyClient;
  const rejectUnauthorized = spec.insecureSkipTLSVerify !== true;
  const known = contexts.get(spec);
  const make = () =>
    rejectUnauthorized ? trustContext(spec.caBundle, tlsOf(client)) : createSecureContext(tlsOf(client));
  const secureContext = known?.client === client ? known.secureContext : make();
  contexts.set(spec, { client, secureContext });
  const tls = { secureContext, rejectUnauthorized, servername: serverNameOf({ namespace, name }) };
  return { ...resolveService(cluster, { namespace, name, port }), tls };
}

/** For a request: one for an API that is known to be down is refused at once. */
export function availableBackendOf(cluster: Cluster, remote: RemoteApi): Backend {
  // These are client-go's words for upstream's answer, which scripts wait on.
  const refusal = (why: string): StatusError =>
    new StatusError(503, "ServiceUnavailable", "the server is currently unable to handle the request", {
      causes: [{ reason: "UnexpectedServerResponse", message: `the APIService ${remote.metadata.name} ${why}` }],
    });
  if (!isConditionTrue(remote.status.conditions, "Available")) throw refusal("is not available");
  try {
    return backendOf(cluster, remote);
  } catch (error) {
    throw refusal(`cannot be reached: ${messageOf(error)}`);
  }
}

function escapeKey(key: string): string {
  return encodeURIComponent(key.toWellFormed()).replace(/[()]/g, (char) => (char === "(" ? "%28" : "%29"));
}
