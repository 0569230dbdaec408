// `web` answers HTTP with the caller's address. `dns ADDRESS` answers every A query at 127.0.0.53 with that address.
import { createSocket } from "node:dgram";
import { createServer } from "node:http";

const [role, address] = process.argv.slice(2);
if (role === "web") {
  createServer((request, response) => response.end(request.socket.remoteAddress)).listen(80, "0.0.0.0", () =>
    console.log("ready"),
  );
} else {
  const socket = createSocket("udp4").bind(53, "127.0.0.53", () => console.log("ready"));
  socket.on("message", (query, client) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const isAddress = question.at(-3) === 1;
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(isAddress), 0, 0, 0, 0];
    const answer = isAddress ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 30, 0, 4, ...address.split(".").map(Number)] : [];
    socket.send(Buffer.from([...header, ...question, ...answer]), client.port, client.address);
  });
}
