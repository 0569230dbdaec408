import { decode, encode } from "dns-packet";
import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { AnswerCache } from "./cache.ts";

function openCache() {
  const clock = new FakeClock();
  const cache = new AnswerCache(clock);
  const upstream = { asked: [], reply: { answers: [{ name: "a.test", type: "A", ttl: 20, data: "203.0.113.7" }] } };
  const forward = async (query) => {
    upstream.asked.push(decode(query));
    return upstream.reply && encode({ ...decode(query), type: "response", ...upstream.reply });
  };
  const ask = async (name = "a.test", more = {}) => {
    const reply = await cache.answer(encode({ id: 7, questions: [{ name, type: "A" }], ...more }), "udp", forward);
    return reply && decode(reply);
  };
  return { clock, upstream, ask };
}

test("an answer is kept for its lifetime, and given back in each client's own letters and ID", async () => {
  const { clock, upstream, ask } = openCache();
  await Promise.all([ask(), ask()]);
  await clock.advance(15_000);
  expect(await ask("A.tEsT", { id: 9 })).toMatchObject({
    id: 9,
    questions: [{ name: "A.tEsT" }],
    answers: [{ ttl: 5 }],
  });
  expect(upstream.asked).toHaveLength(1);
  await clock.advance(5000);
  await ask();
  expect(upstream.asked).toHaveLength(2);
});

test("a client's EDNS options go no further, and do not split the cache", async () => {
  const { upstream, ask } = openCache();
  for (const cookie of ["12345678", "abcdefgh"]) {
    await ask("a.test", {
      additionals: [{ type: "OPT", name: ".", options: [{ code: 10, data: Buffer.from(cookie) }] }],
    });
  }
  expect(upstream.asked).toMatchObject([{ additionals: [{ type: "OPT", options: [] }] }]);
});

const soa = { name: "test", type: "SOA", ttl: 900, data: { mname: "a", rname: "b" } };
test.each([
  ["absence, with the zone's lifetime", { flags: 3, answers: [], authorities: [soa] }, 1],
  ["absence, with none", { flags: 3, answers: [] }, 2],
  ["a truncated reply", { flags: 512 }, 2],
  ["a lifetime of 0", { answers: [{ name: "a.test", type: "A", ttl: 0, data: "203.0.113.7" }] }, 2],
])("after %s, two queries cost %3$i", async (_, reply, asked) => {
  const { upstream, ask } = openCache();
  Object.assign(upstream.reply, reply);
  await ask();
  await ask();
  expect(upstream.asked).toHaveLength(asked);
});

test("while no resolver answers, the last answer serves for an hour, without a wait each time", async () => {
  const { clock, upstream, ask } = openCache();
  await ask();
  upstream.reply = undefined;
  await clock.advance(600_000);
  for (const _ of [1, 2]) expect((await ask()).answers).toMatchObject([{ data: "203.0.113.7", ttl: 10 }]);
  expect(upstream.asked).toHaveLength(2);
  await clock.advance(3_600_000);
  expect(await ask()).toBeUndefined();
});
