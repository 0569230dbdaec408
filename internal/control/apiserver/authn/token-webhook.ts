import { conform } from "../../../api/codec/conform.ts";
import { TOKEN_REVIEWS, type TokenReview } from "../../../api/generated/authentication-v1.ts";
import { structForResource } from "../../../api/schema.ts";
import { AnswerMemory } from "../../../client/answer-memory.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { AuthenticationArguments } from "../../../config/authentication-arguments.ts";
import type { Logger } from "../../../log/logger.ts";
import { parseAnswer } from "../outbound/json-call.ts";
import { OutsideServer } from "../outbound/outside-server.ts";
import type { Identified } from "./bearer-token.ts";

/** `implied` are the audiences of a token for which the webhook names none. */
export type TokenWebhook = (
  token: string,
  audiences: { wanted: readonly string[]; implied: string[] },
) => Promise<Identified | undefined>;

const TIMEOUT_MS = 30_000;

/** Asks a remote service about each token that nothing else knows. While that fails, such tokens are refused. */
export async function openTokenWebhook(
  { kubeconfig, version, ttlMs }: NonNullable<AuthenticationArguments["webhook"]>,
  { clock, log }: { clock: Clock; log: Logger },
): Promise<TokenWebhook> {
  const server = await OutsideServer.fromKubeconfig(kubeconfig, clock);
  const memory = new AnswerMemory<TokenReview["status"]>(clock, () => ttlMs);
  const typeMeta = { kind: TOKEN_REVIEWS.kind, apiVersion: `${TOKEN_REVIEWS.group}/${version}` };
  return async (token, { wanted, implied }) => {
    const review = JSON.stringify({
      ...typeMeta,
      metadata: {},
      spec: { token, audiences: wanted },
      status: { user: {} },
    });
    const ask = async (): Promise<TokenReview["status"]> => {
      const answer = parseAnswer(await server.call(review, { timeoutMs: TIMEOUT_MS }));
      return conform<TokenReview>(structForResource(TOKEN_REVIEWS), answer).status;
    };
    const status = await memory.recall(review, ask).catch((error: unknown) => {
      // The webhook's own words may quote what it was sent.
      log.warn("the token webhook failed", { error: String(error).replaceAll(token, "[token]") });
    });
    const { username, uid, groups = [], extra } = status?.user ?? {};
    const audiences = status?.audiences?.length ? wanted.filter((it) => status.audiences?.includes(it)) : implied;
    if (!status?.authenticated || !username || audiences.length === 0) return undefined;
    return { user: { username, uid, groups, extra }, audiences };
  };
}
