import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Logger } from "../../log/logger.ts";
import { type Channel, HANDSHAKE_MS } from "./channel.ts";
import type { MemberId, Membership } from "./core/types.ts";
import { LIMITS, MAX_FRAME_BYTES, TICK_MS } from "./limits.ts";
import type { Hello, Network } from "./network.ts";

const RECEIPT_DELAY_MS = 500;
const MAX_UNSENT_BYTES = LIMITS.windowBytes + 2 * MAX_FRAME_BYTES;
const MAX_WAITING_FRAMES = 64;

export interface LinksParts<Frame> {
  network: Network;
  clock: Clock;
  log: Logger;
  /** The newest in the log. */
  membership: () => Membership;
  onFrame: (from: MemberId, frame: Frame) => void;
}

interface Link<Frame> {
  url: string;
  channel?: Channel;
  /** Sent once the connection is up. */
  waiting: Frame[];
  unansweredSinceMs?: number | undefined;
  failedAtMs?: number;
}

/** One connection to each peer, made when there is something to send. A frame that cannot go now is dropped. */
export class Links<Frame> {
  readonly #parts: LinksParts<Frame>;
  readonly #outgoing = new Map<MemberId, Link<Frame>>();
  readonly #incoming = new Map<MemberId, Channel>();
  /** A member that has moved needs answers before its new address can be committed. */
  readonly #announced = new Map<MemberId, { url: string; insteadOf: string | undefined }>();
  readonly #unreachable = new Set<MemberId>();

  constructor(parts: LinksParts<Frame>) {
    this.#parts = parts;
  }

  urlOf(id: MemberId): string | undefined {
    const [listed, announced] = [this.#listedUrl(id), this.#announced.get(id)];
    return announced !== undefined && (listed === undefined || listed === announced.insteadOf) ? announced.url : listed;
  }

  noteAddress({ from, peerUrl }: Hello): void {
    this.#announced.set(from, { url: peerUrl, insteadOf: this.#listedUrl(from) });
  }

  send(to: MemberId, frame: Frame): void {
    const url = this.urlOf(to);
    if (url === undefined) return;
    const nowMs = this.#parts.clock.monotonicMs();
    let link = this.#outgoing.get(to);
    // After a partition, TCP's own back-off could keep a connection silent for minutes.
    const isSilent = nowMs - (link?.unansweredSinceMs ?? nowMs) > HANDSHAKE_MS;
    const isRetryDue = nowMs - (link?.failedAtMs ?? nowMs) >= TICK_MS;
    if (link === undefined || link.url !== url || isSilent || isRetryDue) {
      link?.channel?.socket.destroy(new Error("it does not answer"));
      link = { url, waiting: [] };
      this.#outgoing.set(to, link);
      void this.#maintain(to, link);
    }
    if (link.channel !== undefined) {
      link.unansweredSinceMs ??= nowMs;
      if (link.channel.socket.writableLength < MAX_UNSENT_BYTES) link.channel.send(frame);
    } else if (link.failedAtMs === undefined && link.waiting.length < MAX_WAITING_FRAMES) link.waiting.push(frame);
  }

  /** Reads a peer's link to us until it ends. */
  async serve(hello: Hello, channel: Channel): Promise<void> {
    const { clock, network, onFrame } = this.#parts;
    const { from } = hello;
    this.#incoming.get(from)?.[Symbol.dispose]();
    this.#incoming.set(from, channel);
    // It is back, so an answer need not wait for the next try.
    if (this.#outgoing.get(from)?.failedAtMs !== undefined) this.#outgoing.delete(from);
    let cancelReceipt: (() => void) | undefined;
    channel.onActivity = () => {
      cancelReceipt ??= clock.after(RECEIPT_DELAY_MS, () => {
        cancelReceipt = undefined;
        channel.send("received");
      });
    };
    try {
      for (;;) {
        const frame = await channel.receive<Frame>();
        // It hears why when it dials again.
        if (network.judge(hello).kind !== "welcome") return;
        onFrame(from, frame);
      }
    } finally {
      cancelReceipt?.();
      if (this.#incoming.get(from) === channel) this.#incoming.delete(from);
    }
  }

  async #maintain(to: MemberId, link: Link<Frame>): Promise<void> {
    const { clock, log, network } = this.#parts;
    const isCurrent = (): boolean => this.#outgoing.get(to) === link;
    try {
      using channel = await network.dial(link.url, "link", to);
      if (this.#unreachable.delete(to)) log.info("a peer is in reach again", { url: link.url });
      link.channel = channel;
      for (const frame of link.waiting.splice(0)) channel.send(frame);
      while (isCurrent()) {
        await channel.receive();
        link.unansweredSinceMs = undefined;
      }
    } catch (error) {
      if (link.channel === undefined && !network.isClosed && !this.#unreachable.has(to)) {
        this.#unreachable.add(to);
        log.warn("cannot reach a peer", { url: link.url, error: messageOf(error) });
      }
    }
    // A connection that had been up is made again at once.
    if (link.channel !== undefined && isCurrent()) this.#outgoing.delete(to);
    link.failedAtMs = clock.monotonicMs();
  }

  #listedUrl(id: MemberId): string | undefined {
    return this.#parts.membership().members.find((member) => member.id === id)?.peerUrl;
  }
}
