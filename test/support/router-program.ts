// A home router's resolver on a test host: router-program.ts ADDRESS MANNER_FILE
// It knows a.example.test, and prints each name that it is asked. The file says how it answers below home.test.
import { createSocket } from "node:dgram";
import { readFileSync } from "node:fs";
import { decode, encode } from "dns-packet";

const [address, mannerFile] = process.argv.slice(2);
const REPLIES = {
  known: { data: "203.0.113.7" },
  wildcard: { data: "203.0.113.66" },
  honest: { flags: 3 },
  failing: { flags: 2 },
};

const socket = createSocket("udp4", (message, from) => {
  const { id, questions } = decode(message);
  const [{ name, type }] = questions;
  console.log(name);
  const usual = name === "a.example.test" ? "known" : "honest";
  const reply = REPLIES[name.endsWith(".home.test") ? readFileSync(mannerFile, "utf8") : usual];
  if (reply === undefined) return;
  const answers = reply.data && type === "A" ? [{ name, type, ttl: 0, data: reply.data }] : [];
  socket.send(
    encode({ id, type: "response", flags: 0x180 | reply.flags, questions, answers }),
    from.port,
    from.address,
  );
}).bind(53, address, () => console.log("listening"));
