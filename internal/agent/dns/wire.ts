export type Transport = "udp" | "tcp";

export const HEADER_BYTES = 12;
export const RCODE = { noError: 0, formatError: 1, serverFailure: 2, noSuchName: 3, notImplemented: 4, refused: 5 };
export const RESPONSE_FLAG = 0x8000;

export function rcodeOf(message: Buffer): number {
  return message.readUInt16BE(2) & 0xf;
}

/** The bytes of a message's one question, which a reply must repeat exactly. Undefined if it has no such thing. */
export function questionBytes(message: Buffer): Buffer | undefined {
  if (message.length < HEADER_BYTES || message.readUInt16BE(4) !== 1) return undefined;
  let end = HEADER_BYTES;
  for (let length = message[end]; length !== 0; length = message[end]) {
    if (length === undefined || length > 63) return undefined;
    end += 1 + length;
  }
  // The root label, the type and the class.
  end += 5;
  return end <= message.length ? message.subarray(HEADER_BYTES, end) : undefined;
}

/** Over TCP, each message follows its length. */
export function frame(message: Buffer): Buffer {
  return Buffer.concat([Buffer.of(message.length >> 8, message.length & 0xff), message]);
}

export async function* unframe(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending = Buffer.alloc(0);
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 2 && pending.length >= 2 + pending.readUInt16BE(0)) {
      const end = 2 + pending.readUInt16BE(0);
      yield pending.subarray(2, end);
      pending = pending.subarray(end);
    }
  }
}
