import { type ClientHttp2Session, type ClientHttp2Stream, connect, type OutgoingHttpHeaders } from "node:http2";
import { connect as connectPlainly, type Socket } from "node:net";
import { connect as connectSecurely, createSecureContext, type SecureContext } from "node:tls";
import { parseIp } from "../net/ip.ts";
import type { ChannelOptions } from "./client.ts";
import { placeOf } from "./target.ts";

const CONNECT_TIMEOUT_MS = 20_000;
const STREAM_WINDOW_BYTES = 1024 * 1024;
const SESSION_WINDOW_BYTES = 16 * 1024 * 1024;

interface Link {
  session: ClientHttp2Session;
  /** Resolves to whether the peer has spoken HTTP/2. */
  greeted: Promise<boolean>;
  isUp: boolean;
  calls: number;
  pinger?: NodeJS.Timeout | undefined;
}

/** HTTP/2 to one peer. Only calls keep the process alive. Its times are the machine's, as are the sockets. */
export class Connection implements Disposable {
  readonly #target: string;
  readonly #secureContext: SecureContext | undefined;
  readonly #keepAliveMs: number | undefined;
  #link: Link | undefined;
  #isDisposed = false;

  constructor(target: string, { tls, keepAliveMs }: ChannelOptions) {
    this.#target = target;
    this.#secureContext = tls && createSecureContext(tls);
    this.#keepAliveMs = keepAliveMs;
  }

  async isReachable(timeoutMs: number): Promise<boolean> {
    if (this.#isDisposed) return false;
    const { isUp, greeted } = this.#current();
    if (isUp) return true;
    const late = Promise.withResolvers<boolean>();
    const timer = setTimeout(late.resolve, timeoutMs, false);
    return await Promise.race([greeted, late.promise]).finally(() => clearTimeout(timer));
  }

  request(headers: OutgoingHttpHeaders): ClientHttp2Stream {
    if (this.#isDisposed) throw new Error("the channel is closed");
    const link = this.#current();
    const { session } = link;
    const stream = session.request(headers);
    if (++link.calls === 1) {
      session.ref();
      link.pinger = this.#pingOften(link);
    }
    return stream.once("close", () => {
      if (--link.calls > 0) return;
      clearInterval(link.pinger);
      if (this.#isDisposed) session.destroy();
      else session.unref();
    });
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    if (this.#link?.calls === 0) this.#link.session.destroy();
  }

  #current(): Link {
    const session = this.#link?.session;
    // A peer that is going away has its session closed, and finishes the calls on it.
    if (this.#link === undefined || session?.closed || session?.destroyed) this.#link = this.#open();
    return this.#link;
  }

  #open(): Link {
    const authority = this.#target.startsWith("unix://") ? "localhost" : this.#target;
    const session = connect(`${this.#secureContext ? "https" : "http"}://${authority}`, {
      createConnection: () => this.#dial(),
      settings: { initialWindowSize: STREAM_WINDOW_BYTES, enablePush: false },
      // Past its limit Node resets streams, and one message can be larger than any limit.
      maxSessionMemory: Number.MAX_SAFE_INTEGER,
    });
    const { promise: greeted, resolve } = Promise.withResolvers<boolean>();
    const link: Link = { session, greeted, isUp: false, calls: 0 };
    const timer = setTimeout(() => session.destroy(new Error("the peer did not answer")), CONNECT_TIMEOUT_MS).unref();
    const settle = (isUp: boolean): void => {
      clearTimeout(timer);
      link.isUp = isUp;
      resolve(isUp);
    };
    // Each call hears of an error through its stream.
    session.on("error", () => settle(false)).once("close", () => settle(false));
    session.once("remoteSettings", () => {
      if (!session.destroyed) session.setLocalWindowSize(SESSION_WINDOW_BYTES);
      settle(true);
    });
    session.unref();
    return link;
  }

  #dial(): Socket {
    const [place, secureContext] = [placeOf(this.#target), this.#secureContext];
    if ("path" in place) return connectPlainly(place);
    if (secureContext === undefined) return connectPlainly(place).setNoDelay();
    const servername = parseIp(place.host) === undefined ? place.host : undefined;
    return connectSecurely({ ...place, servername, secureContext, ALPNProtocols: ["h2"] }).setNoDelay();
  }

  #pingOften(link: Link): NodeJS.Timeout | undefined {
    const [{ session }, periodMs] = [link, this.#keepAliveMs];
    if (periodMs === undefined) return undefined;
    return setInterval(() => {
      if (!link.isUp || session.destroyed) return;
      let isAnswered = false;
      session.ping((error) => (isAnswered = error === null));
      // After a pause of this process, the answer may be waiting to be read.
      const judge = () => setImmediate(() => isAnswered || session.destroy(new Error("a ping got no answer")));
      setTimeout(judge, periodMs / 2).unref();
    }, periodMs).unref();
  }
}
