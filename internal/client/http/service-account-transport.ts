import type { APIGroupDiscovery } from "../../api/generated/apidiscovery-v2.ts";
import type { TokenRequest } from "../../api/generated/authentication-v1.ts";
import { SERVICE_ACCOUNTS } from "../../api/generated/core-v1.ts";
import type { Key } from "../../api/object.ts";
import { hasReason, ignoring } from "../../api/status.ts";
import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Client } from "../client.ts";
import type { Call, Transport, WatchEvent } from "../transport.ts";

export interface ServiceAccountOptions {
  account: Key;
  /** One who may create the account, and tokens for it. */
  issuer: Client;
  clock: Clock;
  transportWith(token: string): Transport;
}

interface Login {
  transport: Promise<Transport>;
  renewAtMs: number;
}

const TOKEN_SECONDS = 3600;
// An API server may cut a token's life to as little as ten minutes.
const RENEW_AFTER_MS = 480_000;

/** Acts as a service account. It makes the account and asks for tokens when a call needs them, and has no timer. */
export class ServiceAccountTransport implements Transport {
  readonly #options: ServiceAccountOptions;
  #login: Login | undefined;

  constructor(options: ServiceAccountOptions) {
    this.#options = options;
  }

  call(call: Call): Promise<unknown> {
    return this.#send((transport) => transport.call(call), call.signal);
  }

  async watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void> {
    try {
      await this.#send((transport) => transport.watch(call, onEvent), call.signal);
    } catch (error) {
      if (!call.signal?.aborted) throw error;
    }
  }

  discover(signal?: AbortSignal): Promise<APIGroupDiscovery[]> {
    return this.#send((transport) => transport.discover(signal), signal);
  }

  async #send<T>(send: (transport: Transport) => Promise<T>, signal?: AbortSignal, isRepeat = false): Promise<T> {
    const login = this.#currentLogin();
    try {
      return await send(await (signal ? abortable(login.transport, signal) : login.transport));
    } catch (error) {
      // The account was deleted, or the key has changed. Nothing was done, so the call can be made again.
      if (!hasReason(error, "Unauthorized") || isRepeat) throw error;
      login.renewAtMs = -Infinity;
      return await this.#send(send, signal, true);
    }
  }

  #currentLogin(): Login {
    const nowMs = this.#options.clock.monotonicMs();
    if (this.#login !== undefined && nowMs < this.#login.renewAtMs) return this.#login;
    const login = { transport: this.#logIn(), renewAtMs: nowMs + RENEW_AFTER_MS };
    login.transport.catch(() => {
      login.renewAtMs = -Infinity;
    });
    this.#login = login;
    return login;
  }

  async #logIn(): Promise<Transport> {
    const { account, issuer, transportWith } = this.#options;
    const body = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      spec: { expirationSeconds: TOKEN_SECONDS },
    };
    const ask = () => issuer.createOn<TokenRequest>(SERVICE_ACCOUNTS, account, body, { subresource: "token" });
    try {
      const issued = await ignoring("NotFound", ask());
      if (issued === undefined) await ignoring("AlreadyExists", issuer.create(SERVICE_ACCOUNTS, { metadata: account }));
      return transportWith((issued ?? (await ask())).status.token);
    } catch (cause) {
      // Not a StatusError: a caller would take its NotFound to be about the object that it asked for.
      throw new Error(`cannot get a token for the service account ${account.name}: ${messageOf(cause)}`, { cause });
    }
  }
}
