import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { loopTurn } from "../../../lifecycle/loop-turn.ts";
import type { Chunk } from "./encode.ts";
import { type Exchange, headerOf } from "./exchange.ts";

// An answer up to this size goes out in one piece, and as it is.
const PIECE_BYTES = 128 * 1024;
const MAX_WARNING_LENGTH = 1024;
const MAX_WARNINGS_LENGTH = 4096;

/** Sends an answer at the pace of its reader, gzipped if it is large and the reader can take that. */
export async function send(
  exchange: Exchange,
  code: number,
  contentType: string,
  chunks: Iterable<Chunk>,
): Promise<void> {
  const iterator = chunks[Symbol.iterator]();
  const first = nextPiece(iterator);
  if (first.length < PIECE_BYTES) return exchange.answer(code, contentType, first);
  const pieces = async function* (): AsyncGenerator<Buffer> {
    for (let piece = first; piece.length > 0; piece = nextPiece(iterator)) {
      yield piece;
      await loopTurn();
    }
  };
  if (
    headerOf(exchange, "accept-encoding")
      .split(",")
      .some((coding) => coding.trim() === "gzip")
  ) {
    exchange.setHeader("content-encoding", "gzip");
    exchange.setHeader("vary", "Accept-Encoding");
    await pipeline(pieces, createGzip({ level: constants.Z_BEST_SPEED }), exchange.begin(code, contentType));
  } else {
    await pipeline(pieces, exchange.begin(code, contentType));
  }
}

function nextPiece(iterator: Iterator<Chunk>): Buffer {
  const parts: Chunk[] = [];
  for (let length = 0; length < PIECE_BYTES; ) {
    const { done, value } = iterator.next();
    if (done) break;
    parts.push(value);
    length += value.length;
  }
  if (parts.every((part) => typeof part === "string")) return Buffer.from(parts.join(""));
  if (parts.length === 1 && parts[0] instanceof Buffer) return parts[0];
  return Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
}

/** Passes on what a stream subresource answered. */
export async function relay({ response }: Exchange, answer: Response): Promise<void> {
  // An aggregated server has its own IDs in the same headers.
  const own = response.getHeaderNames();
  for (const [name, value] of answer.headers) if (!own.includes(name)) response.appendHeader(name, value);
  response.writeHead(answer.status).flushHeaders();
  if (answer.body === null) response.end();
  else await pipeline(Readable.fromWeb(answer.body), response);
}

/** `Warning` headers, each once and within a bound. The text holds users' field names, so it is escaped. */
export function warningHeaders(messages: Iterable<string>): string[] {
  const headers: string[] = [];
  let total = 0;
  for (const message of new Set(messages)) {
    const text = message.slice(0, MAX_WARNING_LENGTH).replace(/\p{Cc}/gu, " ");
    total += text.length;
    if (total > MAX_WARNINGS_LENGTH) break;
    // A header carries bytes, and clients read them as UTF-8.
    headers.push(`299 - "${Buffer.from(text.replace(/["\\]/g, "\\$&")).toString("latin1")}"`);
  }
  return headers;
}
