import type { TokenRequest, TokenRequestStatus } from "../../api/generated/authentication-v1.ts";
import { type Pod, SERVICE_ACCOUNTS, type ServiceAccountTokenProjection } from "../../api/generated/core-v1.ts";
import type { Client } from "../../client/client.ts";
import type { Clock } from "../../clock/clock.ts";
import { CLOCK_STEP_MS } from "../../clock/steps.ts";

type Wish = Pick<ServiceAccountTokenProjection, "audience" | "expirationSeconds">;

interface Issued {
  status: TokenRequestStatus;
  refreshAfterMs: number;
  atWallMs: number;
  atMonotonicMs: number;
}

const REFRESH_AT_SHARE = 0.8;
const MAX_AGE_MS = 24 * 3_600_000;
// A server that disagrees about the time may be set right at any moment, unseen from here, and then refuses the token.
const MAX_SKEW_MS = 300_000;
const SKEWED_AGE_MS = 60_000;
const DEFAULT_EXPIRATION_SECONDS = 3600;

/** One pod's service-account tokens, each bound to the pod. */
export class PodTokens {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #issued = new Map<string, Issued>();

  constructor(client: Client, clock: Clock) {
    this.#client = client;
    this.#clock = clock;
  }

  async get(pod: Pod, wish: Wish, signal: AbortSignal): Promise<string> {
    return (await this.statusOf(pod, wish, signal)).token;
  }

  async statusOf({ metadata, spec }: Pod, wish: Wish, signal: AbortSignal): Promise<TokenRequestStatus> {
    const { audience, expirationSeconds = DEFAULT_EXPIRATION_SECONDS } = wish;
    const key = JSON.stringify([audience, expirationSeconds]);
    const known = this.#issued.get(key);
    if (known !== undefined && this.#remainingMs(known) > 0) return known.status;
    const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: metadata.name, uid: metadata.uid };
    const answer = await this.#client.createOn<TokenRequest>(
      SERVICE_ACCOUNTS,
      { namespace: metadata.namespace, name: spec.serviceAccountName ?? "default" },
      {
        apiVersion: "authentication.k8s.io/v1",
        kind: "TokenRequest",
        spec: { audiences: audience ? [audience] : undefined, expirationSeconds, boundObjectRef },
      },
      { subresource: "token", signal },
    );
    // The server may grant less time than was asked for.
    const lifeMs = (answer.spec.expirationSeconds ?? expirationSeconds) * 1000;
    const skewMs = Math.abs(Date.parse(answer.status.expirationTimestamp ?? "") - lifeMs - this.#clock.nowMs());
    this.#issued.set(key, {
      status: answer.status,
      refreshAfterMs: Math.min(skewMs > MAX_SKEW_MS ? SKEWED_AGE_MS : MAX_AGE_MS, lifeMs * REFRESH_AT_SHARE),
      atWallMs: this.#clock.nowMs(),
      atMonotonicMs: this.#clock.monotonicMs(),
    });
    return answer.status;
  }

  /** How long until the first token must be replaced. Infinite where there is none. */
  refreshInMs(): number {
    return Math.min(...[...this.#issued.values()].map((issued) => this.#remainingMs(issued)));
  }

  // Expiry goes by wall time, which also runs while the host is suspended. After a step back a token is not valid yet.
  #remainingMs({ refreshAfterMs, atWallMs, atMonotonicMs }: Issued): number {
    const [wallMs, monotonicMs] = [this.#clock.nowMs() - atWallMs, this.#clock.monotonicMs() - atMonotonicMs];
    return wallMs < monotonicMs - CLOCK_STEP_MS ? 0 : refreshAfterMs - Math.max(wallMs, monotonicMs);
  }
}
