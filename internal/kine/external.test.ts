import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { writeTlsFiles } from "../../test/support/datastores.ts";
import { parseEtcdEndpoints } from "./etcd/endpoints.ts";
import { openExternal } from "./external.suite.ts";
import { isExternalEndpoint, withoutSecrets } from "./external.ts";
import { temporaryDirectory } from "./helpers.suite.ts";
import { parsePostgresEndpoint } from "./postgres/endpoint.ts";
import { readTlsFiles } from "./remote/tls-files.ts";

test.each([
  ["mysql://u:hunter2@tcp(127.0.0.1:1)/db", "neither etcd's nor PostgreSQL's"],
  ["host=127.0.0.1 password=hunter2", "neither etcd's nor PostgreSQL's"],
  ["postgres://u:1/hunter2@127.0.0.1:1/db", "is no URL"],
  ["postgres://u:a?hunter2@127.0.0.1:1/db", "is no URL"],
  ["postgres://u:1?hunter2@127.0.0.1:1/db", "parameter that is not supported"],
  ["postgres://u:hunter2%@127.0.0.1:1/db", "starts no escape"],
  ["postgres://u:hunter2@127.0.0.1:99999/db", "wrong port"],
  ["postgres://127.0.0.1:1/db?password=a&hunter2", "parameter that is not supported"],
  ["postgres://u:hunter2@127.0.0.1,127.0.0.2:1/db", "several hosts"],
  ["postgres://u:hunter2@127.0.0.1:1/db?sslmode=maybe", "sslmode"],
  ["postgres://u:hunter2@127.0.0.1:1/db?sslmode=verify-ca", "no CA"],
  ["https://u:hunter2@127.0.0.1:1", "has a user"],
  ["https://127.0.0.1:1/v3?hunter2", "a scheme, a host and a port"],
  ["https://127.0.0.1:1,http://127.0.0.1:2", "use https for all"],
])("%s is refused, and its password is shown nowhere", async (endpoint, problem) => {
  const parse = endpoint.startsWith("http") ? parseEtcdEndpoints : parsePostgresEndpoint;
  const read = async () => (isExternalEndpoint(endpoint) ? parse(endpoint, {}) : openExternal(endpoint));
  const error = await read().catch((error) => error);
  expect(error).toMatchObject({ name: "OperatorError", message: expect.stringContaining(problem) });
  expect(inspect(error) + withoutSecrets(endpoint)).not.toContain("hunter2");
});

test.each([
  ["postgres://", { host: "localhost", port: 5432, database: "kubernetes", sslMode: "prefer" }],
  [
    " postgresql://u:p@s#s%2F@[::1]:6/d%20b\r\n",
    { user: "u", password: "p@s#s/", host: "::1", port: 6, database: "d b" },
  ],
  ["postgres:///d?host=/run/postgresql&user=u", { host: "/run/postgresql", user: "u" }],
  ["postgres://h/d?sslrootcert=/ca", { sslMode: "verify-full", files: { caFile: "/ca" } }],
  ["postgres://h/d?sslrootcert=/ca&sslmode=require", { sslMode: "verify-ca" }],
])("%j is read as libpq reads it", (text, expected) => {
  expect(parsePostgresEndpoint(text, {})).toMatchObject(expected);
});

test("certificates may have a BOM and CRLF, and wrong ones are named", async () => {
  const folder = temporaryDirectory();
  const { client, server } = await writeTlsFiles(folder);
  const clean = await readTlsFiles(client);
  writeFileSync(client.caFile, `\ufeff${clean.ca.replaceAll("\n", "\r\n")}`);
  expect(await readTlsFiles(client)).toEqual(clean);
  await expect(readTlsFiles({ certFile: client.certFile })).rejects.toThrow("go together");
  await expect(readTlsFiles({ ...client, keyFile: server.keyFile })).rejects.toThrow("is not the key of");
  await expect(readTlsFiles({ caFile: client.keyFile })).rejects.toThrow("holds no CA");
  await expect(readTlsFiles({ caFile: join(folder, "absent") })).rejects.toThrow("cannot read the datastore's CA");
});
