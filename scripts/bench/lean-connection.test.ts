import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { issuePeerTls } from "../../internal/kine/raft/peer-tls.suite.ts";
import { LeanConnection } from "./lean-connection.ts";

/** A server that answers with the status in the path, and with what it was sent, as often as the query says. */
async function connect() {
  const { certificate: cert, key } = (await issuePeerTls(["127.0.0.1"])).serving;
  const server = createSecureServer({ cert, key }, async (request, response) => {
    const [status, times = 1] = request.url.slice(1).split("?");
    const body = Buffer.concat(await request.toArray());
    if (status === "reset") return request.stream.close(8);
    response.writeHead(Number(status), { "x-serial": `2${Math.random()}` });
    response.end(`${request.headers.authorization} ${body}`.repeat(Number(times)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const connection = new LeanConnection(`https://127.0.0.1:${server.address().port}`, { rejectUnauthorized: false });
  onTestFinished(() => {
    connection.close();
    server.close();
  });
  return async (path, token, body) =>
    Buffer.concat(
      await connection.call({ ":method": "POST", ":path": path, authorization: token }, Buffer.from(body)),
    ).toString();
}

test("tells successes from refusals, also once the header tables have filled", async () => {
  const call = await connect();
  for (let round = 0; round < 100; round++) {
    const token = `${round % 7}`.repeat(900);
    for (const status of [200, 201, 202]) expect(await call(`/${status}`, token, "a")).toBe(`${token} a`);
    for (const status of [403, 429, 500]) await expect(call(`/${status}`, "t", "why")).rejects.toThrow("t why");
  }
});

test("sends and takes more than a window holds", async () => {
  const call = await connect();
  const body = "x".repeat(10_000);
  const answers = await Promise.all(Array.from({ length: 20 }, () => call("/200", "t", body)));
  expect(new Set(answers)).toEqual(new Set([`t ${body}`]));
  expect(await call("/200?1000", "t", body)).toHaveLength(10_002_000);
});

test("a stream that is reset is a failure", async () => {
  await expect((await connect())("/reset", "t", "a")).rejects.toThrow("reset");
});
