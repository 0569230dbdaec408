import { once } from "node:events";
import { connect, sensitiveHeaders } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { openTestApiServer } from "../support/api-server.ts";

test("an answer's audit ID stays out of HTTP/2's header table", async () => {
  await using api = await openTestApiServer();
  const { serverCa, admin } = api.certificates;
  const session = connect(api.url, { ca: serverCa.certificate, cert: admin.certificate, key: admin.key });
  session.on("error", () => {});
  onTestFinished(() => session.destroy());
  const [headers] = await once(session.request({ ":path": "/api/v1/namespaces/default" }).resume(), "response");
  expect(headers).toMatchObject({ ":status": 200, "audit-id": expect.stringMatching(/^[\da-f-]{36}$/) });
  expect(headers[sensitiveHeaders]).toEqual(["audit-id"]);
});
