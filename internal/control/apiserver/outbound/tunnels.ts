import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import { Duplex } from "node:stream";
import { TUNNEL_OPTIONS, TUNNEL_WINDOW_BYTES } from "../../../join/protocol.ts";
import { hostAndPort } from "../../../net/ip.ts";

/** For `cluster.shared`. */
export const createTunnels = (): Tunnels => new Tunnels();

/** A port as a node sees it. */
export interface Destination {
  nodeName: string;
  host: string;
  port: number;
}

/** The other servers, where there can be any. */
export interface OtherEnds {
  /** Tells them that the node's tunnel is about to end here. */
  claim(nodeName: string): Promise<void>;
  /** Undefined if the node's tunnel ends at none of them. */
  relay(destination: Destination): ClientHttp2Stream | undefined;
}

/** The connections that agents have opened, through which the server reaches their kubelets and pods. */
export class Tunnels {
  others: OtherEnds | undefined;
  readonly #sessions = new Map<string, ClientHttp2Session>();

  /** Takes the place of the node's last, which may be dead with nobody the wiser. */
  attach(nodeName: string, socket: Duplex): void {
    const session = connect("https://node", { ...TUNNEL_OPTIONS, createConnection: () => socket });
    session.on("connect", () => session.destroyed || session.setLocalWindowSize(TUNNEL_WINDOW_BYTES));
    session
      .on("error", () => {})
      .on("close", () => this.#sessions.get(nodeName) === session && this.#sessions.delete(nodeName));
    this.drop(nodeName);
    this.#sessions.set(nodeName, session);
  }

  drop(nodeName: string): void {
    this.#sessions.get(nodeName)?.destroy(new Error("the node's tunnel was closed"));
    this.#sessions.delete(nodeName);
  }

  dropAll(): void {
    for (const nodeName of this.#sessions.keys()) this.drop(nodeName);
  }

  /** Undefined if the node has no tunnel. Like a socket, it emits `connect` or `error`. */
  open(destination: Destination, { autoDestroy = true } = {}): Duplex | undefined {
    const stream = this.#request(destination) ?? this.others?.relay(destination);
    return stream && asSocket(stream, destination, autoDestroy);
  }

  /** The same, for a tunnel that ends at this server. */
  openHere(destination: Destination): Duplex | undefined {
    const stream = this.#request(destination);
    return stream && asSocket(stream, destination, true);
  }

  #request({ nodeName, host, port }: Destination): ClientHttp2Stream | undefined {
    const session = this.#sessions.get(nodeName);
    if (session === undefined || session.closed || session.destroyed) return undefined;
    return session.request({ ":method": "CONNECT", ":authority": hostAndPort(host, port) });
  }
}

function asSocket(stream: ClientHttp2Stream, { host, port }: Destination, autoDestroy: boolean): Duplex {
  // The stream's own form has a `headers` and a `close`, which whoever takes it for a socket would misread.
  const socket = new Duplex({
    autoDestroy,
    read: () => void stream.resume(),
    write: (chunk, _encoding, done) => void stream.write(chunk, done),
    final: (done) => void stream.end(() => done()),
    destroy(error, done) {
      stream.close(constants.NGHTTP2_CANCEL);
      stream.destroy();
      done(error);
    },
  });
  stream.on("response", ({ ":status": status, "x-error": code = "ECONNREFUSED" }) => {
    if (status === 200) return void socket.emit("connect");
    const error = new Error(`connect ${code} ${hostAndPort(host, port)}`);
    socket.destroy(Object.assign(error, { code, syscall: "connect", address: host, port }));
  });
  stream.on("data", (chunk) => socket.push(chunk) || stream.pause());
  stream.on("end", () => socket.push(null));
  stream.on("error", (error) => socket.destroy(error));
  stream.on("close", () => stream.readableEnded || socket.destroy(new Error("the node's tunnel was closed")));
  return socket;
}
