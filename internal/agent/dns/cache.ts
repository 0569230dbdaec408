import type { Clock } from "../../clock/clock.ts";
import { HEADER_BYTES, questionBytes, RCODE, rcodeOf, type Transport } from "./wire.ts";

interface Entry {
  reply: Buffer;
  /** Where the reply has its records' lifetimes. */
  ttlOffsets: number[];
  freshUntilMs: number;
  usableUntilMs: number;
}

type Ask = (query: Buffer) => Promise<Buffer | undefined>;

const MAX_ENTRIES = 2048;
const MAX_REPLY_BYTES = 4096;
const MAX_TTL_SECONDS = 30;
// While no resolver answers, an old answer is better than none (RFC 8767).
const STALE_FOR_MS = 3_600_000;
const RECHECK_MS = 10_000;
const OPT = 41;
const OPT_BYTES = 11;
const TRUNCATED_FLAG = 0x0200;

/** Remembers other servers' replies, and asks once for all who wait for the same. */
export class AnswerCache {
  readonly #clock: Clock;
  readonly #entries = new Map<string, Entry>();
  readonly #pending = new Map<string, Promise<Entry | undefined>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async answer(query: Buffer, transport: Transport, ask: Ask): Promise<Buffer | undefined> {
    const question = questionBytes(query);
    const plain = question && impersonal(query, question);
    if (question === undefined || plain === undefined) return await ask(query);
    const key = `${transport} ${plain.toString("latin1")}`;
    const known = this.#entries.get(key);
    const entry = known && this.#clock.monotonicMs() < known.freshUntilMs ? known : await this.#renew(key, plain, ask);
    if (entry === undefined) return undefined;

    const reply = Buffer.from(entry.reply);
    query.copy(reply, 0, 0, 2);
    if (reply.readUInt16BE(4) === 1) question.copy(reply, HEADER_BYTES);
    const seconds = Math.max(0, Math.ceil((entry.freshUntilMs - this.#clock.monotonicMs()) / 1000));
    for (const offset of entry.ttlOffsets) reply.writeUInt32BE(seconds, offset);
    return reply;
  }

  #renew(key: string, query: Buffer, ask: Ask): Promise<Entry | undefined> {
    const pending =
      this.#pending.get(key) ??
      ask(query)
        .then((reply) => this.#keep(key, reply))
        .finally(() => this.#pending.delete(key));
    this.#pending.set(key, pending);
    return pending;
  }

  #keep(key: string, reply: Buffer | undefined): Entry | undefined {
    const [old, nowMs] = [this.#entries.get(key), this.#clock.monotonicMs()];
    this.#entries.delete(key);
    const stale = old && nowMs < old.usableUntilMs ? { ...old, freshUntilMs: nowMs + RECHECK_MS } : undefined;
    const entry = reply === undefined ? stale : entryOf(reply, nowMs);
    if (entry !== undefined && entry.freshUntilMs > nowMs && entry.reply.length <= MAX_REPLY_BYTES) {
      this.#entries.set(key, entry);
    }
    if (this.#entries.size > MAX_ENTRIES) this.#entries.delete(this.#entries.keys().next().value ?? "");
    return entry;
  }
}

/** The query without what is its sender's own: the ID, the letter case and EDNS options. Undefined if it has more. */
function impersonal(query: Buffer, question: Buffer): Buffer | undefined {
  const end = HEADER_BYTES + question.length;
  const hasOpt = query.readUInt16BE(10) === 1 && query.length >= end + OPT_BYTES && query.readUIntBE(end, 3) === OPT;
  if (query.readUInt32BE(6) !== 0 || (query.readUInt16BE(10) !== 0 && !hasOpt)) return undefined;
  const plain = Buffer.from(query.subarray(0, hasOpt ? end + OPT_BYTES : end));
  plain.writeUInt16BE(0);
  if (hasOpt) plain.writeUInt16BE(0, end + OPT_BYTES - 2);
  for (let at = HEADER_BYTES; at < end - 4; at++) {
    const byte = plain.readUInt8(at);
    if (byte >= 0x41 && byte <= 0x5a) plain[at] = byte | 0x20;
  }
  return plain;
}

function entryOf(reply: Buffer, nowMs: number): Entry {
  const isFinal =
    [RCODE.noError, RCODE.noSuchName].includes(rcodeOf(reply)) && !(reply.readUInt16BE(2) & TRUNCATED_FLAG);
  const ttlOffsets = isFinal ? ttlOffsetsIn(reply) : [];
  const ttls = ttlOffsets.map((offset) => reply.readUInt32BE(offset));
  const freshUntilMs = nowMs + (ttls.length === 0 ? 0 : Math.min(MAX_TTL_SECONDS, ...ttls) * 1000);
  return { reply, ttlOffsets, freshUntilMs, usableUntilMs: freshUntilMs + STALE_FOR_MS };
}

/** None for a reply that cannot be walked. */
function ttlOffsetsIn(reply: Buffer): number[] {
  const offsets: number[] = [];
  let at = HEADER_BYTES + (questionBytes(reply)?.length ?? reply.length);
  try {
    for (let left = reply.readUInt16BE(6) + reply.readUInt16BE(8) + reply.readUInt16BE(10); left > 0; left--) {
      let length = reply.readUInt8(at);
      for (; length > 0 && length < 0xc0; length = reply.readUInt8(at)) at += 1 + length;
      at += length === 0 ? 1 : 2;
      if (reply.readUInt16BE(at) !== OPT) offsets.push(at + 4);
      at += 10 + reply.readUInt16BE(at + 8);
    }
    return offsets;
  } catch {
    return [];
  }
}
