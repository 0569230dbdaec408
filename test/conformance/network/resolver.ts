import { decode, encode } from "dns-packet";
import { expect } from "vitest";
import { ask } from "./peers.ts";

const WAYS = ["dnsOverUdp", "dnsOverTcp"];

/** Asks from a pod that runs `asker`, at the name server and along the search path of its resolv.conf. */
export async function resolverOf(t, pod) {
  const lines = (await t.exec(pod, "cat /etc/resolv.conf")).split("\n").map((line) => line.split(/\s+/));
  const valuesOf = (key) => lines.filter(([first]) => first === key).flatMap((words) => words.slice(1));
  const [servers, search] = [valuesOf("nameserver"), valuesOf("search")];
  const domain = search[0].split(".svc.")[1];
  // The host's own search domains follow the cluster's, and lead out of it.
  const suffixes = search.filter((suffix) => suffix.endsWith(domain));

  function triesOf(way, question) {
    const [type, name] = question.split(" ");
    return (name.endsWith(".") ? [name] : suffixes.map((suffix) => `${name}.${suffix}`)).map((name) => {
      const query = encode({ type: "query", id: 1, flags: 256, questions: [{ name, type }] }).toString("hex");
      return { way, host: servers[0], query };
    });
  }

  async function lookUp(questions) {
    const tries = WAYS.map((way) => questions.map((question) => triesOf(way, question)));
    const replies = await ask(t, pod, tries.flat(2));
    const recordsOf = (own) =>
      replies
        .splice(0, own.length)
        .map(show)
        .find((shown) => shown !== "NXDOMAIN");
    return tries.map((all) => Object.fromEntries(all.map((own, index) => [questions[index], recordsOf(own)])));
  }

  return {
    servers,
    search,
    domain,
    /** Waits until each "TYPE name" has these records, over UDP and over TCP. A full name ends in a dot. */
    until: (expected) =>
      t.eventually(async () => expect(await lookUp(Object.keys(expected))).toEqual(WAYS.map(() => expected))),
  };
}

export function addressTypeOf(address) {
  return address.includes(":") ? "AAAA" : "A";
}

export function reverseNameOf(address) {
  if (!address.includes(":")) return `${address.split(".").reverse().join(".")}.in-addr.arpa.`;
  const [head, tail = ""] = address.split("::").map((half) =>
    half
      .split(":")
      .map((group) => group.padStart(4, "0"))
      .join(""),
  );
  return `${[...(head.padEnd(32 - tail.length, "0") + tail)].reverse().join(".")}.ip6.arpa.`;
}

function show(reply) {
  if (reply.startsWith("!")) return reply;
  const { rcode, answers } = decode(Buffer.from(reply, "hex"));
  if (rcode !== "NOERROR") return rcode;
  return answers.map(({ type, data }) => (type === "SRV" ? `${data.target}:${data.port}` : data));
}
