import { afterAll, beforeAll, describe } from "vitest";
import { authenticatedUser } from "../../internal/api/user.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";
import { httpClients } from "../support/http-clients.ts";
import { clientContract } from "./client.suite.ts";

let api: TestApiServer;
beforeAll(async () => {
  api = await openTestApiServer();
});
afterAll(() => api[Symbol.asyncDispose]());

describe("by function call", () =>
  clientContract(() => ({ client: api.client, nobody: api.clientFor(authenticatedUser("nobody")) })));

describe("over HTTP", () =>
  clientContract(() => {
    const { serverCa, admin } = api.certificates;
    return httpClients({ url: api.url, tls: { ca: serverCa.certificate, cert: admin.certificate, key: admin.key } });
  }));
