import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { on, once } from "node:events";
import { connect, isIPv6 } from "node:net";
import type { Clock } from "../../clock/clock.ts";
import type { Resolver } from "./resolvers.ts";
import { frame, HEADER_BYTES, questionBytes, RCODE, RESPONSE_FLAG, rcodeOf, type Transport, unframe } from "./wire.ts";

// Each holds up to three sockets. Past this, queries fail at once.
const MAX_IN_FLIGHT = 512;
const NEXT_RESOLVER_MS = 400;
// Clients wait five seconds, and should hear of the failure before that.
const DEADLINE_MS = 3000;

/** Passes queries to the host's resolvers, unchanged but for their ID. */
export class Forwarder {
  readonly #resolvers: () => Promise<Resolver[]>;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  #inFlight = 0;
  /** Who answered last is asked first, so that a dead resolver delays one query and not all. */
  #favourite: string | undefined;

  constructor(resolvers: () => Promise<Resolver[]>, clock: Clock, signal: AbortSignal) {
    this.#resolvers = resolvers;
    this.#clock = clock;
    this.#signal = signal;
  }

  /** Undefined when no resolver gives an answer in time. */
  async forward(query: Buffer, transport: Transport): Promise<Buffer | undefined> {
    if (this.#inFlight >= MAX_IN_FLIGHT || this.#signal.aborted) return undefined;
    this.#inFlight++;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const cancelDeadline = this.#clock.after(DEADLINE_MS, end);
    this.#signal.addEventListener("abort", end);
    try {
      const rank = ({ address }: Resolver): number => (address === this.#favourite ? 0 : 1);
      const resolvers = (await this.#resolvers()).toSorted((a, b) => rank(a) - rank(b));
      const { reply, resolver } = await this.#race(resolvers, query, transport, ended.signal);
      this.#favourite = resolver.address;
      return withId(reply, query.readUInt16BE(0));
    } catch {
      return undefined;
    } finally {
      this.#signal.removeEventListener("abort", end);
      cancelDeadline();
      end();
      this.#inFlight--;
    }
  }

  /** Asks the first, and the rest too as soon as it fails or is slow. */
  async #race(
    [resolver, ...rest]: Resolver[],
    query: Buffer,
    transport: Transport,
    signal: AbortSignal,
  ): Promise<{ reply: Buffer; resolver: Resolver }> {
    signal.throwIfAborted();
    if (resolver === undefined) throw new Error("no resolver is left");
    const nextTurn = Promise.withResolvers<void>();
    const cancel = this.#clock.after(NEXT_RESOLVER_MS, nextTurn.resolve);
    const first = ask(resolver, query, transport, signal).then((reply) => ({ reply, resolver }));
    first.catch(() => nextTurn.resolve());
    const others = nextTurn.promise.then(() => this.#race(rest, query, transport, signal));
    return await Promise.any([first, others]).finally(cancel);
  }
}

// A new socket and a random ID for each query make a forged reply hard to land.
async function ask(resolver: Resolver, query: Buffer, transport: Transport, signal: AbortSignal): Promise<Buffer> {
  const sent = withId(query, randomInt(0x10000));
  for await (const reply of (transport === "udp" ? askByUdp : askByTcp)(resolver, sent, signal)) {
    if (!isReplyTo(sent, reply)) continue;
    if (rcodeOf(reply) === RCODE.serverFailure || rcodeOf(reply) === RCODE.refused) break;
    return reply;
  }
  throw new Error(`${resolver.address} gave no answer`);
}

async function* askByUdp({ address, port }: Resolver, query: Buffer, signal: AbortSignal): AsyncGenerator<Buffer> {
  await using socket = createSocket(isIPv6(address) ? "udp6" : "udp4");
  // An error that comes once nobody waits must not end the process.
  socket.on("error", () => {});
  socket.connect(port, address);
  await once(socket, "connect", { signal });
  socket.send(query);
  for await (const [message] of on(socket, "message", { signal })) yield message;
}

async function* askByTcp({ address, port }: Resolver, query: Buffer, signal: AbortSignal): AsyncGenerator<Buffer> {
  const socket = connect({ host: address, port, signal });
  socket.write(frame(query));
  yield* unframe(socket);
}

function isReplyTo(query: Buffer, reply: Buffer): boolean {
  if (reply.length < HEADER_BYTES || reply.readUInt16BE(0) !== query.readUInt16BE(0)) return false;
  if ((reply.readUInt16BE(2) & RESPONSE_FLAG) === 0) return false;
  // A server that cannot read a query, such as one without EDNS, may leave the question out.
  if (reply.readUInt16BE(4) === 0) return rcodeOf(reply) !== RCODE.noError;
  const [asked, answered] = [query, reply].map((message) => questionBytes(message)?.toString("latin1").toLowerCase());
  return asked === answered;
}

function withId(message: Buffer, id: number): Buffer {
  const copy = Buffer.from(message);
  copy.writeUInt16BE(id);
  return copy;
}
