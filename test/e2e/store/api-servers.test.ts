import { expect, onTestFinished, test } from "vitest";
import { openExternal } from "../../../internal/kine/external.suite.ts";
import { openTestApiServer } from "../../support/api-server.ts";
import { startEtcd, startPostgres } from "../../support/datastores.ts";

test.each([
  { name: "PostgreSQL", start: startPostgres, endpointOf: ({ endpoint }) => endpoint() },
  { name: "etcd", start: startEtcd, endpointOf: ({ endpoint }) => endpoint },
])("two API servers that start together on $name act as one", async ({ start, endpointOf }) => {
  const datastore = await start();
  onTestFinished(() => datastore[Symbol.asyncDispose]());
  const flags = { "service-cidr": ["10.43.0.0/27"] };
  const open = async () => openTestApiServer({ store: await openExternal(endpointOf(datastore)), flags });
  const servers = await Promise.all([open(), open()]);
  await using first = servers[0];
  await using second = servers[1];
  const path = "/api/v1/namespaces/default";

  for (let count = 0; count < 10; count++) {
    const [writer, reader] = count % 2 === 0 ? [first, second] : [second, first];
    await writer.request("POST", `${path}/configmaps`, { body: { metadata: { name: `c${count}` } } });
    expect((await reader.request("GET", `${path}/configmaps/c${count}`)).status).toBe(200);
  }

  const service = { metadata: { generateName: "s-" }, spec: { type: "NodePort", ports: [{ port: 80 }] } };
  const answers = await Promise.all(
    Array.from({ length: 16 }, (_, index) => servers[index % 2].request("POST", `${path}/services`, { body: service })),
  );
  expect(answers.map(({ status }) => status)).toEqual(Array(16).fill(201));
  const given = answers.flatMap(({ json: { spec } }) => [spec.clusterIP, spec.ports[0].nodePort]);
  expect(new Set(given).size).toBe(32);
});
