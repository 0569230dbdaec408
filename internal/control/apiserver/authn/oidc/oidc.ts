import { createLocalJWKSet, decodeJwt, errors, type JSONWebKeySet, type JWTVerifyGetKey, jwtVerify } from "jose";
import { isRecord, type JsonObject } from "../../../../api/json.ts";
import type { User } from "../../../../api/user.ts";
import type { Clock } from "../../../../clock/clock.ts";
import type { Logger } from "../../../../log/logger.ts";
import { parseAnswer } from "../../outbound/json-call.ts";
import { OutsideServer } from "../../outbound/outside-server.ts";
import type { Issuer } from "./settings.ts";

interface Deps {
  clock: Clock;
  log: Logger;
}

const FETCH_TIMEOUT_MS = 10_000;
// Anyone can send a token that names an unknown key, and must not make us flood the provider.
const MIN_REFETCH_MS = 1000;
const MAX_KEY_AGE_MS = 3_600_000;
const NOT_BEFORE_LEEWAY_SECONDS = 300;

/** Tells whose a provider's ID token is. A provider is first asked when a token of its own comes. */
export function createOidc(issuers: readonly Issuer[], deps: Deps): (token: string) => Promise<User | undefined> {
  const providers = new Map(issuers.map((issuer) => [issuer.url, new Provider(issuer, deps)]));
  return async (token) => {
    const provider = providers.get(claimedIssuerOf(token) ?? "");
    return await provider?.identify(token).catch((error: unknown) => {
      deps.log.warn("refused an OIDC token", { issuer: provider.issuer.url, error });
      return undefined;
    });
  };
}

function claimedIssuerOf(token: string): string | undefined {
  try {
    return decodeJwt(token).iss;
  } catch {
    return undefined;
  }
}

class Provider {
  readonly issuer: Issuer;
  readonly #clock: Clock;
  #keys: { find: JWTVerifyGetKey; fetchedMs: number } | undefined;
  #lastFetch: { done: Promise<void>; startedMs: number; isRunning: boolean } | undefined;

  constructor(issuer: Issuer, { clock }: Deps) {
    this.issuer = issuer;
    this.#clock = clock;
  }

  async identify(token: string): Promise<User> {
    // A key that was withdrawn must stop working. But a provider that is down must not shut everyone out.
    if (this.#keys === undefined) await this.#refetch();
    else if (this.#clock.monotonicMs() - this.#keys.fetchedMs > MAX_KEY_AGE_MS) this.#refetch().catch(() => {});
    const claims = await this.#verify(token).catch(async (error: unknown) => {
      if (!(error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed))
        throw error;
      await this.#refetch();
      return await this.#verify(token);
    });
    if (Number(claims.exp) * 1000 < this.#clock.nowMs()) throw new Error("it has expired");
    return this.issuer.userOf(claims);
  }

  async #verify(token: string): Promise<JsonObject> {
    const { url, audiences, algorithms } = this.issuer;
    const options = {
      issuer: url,
      audience: [...audiences],
      algorithms,
      requiredClaims: ["exp"],
      currentDate: new Date(this.#clock.nowMs()),
      clockTolerance: NOT_BEFORE_LEEWAY_SECONDS,
    };
    try {
      return (await jwtVerify(token, this.#keys?.find ?? createLocalJWKSet({ keys: [] }), options)).payload;
    } catch (error) {
      if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
      for await (const key of error) {
        const verified = await jwtVerify(token, key, options).catch(() => undefined);
        if (verified !== undefined) return verified.payload;
      }
      throw new errors.JWSSignatureVerificationFailed();
    }
  }

  #refetch(): Promise<void> {
    const [last, startedMs] = [this.#lastFetch, this.#clock.monotonicMs()];
    if (last !== undefined && (last.isRunning || startedMs - last.startedMs < MIN_REFETCH_MS)) return last.done;
    const done = this.#fetchKeys().finally(() => Object.assign(fetch, { isRunning: false }));
    const fetch = { done, startedMs, isRunning: true };
    this.#lastFetch = fetch;
    return done;
  }

  async #fetchKeys(): Promise<void> {
    const { issuer, jwks_uri: keysUrl } = await this.#get(this.issuer.discoveryUrl);
    if (issuer !== this.issuer.url) throw new Error(`the provider calls itself ${JSON.stringify(issuer)}`);
    if (typeof keysUrl !== "string" || URL.parse(keysUrl)?.protocol !== "https:") {
      throw new Error("the provider's jwks_uri is not an https:// URL");
    }
    const find = createLocalJWKSet((await this.#get(keysUrl)) as unknown as JSONWebKeySet);
    this.#keys = { find, fetchedMs: this.#clock.monotonicMs() };
  }

  async #get(url: string): Promise<JsonObject> {
    const server = new OutsideServer({ server: url, ca: this.issuer.ca }, this.#clock);
    const answer = parseAnswer(await server.call(undefined, { timeoutMs: FETCH_TIMEOUT_MS }));
    return isRecord(answer) ? answer : {};
  }
}
