import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decode, encode } from "dns-packet";
import { expect, onTestFinished, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { Forwarder } from "./forwarder.ts";
import { hostResolvers } from "./resolvers.ts";
import { frame } from "./wire.ts";

const QUERY = encode({ id: 7, questions: [{ name: "example.test", type: "A" }] });
const replyTo = (query, more = {}) => {
  const answers = [{ name: "example.test", type: "A", data: "203.0.113.7" }];
  return encode({ ...decode(query), type: "response", answers, ...more });
};

async function resolverAt(address, replies) {
  const queries = [];
  const socket = createSocket("udp4", (query, from) => {
    queries.push(query);
    for (const reply of replies(query)) socket.send(reply, from.port, from.address);
  });
  onTestFinished(() => void socket.close());
  await once(socket.bind(0, address), "listening");
  return { address, port: socket.address().port, queries };
}

function forwarderTo(...resolvers) {
  const clock = new FakeClock();
  return { clock, forwarder: new Forwarder(async () => resolvers, clock, new AbortController().signal) };
}

test("replies that do not match the query are passed over", async () => {
  const resolver = await resolverAt("127.0.0.1", (query) => [
    Buffer.of(1),
    replyTo(query, { id: decode(query).id ^ 1, answers: [] }),
    replyTo(query, { questions: [{ name: "other.test", type: "A" }], answers: [] }),
    replyTo(query),
  ]);
  expect(await forwarderTo(resolver).forwarder.forward(QUERY, "udp")).toEqual(replyTo(QUERY));
});

test("a silent resolver delays one query, and a refusing one none", async () => {
  const silent = await resolverAt("127.0.0.1", () => []);
  const refusing = await resolverAt("127.0.0.2", (query) => [replyTo(query, { flags: 5 })]);
  const { clock, forwarder } = forwarderTo(
    silent,
    refusing,
    await resolverAt("127.0.0.3", (query) => [replyTo(query)]),
  );
  const first = forwarder.forward(QUERY, "udp");
  await expect.poll(() => silent.queries.length).toBe(1);
  await clock.advance(400);
  expect(await first).toEqual(replyTo(QUERY));
  expect(await forwarder.forward(QUERY, "udp")).toEqual(replyTo(QUERY));
  expect(silent.queries.length).toBe(1);
});

test("silence ends at the deadline, and queries past the bound end at once", async () => {
  const { clock, forwarder } = forwarderTo(await resolverAt("127.0.0.1", () => []));
  const waiting = Array.from({ length: 512 }, () => forwarder.forward(QUERY, "udp"));
  expect(await forwarder.forward(QUERY, "udp")).toBeUndefined();
  await clock.advance(3000);
  expect(new Set(await Promise.all(waiting))).toEqual(new Set([undefined]));
});

test("without a resolver, a query fails at once", async () => {
  expect(await forwarderTo().forwarder.forward(QUERY, "udp")).toBeUndefined();
});

test("a query that came over TCP goes on over TCP, and a hang-up fails it", async () => {
  let isUp = true;
  await using server = createServer((socket) =>
    socket.once("data", (data) => socket.end(isUp ? frame(replyTo(data.subarray(2))) : "")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { forwarder } = forwarderTo(server.address());
  expect(await forwarder.forward(QUERY, "tcp")).toEqual(replyTo(QUERY));
  isUp = false;
  expect(await forwarder.forward(QUERY, "tcp")).toBeUndefined();
});

test("the resolver file is followed as it changes, and never leads back here", async () => {
  const folder = await mkdtemp(join(tmpdir(), "resolvers-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [path, clock, warn] = [join(folder, "resolv.conf"), new FakeClock(), vi.fn()];
  const resolvers = hostResolvers(path, "10.43.0.10", { clock, log: { ...silentLogger, warn } });
  expect(await resolvers()).toEqual([]);
  for (const [text, expected] of [
    ["nameserver 10.43.0.10\n", []],
    [
      "\ufeffnameserver 127.0.0.53 # stub\r\n#nameserver 192.0.2.1\r\nnameserver nonsense\r\n nameserver\tfe80::1%eth0",
      ["127.0.0.53", "fe80::1%eth0"],
    ],
  ]) {
    await writeFile(path, text);
    await clock.advance(1000);
    expect((await resolvers()).map(({ address }) => address)).toEqual(expected);
  }
  expect(warn).toHaveBeenCalledOnce();
});
