import { type ClientHttp2Session, connect, constants } from "node:http2";
import { Duplex } from "node:stream";
import { TUNNEL_OPTIONS, TUNNEL_WINDOW_BYTES } from "../../../join/protocol.ts";
import { hostAndPort } from "../../../net/ip.ts";

/** For `cluster.shared`. */
export const createTunnels = (): Tunnels => new Tunnels();

/** The connections that agents have opened, through which the server reaches their kubelets and pods. */
export class Tunnels {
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

  /** Undefined if the node has no tunnel. Like a socket, it emits `connect` or `error`. */
  open(nodeName: string, host: string, port: number, { autoDestroy = true } = {}): Duplex | undefined {
    const session = this.#sessions.get(nodeName);
    if (session === undefined || session.closed || session.destroyed) return undefined;
    const stream = session.request({ ":method": "CONNECT", ":authority": hostAndPort(host, port) });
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
}
