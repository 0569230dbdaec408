import { isIP } from "node:net";
import { connect, type SecureContext, type TLSSocket } from "node:tls";
import { decode, encode } from "./codec.ts";
import { MAX_FRAME_BYTES } from "./limits.ts";

const LENGTH_BYTES = 4;
export const HANDSHAKE_MS = 3000;
const KEEP_ALIVE_MS = 5000;

/** A TLS connection that carries frames: a 32-bit length, and that much encoded data. */
export class Channel implements Disposable {
  readonly socket: TLSSocket;
  readonly #chunks: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);
  /** Hears of each piece that arrives, also within a long frame. */
  onActivity: () => void = () => {};

  constructor(socket: TLSSocket) {
    this.socket = socket;
    this.#chunks = socket[Symbol.asyncIterator]();
    // The reader gets the error.
    socket.on("error", () => {});
    socket.on("timeout", () => socket.destroy(new Error("the peer did not answer in time")));
    socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
  }

  /** Frames can be sent at once, and go out when the peer has proved itself. */
  static dial(url: string, secureContext: SecureContext): Channel {
    const { host, port } = addressOf(url);
    return new Channel(connect({ host, port, secureContext, ...(isIP(host) === 0 && { servername: host }) }));
  }

  send(data: unknown): void {
    this.socket.write(toFrame(data));
  }

  /** Resolves once the kernel has taken it. */
  deliver(data: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      this.socket.write(toFrame(data), (error) => (error ? reject(error) : resolve()));
    });
  }

  async receive<Data>(): Promise<Data> {
    const length = (await this.#take(LENGTH_BYTES)).readUInt32BE();
    if (length > MAX_FRAME_BYTES) throw new Error(`a frame of ${length} bytes is over the limit of ${MAX_FRAME_BYTES}`);
    return decode<Data>(await this.#take(length));
  }

  [Symbol.dispose](): void {
    this.socket.destroy();
  }

  async #take(count: number): Promise<Buffer> {
    const parts = this.#held.length > 0 ? [this.#held] : [];
    for (let total = this.#held.length; total < count; ) {
      const { done, value } = await this.#chunks.next();
      if (done) throw new Error("the peer closed the connection");
      this.onActivity();
      parts.push(value);
      total += value.length;
    }
    const all = parts.length === 1 && parts[0] !== undefined ? parts[0] : Buffer.concat(parts);
    this.#held = all.subarray(count);
    return all.subarray(0, count);
  }
}

export function addressOf(url: string): { host: string; port: number } {
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[(.*)\]$/, "$1"), port: port === "" ? 443 : Number(port) };
}

function toFrame(data: unknown): Buffer {
  const frame = encode(data, { leadBytes: LENGTH_BYTES });
  frame.writeUInt32BE(frame.length - LENGTH_BYTES);
  return frame;
}
