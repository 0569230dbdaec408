import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { endpoint } from "../support/access.ts";
import { conforms } from "../support/conforms.ts";

/** Runs `kubectl proxy` until the test ends, and resolves with where it says that it serves. */
async function startProxy(t, flag) {
  const proxy = spawn(...t.kubectlCommand(["proxy", flag]));
  const closed = once(proxy, "close");
  t.defer(() => {
    proxy.kill();
    return closed;
  });
  let printed = "";
  for (const stream of [proxy.stdout, proxy.stderr]) stream.on("data", (chunk) => (printed += chunk));
  await t.eventually(() => expect(printed).toMatch(/Starting to serve on .*\n/));
  return /Starting to serve on (.*)/.exec(printed)[1];
}

async function expectVersionsAt(where) {
  const [response] = await once(get({ ...where, path: "/api" }), "response");
  expect(await json(response)).toMatchObject({ kind: "APIVersions", versions: ["v1"] });
}

conforms("d4832e", "kubectl lists the API's versions", async (t) => {
  // It fails, having printed the rest, while another test's group is unavailable.
  const versions = await t.eventually(() => t.kubectl(["api-versions"]));
  expect(versions.split("\n")).toEqual(expect.arrayContaining(["v1", "apps/v1"]));
});

conforms("da8944", "kubectl says where the control plane runs", async (t) => {
  const [line] = (await t.kubectl(["cluster-info"])).split("\n");
  expect(line).toMatch(/Kubernetes control plane.* is running at/);
  expect(line).toContain(endpoint.server);
});

conforms("872d8a", "kubectl gives its own version and the server's, in short and in full", async (t) => {
  expect(await t.kubectl(["version"])).toMatch(/^Client Version: v\d.*\nKustomize Version: v\d.*\nServer Version: v\d/);
  const { clientVersion, serverVersion } = JSON.parse(await t.kubectl(["version", "--output=json"]));
  for (const version of [clientVersion, serverVersion]) {
    for (const field of ["major", "minor", "gitVersion", "gitCommit", "gitTreeState", "buildDate", "platform"]) {
      expect(version[field], field).toMatch(/./);
    }
  }
  expect(serverVersion).toEqual((await t.send("GET", "/version")).json());
});

conforms("3e2b9e", "kubectl's proxy leads to the API from a port that it picks", async (t) => {
  const [host, port] = (await startProxy(t, "--port=0")).split(":");
  await expectVersionsAt({ host, port });
});

conforms("ff0792", "kubectl's proxy leads to the API from a Unix socket", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "proa-proxy-"));
  t.defer(() => rm(folder, { recursive: true }));
  const socketPath = join(folder, "socket");
  expect(await startProxy(t, `--unix-socket=${socketPath}`)).toBe(socketPath);
  await expectVersionsAt({ socketPath });
});
