// Asks a JSON list of questions at once, and prints the answers. One that fails is "!" and the error's code.
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";

const signal = AbortSignal.timeout(4000);

async function datagram(host, port, bytes) {
  const socket = createSocket(host.includes(":") ? "udp6" : "udp4");
  socket.connect(port, host, () => socket.send(bytes));
  return (await once(socket, "message", { signal }))[0];
}

const WAYS = {
  http: async ({ host, port, localAddress }) =>
    await text((await once(get({ host, port, localAddress, signal }), "response"))[0]),
  udp: async ({ host, port }) => String(await datagram(host, port, "?")),
  lookup: async ({ host }) => (await lookup(host)).address,
  dnsOverUdp: async ({ host, query }) => (await datagram(host, 53, Buffer.from(query, "hex"))).toString("hex"),
  async dnsOverTcp({ host, query }) {
    const socket = connect({ host, port: 53, signal });
    socket.write((query.length / 2).toString(16).padStart(4, "0") + query, "hex");
    let reply = Buffer.alloc(0);
    for await (const chunk of socket) {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length > 2 && reply.length >= 2 + reply.readUInt16BE()) return reply.subarray(2).toString("hex");
    }
    return "!closed";
  },
};

const answers = JSON.parse(process.argv[1]).map((it) => WAYS[it.way](it).catch(({ code }) => `!${code}`));
process.stdout.write(JSON.stringify(await Promise.all(answers)), () => process.exit());
