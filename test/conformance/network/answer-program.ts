// Answers with its pod's name: HTTP on ports 80 and 81, and UDP on 80.
import { createSocket } from "node:dgram";
import { createServer } from "node:http";
import { hostname } from "node:os";

for (const port of [80, 81]) createServer((_, response) => response.end(hostname())).listen(port);
const socket = createSocket("udp6", (_, from) => socket.send(hostname(), from.port, from.address)).bind(80);
