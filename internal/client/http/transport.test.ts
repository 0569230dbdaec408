import { once } from "node:events";
import { connect, constants, createServer } from "node:http2";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { bodyOf } from "./transport.ts";

async function answered(answer) {
  const server = createServer().on("stream", (stream) => {
    stream.on("error", () => {}).respond();
    answer(stream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const session = connect(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    session.destroy();
    server.close();
  });
  const stream = session.request().on("error", () => {});
  await expect.poll(() => stream.closed).toBe(true);
  return stream;
}

test("an answer that came whole before anyone read it is read whole", async () => {
  expect(await text(bodyOf(await answered((stream) => stream.end("whole"))))).toBe("whole");
});

test("an answer that was broken off fails", async () => {
  const stream = await answered((sent) => sent.write("ha", () => sent.destroy(new Error("broken"))));
  expect(stream.rstCode).toBe(constants.NGHTTP2_INTERNAL_ERROR);
  await expect(text(bodyOf(stream))).rejects.toThrow("NGHTTP2_INTERNAL_ERROR");
});
