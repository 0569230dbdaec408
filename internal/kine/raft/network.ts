import { once } from "node:events";
import type { Socket } from "node:net";
import {
  createSecureContext,
  createServer,
  type SecureContext,
  type SecureContextOptions,
  type Server,
} from "node:tls";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import type { Credential } from "../../pki/credential.ts";
import { addressOf, Channel, HANDSHAKE_MS } from "./channel.ts";
import type { MemberId, Membership } from "./core/types.ts";

const PROTOCOL = 1;
const MAX_CONNECTIONS = 256;

export interface PeerTls {
  /** Whoever has a certificate from this CA is trusted with the whole store. */
  ca: string;
  /** Must name the host in this member's URL. */
  serving: Credential;
  client: Credential;
}

export type Purpose = "link" | "call" | "snapshot";

/** The first frame of each connection. */
export interface Hello {
  protocol: number;
  purpose: Purpose;
  /** Empty from a joiner. */
  clusterId: string;
  from: MemberId;
  peerUrl: string;
  /** Absent from a joiner, which asks whoever is there. */
  to?: MemberId | undefined;
}

export type Verdict = { kind: "welcome" } | { kind: "removed" } | { kind: "refused"; reason: string };

export interface NetworkParts {
  id: MemberId;
  peerUrl: string;
  tls: PeerTls;
  log: Logger;
  /** As applied: a removal that is only in the log may yet be undone. */
  membership: () => Membership;
  serve: (hello: Hello, channel: Channel) => Promise<void>;
  /** A peer says that this member has been removed. */
  onRemoved: () => void;
}

/** This member's end of mutual TLS with its peers. It lets through only what is meant for this member and cluster. */
export class Network implements AsyncDisposable {
  readonly #parts: NetworkParts;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  #client: SecureContext;
  #peerUrl: string;
  #isClosed = false;

  constructor(parts: NetworkParts) {
    this.#parts = parts;
    this.#peerUrl = parts.peerUrl;
    const { ca, serving, client } = parts.tls;
    this.#client = createSecureContext(contextOf(ca, client));
    const demands = { requestCert: true, rejectUnauthorized: true, handshakeTimeout: HANDSHAKE_MS };
    this.#server = createServer({ ...contextOf(ca, serving), ...demands }, (socket) =>
      this.#admit(new Channel(socket)),
    );
    this.#server.maxConnections = MAX_CONNECTIONS;
    this.#server.on("connection", (socket: Socket) => this.#track(socket));
    this.#server.on("tlsClientError", (_error, socket) => socket.destroy());
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get peerUrl(): string {
    return this.#peerUrl;
  }

  /** Each new connection announces the URL, so the old ones end. */
  async move(peerUrl: string, listenAddress: string): Promise<void> {
    this.#peerUrl = peerUrl;
    this.#server.close().removeAllListeners("error");
    for (const socket of this.#sockets) socket.destroy();
    await this.listen(listenAddress);
  }

  async listen(address: string | undefined): Promise<void> {
    const { host, port } = addressOf(this.#peerUrl);
    try {
      await once(this.#server.listen(port, address ?? host), "listening");
    } catch (cause) {
      throw new OperatorError(`cannot listen for the store's peers: ${messageOf(cause)}`, {
        fix: `check that ${address ?? host} is this machine's, and that nothing holds the port ("ss -ltnp sport = :${port}")`,
        cause,
      });
    }
    this.#server.on("error", (error) => this.#parts.log.warn("cannot accept a peer's connection", { error }));
  }

  replaceTls({ ca, serving, client }: PeerTls): void {
    const context = createSecureContext(contextOf(ca, client));
    this.#server.setSecureContext(contextOf(ca, serving));
    this.#client = context;
  }

  async dial(url: string, purpose: Purpose, to: MemberId | undefined): Promise<Channel> {
    const [{ id, membership, onRemoved }, peerUrl] = [this.#parts, this.#peerUrl];
    if (this.#isClosed) throw new Error("the store is closed");
    using opening = new DisposableStack();
    const channel = opening.use(Channel.dial(url, this.#client));
    this.#track(channel.socket);
    channel.socket.setTimeout(HANDSHAKE_MS);
    const hello: Hello = { protocol: PROTOCOL, purpose, clusterId: membership().clusterId, from: id, peerUrl, to };
    channel.send(hello);
    const verdict = await channel.receive<Verdict>();
    if (verdict.kind === "removed") onRemoved();
    if (verdict.kind !== "welcome") throw new Error(verdict.kind === "refused" ? verdict.reason : "we were removed");
    channel.socket.setTimeout(0);
    opening.move();
    return channel;
  }

  judge({ protocol, clusterId, from, to }: Hello): Verdict {
    const refused = (reason: string): Verdict => ({ kind: "refused", reason });
    const ours = this.#parts.membership();
    if (protocol !== PROTOCOL) return refused(`that server speaks version ${PROTOCOL} of the peers' protocol`);
    if (ours.removed.includes(from)) return { kind: "removed" };
    if (clusterId !== "" && ours.clusterId !== "" && clusterId !== ours.clusterId) {
      return refused("the server at that address is in another cluster");
    }
    return (to ?? this.#parts.id) === this.#parts.id ? { kind: "welcome" } : refused("another member has that address");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  async #admit(channel: Channel): Promise<void> {
    using _closing = channel;
    const address = channel.socket.remoteAddress;
    try {
      channel.socket.setTimeout(HANDSHAKE_MS);
      const hello = await channel.receive<Hello>();
      const verdict = this.judge(hello);
      await channel.deliver(verdict);
      channel.socket.setTimeout(0);
      if (verdict.kind === "welcome") await this.#parts.serve(hello, channel);
    } catch (error) {
      this.#parts.log.debug("a peer's connection ended", { address, error });
    }
  }

  #track(socket: Socket): void {
    this.#sockets.add(socket);
    socket.once("close", () => this.#sockets.delete(socket));
  }
}

function contextOf(ca: string, { certificate, key }: Credential): SecureContextOptions {
  // With no CA, Node would trust the public ones.
  if (ca.trim() === "") throw new Error("the store's peers have no CA");
  return { ca, cert: certificate, key, minVersion: "TLSv1.3" };
}
