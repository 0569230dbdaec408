// Stands in for a pod's programs on a test host.
//   serve NAME                     answers on port 8080, over TCP and UDP, with NAME and the client's address
//   tcp ADDRESS PORT [TIMES]       prints each distinct answer or error, one a line
//   udp ADDRESS PORT SOURCE_PORT   the same, once
//   dns TYPE NAME                  prints what the cluster's DNS answers, as JSON
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

const [mode, first = "", second = "", third = "1"] = process.argv.slice(2);
const PORT = 8080;
const PATIENCE_MS = 2000;

async function outcome(socket: NodeJS.EventEmitter, event: string): Promise<string> {
  const answer = once(socket, event, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return await answer.then(
    ([data]) => String(data),
    ({ code }) => (code === "ABORT_ERR" ? "silence" : code),
  );
}

if (mode === "serve") {
  const greet = (socket: Socket) => socket.write(`${first} ${socket.remoteAddress}`);
  createServer((socket) => greet(socket.on("error", () => {}).on("data", () => greet(socket)))).listen(PORT, "0.0.0.0");
  const udp = createSocket("udp4", (_, from) => udp.send(`${first} ${from.address}`, from.port, from.address));
  udp.bind(PORT);
} else {
  const answers = new Set<string>();
  if (mode === "tcp") {
    for (let left = Number(third); left > 0 && !answers.has("silence"); left--) {
      answers.add(await outcome(connect(Number(second), first), "data"));
    }
  } else if (mode === "udp") {
    const socket = createSocket("udp4").bind(Number(third));
    socket.connect(Number(second), first, () => socket.send("?"));
    answers.add(await outcome(socket, "message"));
  } else {
    const resolver = new Resolver({ timeout: PATIENCE_MS, tries: 1 });
    resolver.setServers(["10.43.0.10"]);
    answers.add(await resolver.resolve(second, first).then(JSON.stringify, ({ code }) => code));
  }
  process.stdout.write([...answers].sort().join("\n"), () => process.exit());
}
