import { createPublicKey } from "node:crypto";
import { formatDurationMs } from "../../api/duration.ts";
import { StatusError } from "../../api/status.ts";
import type { Endpoint } from "../../client/http/kubeconfig.ts";
import { backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import type { JoinAccess } from "../../config/agent-config.ts";
import { readSecret } from "../../config/secret-source.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import * as protocol from "../../join/protocol.ts";
import { ANSWER_MS, askServer, authorizationOf, describeFailure, fetchCa } from "../../join/request.ts";
import { caHashOf, type JoinToken, parseJoinToken } from "../../join/token.ts";
import type { Logger } from "../../log/logger.ts";
import { generateKey } from "../../pki/credential.ts";
import { type Identity, nameTakenError, readIdentity, saveIdentity } from "./identity.ts";

export interface JoinOptions extends JoinAccess {
  nodeName: string;
  addresses: string[];
  password: string;
  identityPath: string;
  clock: Clock;
  log: Logger;
}

const RETRY = { initialMs: 250, maxMs: 10_000 };
// A node that has joined starts without its server rather than wait for it.
const RENEWAL_TIMEOUT_MS = 5000;
// Tokens and requested certificates allow for about this much.
const MAX_SKEW_MS = 60_000;

/** Gets this node new keys and certificates: by those that it has, or else by the token. It waits for a first server. */
export async function join(options: JoinOptions, signal: AbortSignal): Promise<Identity> {
  const { server, nodeName, clock, log } = options;
  const token = options.token && parseJoinToken(await readSecret(options.token), options.token.flag);
  const stored = await readIdentity(options.identityPath);
  const serverCa =
    stored && caHashOf(stored.serverCa) === (token?.caHash ?? caHashOf(stored.serverCa)) ? stored.serverCa : undefined;
  const own = serverCa !== undefined && stored?.nodeName === nodeName ? stored : undefined;
  if (own === undefined && token === undefined) {
    throw new OperatorError(`${nodeName} has not joined a cluster, and has no token`, {
      fix: "give --token, with what is in the server's /var/lib/proa/server/token",
    });
  }
  for (let failures = 1; ; failures++) {
    try {
      const identity = await enrol(
        options,
        { token, own, serverCa: serverCa ?? (await fetchCa(options, token, signal)) },
        signal,
      );
      await saveIdentity(options.identityPath, identity);
      return identity;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof StatusError && error.code < 500 && error.code !== 429) throw explainRefusal(error, options);
      if (error instanceof OperatorError && own === undefined) throw error;
      const fields = { server, why: describeFailure(error, clock.nowMs()) };
      log.warn(own ? "cannot renew this node's certificates, so going on with the old" : "cannot join yet", fields);
      if (own !== undefined) return own;
    }
    await sleep(clock, backoffMs(RETRY, failures), signal);
  }
}

export function endpointOf(server: string, identity: Identity, name: keyof protocol.NodeKeys): Endpoint {
  const { serverCa: ca, certificates, keys } = identity;
  return { server, serverName: protocol.SERVER_NAME, ca, cert: certificates[name], key: keys[name] };
}

async function enrol(
  { server, nodeName, addresses, password, clock, log }: JoinOptions,
  { token, own, serverCa }: { token: JoinToken | undefined; own: Identity | undefined; serverCa: string },
  signal: AbortSignal,
): Promise<Identity> {
  const keysBy = (make: (name: keyof protocol.NodeKeys) => string) =>
    Object.fromEntries(protocol.NODE_KEYS.map((name) => [name, make(name)])) as protocol.NodeKeys;
  const keys = keysBy(generateKey);
  const publicKeys = keysBy((name) => String(createPublicKey(keys[name]).export({ type: "spki", format: "pem" })));
  const body: protocol.JoinRequest = { nodeName, addresses, publicKeys };
  const headers = {
    [protocol.NODE_PASSWORD_HEADER]: password,
    ...(token && { authorization: authorizationOf(token) }),
  };
  const endpoint = own
    ? endpointOf(server, own, "kubelet")
    : { server, serverName: protocol.SERVER_NAME, ca: serverCa };
  const timeoutMs = own ? RENEWAL_TIMEOUT_MS : ANSWER_MS;
  const { text, dateMs } = await askServer(endpoint, { path: protocol.JOIN_PATH, headers, body, timeoutMs }, signal);
  const skewMs = Math.round((clock.nowMs() - dateMs) / 1000) * 1000;
  if (Math.abs(skewMs) > MAX_SKEW_MS) {
    const side = skewMs > 0 ? "ahead of" : "behind";
    log.warn(
      `this host's clock is ${side} the server's, and pods may refuse tokens and certificates: set both by NTP`,
      {
        by: formatDurationMs(Math.abs(skewMs)),
      },
    );
  }
  const { certificates, clientCa, settings }: protocol.JoinAnswer = JSON.parse(text);
  return { nodeName, serverCa, clientCa, keys, certificates, settings };
}

function explainRefusal(cause: StatusError, { server, nodeName, token }: JoinOptions): OperatorError {
  if (cause.code === 409) return nameTakenError(nodeName, cause);
  if (cause.code === 401) {
    const what = token
      ? "the token: it is wrong, or has expired or been deleted"
      : "this node's certificate: it has expired, and its Node has been deleted";
    const fix = 'give --token, with the server\'s /var/lib/proa/server/token or what "proa token create" prints there';
    return new OperatorError(`${server} refuses ${what}`, { fix, cause });
  }
  return new OperatorError(`cannot join ${server}: ${cause.message}`, {
    fix: "check that this is the URL of a proa server",
    cause,
  });
}
