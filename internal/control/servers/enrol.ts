import { StatusError } from "../../api/status.ts";
import { backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import { readSecret } from "../../config/secret-source.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { SERVER_JOIN_PATH, SERVER_NAME, type ServerJoinAnswer, type ServerJoinRequest } from "../../join/protocol.ts";
import { ANSWER_MS, askServer, authorizationOf, describeFailure, fetchCa } from "../../join/request.ts";
import { type JoinToken, parseJoinToken } from "../../join/token.ts";
import {
  type ClusterKeys,
  openClusterKeys,
  readClusterKeys,
  writeClusterKeys,
} from "../../kine/snapshot/cluster-keys.ts";
import type { Logger } from "../../log/logger.ts";
import { sharedSettingsOf } from "./shared-settings.ts";

export interface EnrolDeps {
  config: ServerConfig;
  /** `server` in the data directory. */
  directory: string;
  clock: Clock;
  log: Logger;
}

const RETRY = { initialMs: 250, maxMs: 10_000 };
export const SERVER_CA_FILE = "tls/server-ca.crt";

/** Gets the cluster's keys from a server that runs, and waits for one. Resolves with the URLs of the store's members. */
export async function enrolServer(deps: EnrolDeps, server: string, signal: AbortSignal): Promise<string[]> {
  const { config, directory, clock, log } = deps;
  const own = await readClusterKeys(directory);
  const token = await serverTokenOf(deps, own);
  const body: ServerJoinRequest = { settings: sharedSettingsOf(config) };
  const request = {
    path: SERVER_JOIN_PATH,
    headers: { authorization: authorizationOf(token) },
    body,
    timeoutMs: ANSWER_MS,
  };
  for (let failures = 1; ; failures++) {
    try {
      const ca = await fetchCa({ server, log }, token, signal);
      refuseOtherCluster(directory, own, ca);
      const { text } = await askServer({ server, serverName: SERVER_NAME, ca }, request, signal);
      const answer: ServerJoinAnswer = JSON.parse(text);
      const keys = await openClusterKeys(Buffer.from(answer.keys, "base64"), token.secret);
      if (keys === undefined) throw new StatusError(401, "Unauthorized", "the keys do not open");
      await writeClusterKeys(directory, keys);
      return answer.peerUrls;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof OperatorError) throw error;
      if (error instanceof StatusError && error.code < 500 && error.code !== 429) throw explainRefusal(error, server);
      log.warn("cannot join yet", { server, why: describeFailure(error, clock.nowMs()) });
    }
    await sleep(clock, backoffMs(RETRY, failures), signal);
  }
}

/** The one that was given, or else the one from an earlier start. */
export async function serverTokenOf({ config }: EnrolDeps, own: ClusterKeys): Promise<JoinToken> {
  const given = config.tokens.server;
  const text = given ? await readSecret(given) : own.token?.trim();
  if (text !== undefined) return parseJoinToken(text, given?.flag ?? "the server's token file");
  throw new OperatorError("a further server needs the cluster's token", {
    fix: "give --token, with what is in the first server's /var/lib/proa/server/token",
  });
}

export function refuseOtherCluster(directory: string, own: ClusterKeys, serverCa: string): void {
  const bare = (pem: string): string => pem.replace(/\s/g, "");
  if (bare(own[SERVER_CA_FILE] ?? serverCa) === bare(serverCa)) return;
  throw new OperatorError(`${directory} holds the keys of another cluster than the one to join`, {
    fix: "check the URL; or, if nothing there is needed, move that folder aside. Nothing has been changed",
  });
}

function explainRefusal(cause: StatusError, server: string): OperatorError {
  if (cause.code === 401) {
    return new OperatorError(`${server} refuses the token`, {
      fix: "give the one in its /var/lib/proa/server/token: an agent's or a bootstrap token admits no server",
      cause,
    });
  }
  const [problem, fix = "check that this is the URL of a proa server"] = cause.message.split("\n  fix: ");
  return new OperatorError(`cannot join ${server}: ${problem}`, { fix, cause });
}
