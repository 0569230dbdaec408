import { type Answer, type DecodedPacket, decode, encode, RECURSION_DESIRED, type RecordType } from "dns-packet";
import { encodeReply, MAX_UDP_BYTES, type Query, type Reply } from "./reply.ts";
import { HEADER_BYTES, questionBytes, RCODE, RESPONSE_FLAG, rcodeOf, type Transport } from "./wire.ts";
import { lookUp, startOfAuthority, type Zone } from "./zone.ts";

export interface Sources {
  zone: Zone;
  /** The host's, which pods inherit. */
  searchDomains?(): Promise<string[]>;
  /** Undefined when no resolver answers. */
  forward(query: Buffer, transport: Transport, name: string): Promise<Buffer | undefined>;
}

const OPCODE_BITS = 0x7800;
const BAD_EDNS_VERSION = 16;
const PLAIN_UDP_BYTES = 512;
const MAX_TCP_BYTES = 65_535;
const MAX_ALIASES = 8;
// No honest query comes near this, and decoding one full of name pointers would hold up the event loop.
const MAX_QUERY_BYTES = 4096;

/** The reply to any bytes at all. What is not a query gets none, or two servers could keep each other busy. */
export async function respond(message: Buffer, transport: Transport, sources: Sources): Promise<Buffer | undefined> {
  if (message.length < HEADER_BYTES || message.readUInt16BE(2) & RESPONSE_FLAG) return undefined;
  const bytes = message.length <= MAX_QUERY_BYTES ? questionBytes(message) : undefined;
  const packet = bytes && tryDecode(message);
  const question = packet?.questions?.[0];
  const edns = packet?.additionals?.find((record) => record.type === "OPT");
  const udpBytes = Math.max(PLAIN_UDP_BYTES, Math.min(edns?.udpPayloadSize ?? 0, MAX_UDP_BYTES));
  const query: Query = {
    message,
    question: (question && bytes) ?? Buffer.alloc(0),
    name: question?.name.toLowerCase() ?? "",
    usesEdns: edns !== undefined,
    limitBytes: transport === "udp" ? udpBytes : MAX_TCP_BYTES,
  };
  const fail = (rcode: number): Buffer => encodeReply(query, { rcode });

  if (message.readUInt16BE(2) & OPCODE_BITS) return fail(RCODE.notImplemented);
  if (question === undefined) return fail(RCODE.formatError);
  if (edns !== undefined && edns.ednsVersion !== 0) return fail(BAD_EDNS_VERSION);
  if (["AXFR", "IXFR"].includes(question.type)) return fail(RCODE.refused);
  if (lookUp(sources.zone, query.name) === undefined) {
    if (await isSearchedClusterName(sources, query.name)) return fail(RCODE.noSuchName);
    return (await sources.forward(message, transport, query.name)) ?? fail(RCODE.serverFailure);
  }
  if (question.class !== "IN") return fail(RCODE.refused);
  // "No such name" would be remembered, and believed.
  if (!sources.zone.isSynced) return fail(RCODE.serverFailure);
  return encodeReply(query, await resolve(sources, query.name, question.type, 0));
}

// A Service's full name has four dots, so pods try it below each search domain first, where a wildcard would win.
async function isSearchedClusterName({ zone, searchDomains }: Sources, name: string): Promise<boolean> {
  const middle = [`.svc.${zone.domain}.`, `.pod.${zone.domain}.`].find((it) => name.includes(it));
  return middle !== undefined && ((await searchDomains?.()) ?? []).some((domain) => name.endsWith(middle + domain));
}

async function resolve(sources: Sources, name: string, type: RecordType, aliases: number): Promise<Reply> {
  const holding = lookUp(sources.zone, name);
  if (holding === undefined) return await resolveOutside(sources, name, type);
  const { apex, records } = holding;
  // The API accepts an ExternalName with longer labels than DNS can carry.
  if (records?.some((record) => record.type === "CNAME" && /[^.]{64}/.test(record.data))) {
    return { rcode: RCODE.serverFailure };
  }
  const found = { rcode: RCODE.noError, isAuthoritative: true };
  const answers = shuffled(records?.filter((record) => [record.type, "ANY"].includes(type)) ?? []);
  if (answers.length > 0) return { ...found, answers, additionals: targetAddresses(sources.zone, answers) };

  const alias = records?.find((record) => record.type === "CNAME");
  if (alias?.type !== "CNAME") {
    return { ...found, rcode: records ? RCODE.noError : RCODE.noSuchName, authorities: [startOfAuthority(apex)] };
  }
  if (aliases >= MAX_ALIASES) return { rcode: RCODE.serverFailure };
  // Stub resolvers do not follow an alias themselves. It is worth having even when its target is out of reach.
  const target = await resolve(sources, alias.data.toLowerCase(), type, aliases + 1);
  return { ...target, ...found, answers: [alias, ...(target.answers ?? [])] };
}

async function resolveOutside({ forward }: Sources, name: string, type: RecordType): Promise<Reply> {
  const query = encode({ type: "query", flags: RECURSION_DESIRED, questions: [{ name, type }] });
  let reply = await forward(query, "udp", name);
  if (reply && tryDecode(reply)?.flag_tc) reply = await forward(query, "tcp", name);
  return reply ? { rcode: rcodeOf(reply), answers: tryDecode(reply)?.answers } : { rcode: RCODE.serverFailure };
}

// Each look-up walks the Service's endpoints, so a large Service's clients ask for the rest themselves.
const MAX_TARGETS = 16;

function targetAddresses(zone: Zone, answers: readonly Answer[]): Answer[] {
  const targets = answers.flatMap((record) => {
    if (record.type === "SRV") return record.data.target;
    return record.type === "NS" ? record.data : [];
  });
  return [...new Set(targets)]
    .slice(0, MAX_TARGETS)
    .flatMap((target) => lookUp(zone, target)?.records ?? [])
    .filter(({ type }) => type === "A" || type === "AAAA");
}

// Most clients take the first address.
function shuffled(records: Answer[]): Answer[] {
  const keyed = records.map((record) => ({ record, key: Math.random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ record }) => record);
}

function tryDecode(message: Buffer): DecodedPacket | undefined {
  try {
    return decode(message);
  } catch {
    return undefined;
  }
}
