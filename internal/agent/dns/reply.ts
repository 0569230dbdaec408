import { type Answer, AUTHORITATIVE_ANSWER, encode, RECURSION_AVAILABLE, TRUNCATED_RESPONSE } from "dns-packet";
import { HEADER_BYTES, RESPONSE_FLAG } from "./wire.ts";

export interface Query {
  message: Buffer;
  /** Empty if the message has none that can be read. */
  question: Buffer;
  /** In lower case. */
  name: string;
  usesEdns: boolean;
  limitBytes: number;
}

export interface Reply {
  /** Past 15 it needs EDNS. */
  rcode: number;
  isAuthoritative?: boolean;
  answers?: Answer[];
  authorities?: Answer[];
  additionals?: Answer[];
}

/** The most that crosses any path unfragmented. */
export const MAX_UDP_BYTES = 1232;

// The opcode, and the flags "recursion desired" and "checking disabled".
const ECHOED_FLAGS = 0x7910;
const POINTER_TO_QUESTION = Buffer.of(0xc0, HEADER_BYTES);

/** Holds as many records as fit, for clients that never ask again over TCP. */
export function encodeReply(query: Query, reply: Reply): Buffer {
  const { rcode, isAuthoritative, answers = [], authorities = [], additionals = [] } = reply;
  const edns = query.usesEdns ? [ednsRecord(rcode)] : [];
  let freeBytes = query.limitBytes - HEADER_BYTES - query.question.length - (edns[0]?.length ?? 0);
  const fit = (records: Answer[]): Buffer[] => {
    const fitted: Buffer[] = [];
    for (const record of records) {
      const bytes = encodeRecord(record, query.name);
      freeBytes -= bytes.length;
      if (freeBytes < 0) break;
      fitted.push(bytes);
    }
    return fitted;
  };
  const sections = [query.question.length > 0 ? [query.question] : [], fit(answers), fit(authorities)];
  // Additional records only save a query, so leaving them out is no truncation.
  const isTruncated = freeBytes < 0;
  sections.push([...fit(additionals), ...edns]);

  const header = Buffer.from(query.message.subarray(0, HEADER_BYTES));
  const flags = (isAuthoritative ? AUTHORITATIVE_ANSWER : 0) | (isTruncated ? TRUNCATED_RESPONSE : 0);
  header.writeUInt16BE(
    (header.readUInt16BE(2) & ECHOED_FLAGS) | RESPONSE_FLAG | RECURSION_AVAILABLE | flags | (rcode & 0xf),
    2,
  );
  for (const [index, { length }] of sections.entries()) header.writeUInt16BE(length, 4 + 2 * index);
  return Buffer.concat([header, ...sections.flat()]);
}

// The library compresses no names. Pointing at the question triples what fits, and keeps the client's letter case.
function encodeRecord(record: Answer, questionName: string): Buffer {
  if (record.name !== questionName) return encode({ answers: [record] }).subarray(HEADER_BYTES);
  const nameless = encode({ answers: [{ ...record, name: "." }] }).subarray(HEADER_BYTES + 1);
  return Buffer.concat([POINTER_TO_QUESTION, nameless]);
}

function ednsRecord(rcode: number): Buffer {
  const fields = { udpPayloadSize: MAX_UDP_BYTES, extendedRcode: rcode >> 4, ednsVersion: 0, flags: 0, flag_do: false };
  return encode({ answers: [{ name: ".", type: "OPT", options: [], ...fields }] }).subarray(HEADER_BYTES);
}
