// Prints, as JSON, what a DNS server on a test host answers: dns-program.ts ADDRESS PORT "NAME TYPE"...
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { decode, encode } from "dns-packet";

const [address, port, ...questions] = process.argv.slice(2);
const socket = createSocket("udp4");
const answers = {};
for (const question of questions) {
  const [name, type] = question.split(" ");
  socket.send(encode({ type: "query", id: 1, flags: 256, questions: [{ name, type }] }), Number(port), address);
  const reply = decode((await once(socket, "message", { signal: AbortSignal.timeout(5000) }))[0]);
  const show = (records) =>
    records
      .map(({ name, type, ttl, data }) =>
        JSON.stringify([name, type, ttl, type === "TXT" ? String(data) : data]).toLowerCase(),
      )
      .sort();
  answers[question] = {
    code: reply.rcode,
    answers: show(reply.answers),
    extra: show(reply.additionals),
    authorities: reply.authorities.map((it) => it.type),
  };
}
console.log(JSON.stringify(answers));
socket.close();
