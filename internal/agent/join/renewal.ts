import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { backoffMs, sleep } from "../../clock/clock.ts";
import { DATE_CHECK_MS, reasonByDate } from "../../pki/leaf.ts";
import { type Identity, renewalRequestPath } from "./identity.ts";
import { type JoinOptions, join } from "./join.ts";

const RETRY = { initialMs: DATE_CHECK_MS, maxMs: 60_000 };
// A clock that is far ahead finds even a new certificate near its end.
const MIN_LIFE_MS = 3_600_000;
// One that is far behind never does.
const MAX_LIFE_MS = 240 * 86_400_000;

/** Gets a running node new certificates: before their end, for a new address, and when the server refuses them. */
export class Renewal {
  identity: Identity;
  readonly #options: JoinOptions;
  readonly #listeners = new Set<(identity: Identity) => void>();
  #parsed: { of: Identity; certificate: X509Certificate } | undefined;
  #reason: string | undefined;
  #renewedMs: number;
  #wasDueAtOnce: boolean;

  /** `options.server` is read at each renewal. */
  constructor(options: JoinOptions, identity: Identity) {
    this.identity = identity;
    this.#options = options;
    this.#renewedMs = options.clock.monotonicMs();
    this.#wasDueAtOnce = this.#reasonByDate() !== undefined;
  }

  subscribe(listener: (identity: Identity) => void): void {
    this.#listeners.add(listener);
  }

  request(reason: string, addresses = this.#options.addresses): void {
    this.#reason = reason;
    this.#options.addresses = addresses;
  }

  /** It looks at the clock often, since that can be set forward at any moment. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#options;
    for (let failures = 0; ; ) {
      await sleep(clock, backoffMs(RETRY, failures), signal);
      const reason = this.#reason ?? this.#reasonNow();
      if (reason === undefined) continue;
      this.#reason = undefined;
      if (failures === 0) log.info("renewing this node's certificates", { reason });
      const isRenewed = await this.#renew(signal).catch((error: unknown) => {
        signal.throwIfAborted();
        log.warn("cannot renew this node's certificates", { error });
      });
      failures = isRenewed ? 0 : failures + 1;
      if (!isRenewed) this.#reason ??= reason;
    }
  }

  #reasonNow(): string | undefined {
    const { clock, identityPath } = this.#options;
    if (existsSync(renewalRequestPath(identityPath))) return "the operator has asked for it";
    const ageMs = clock.monotonicMs() - this.#renewedMs;
    if (this.#wasDueAtOnce && ageMs < MIN_LIFE_MS) return undefined;
    return ageMs > MAX_LIFE_MS ? "they are old" : this.#reasonByDate();
  }

  #reasonByDate(): string | undefined {
    if (this.#parsed?.of !== this.identity) {
      this.#parsed = { of: this.identity, certificate: new X509Certificate(this.identity.certificates.kubelet) };
    }
    return reasonByDate(this.#parsed.certificate, this.#options.clock.nowMs());
  }

  async #renew(signal: AbortSignal): Promise<boolean> {
    const identity = await join(this.#options, signal);
    if (identity.certificates.kubelet === this.identity.certificates.kubelet) return false;
    this.identity = identity;
    this.#renewedMs = this.#options.clock.monotonicMs();
    this.#wasDueAtOnce = this.#reasonByDate() !== undefined;
    for (const listener of this.#listeners) listener(identity);
    await rm(renewalRequestPath(this.#options.identityPath), { force: true });
    return true;
  }
}
