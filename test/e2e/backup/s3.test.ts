import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { waitFor } from "../../../internal/sandbox/wait.ts";
import { writeTlsFiles } from "../../support/datastores.ts";
import { fullRun } from "../../support/full-run.ts";
import { openNetwork, startProa } from "../../support/index.ts";
import { proaPath } from "../../support/proa.ts";
import { toolPath } from "../../support/tools.ts";

// SeaweedFS on a test host's loopback, with signatures checked. Each test goes on from the one before.

const FOLDER = "a b+c&d/é";
const ACCESS = {
  endpoint: "127.0.0.1:8443",
  bucket: "backups",
  folder: FOLDER,
  "access-key": "id",
  "secret-key": "k/+",
};

/** An HTTP proxy that tunnels to the S3 server alone, and prints what it is asked for. */
const PROXY = `require("http").createServer().on("connect", ({ url }, client) => {
  console.log(url);
  const server = require("net").connect(8443, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\\r\\n\\r\\n"));
  client.on("error", () => {}).pipe(server.on("error", () => {})).pipe(client);
}).listen(3128, "127.0.0.1", () => console.log("listening"))`;

describe.runIf(fullRun)("snapshots in S3", () => {
  let network;
  let host;
  let files;
  let proa;

  const s3Flags = (changes = {}) => [
    "--etcd-s3",
    ...Object.entries({ ...ACCESS, "endpoint-ca": join(files, "ca.crt"), ...changes })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `--etcd-s3-${name}=${value}`),
  ];
  const cli = async (...args) => (await host.run(proaPath(), ["etcd-snapshot", ...args])).stdout;
  const inBucket = async (...flags) =>
    JSON.parse(await cli("ls", "-o", "json", ...flags))
      .filter(({ location }) => location.startsWith(`s3://backups/${FOLDER}/`))
      .map(({ name }) => name);

  beforeAll(async () => {
    network = await openNetwork();
    host = await network.addHost();
    files = mkdtempSync(join(tmpdir(), "proa-s3-"));
    const { server } = await writeTlsFiles(files);
    const credentials = [{ accessKey: ACCESS["access-key"], secretKey: ACCESS["secret-key"] }];
    await host.writeFile(
      "/var/lib/weed/s3.json",
      JSON.stringify({ identities: [{ name: "proa", credentials, actions: ["Admin"] }] }),
    );
    const settings = {
      ...{ dir: "/var/lib/weed", ip: "127.0.0.1", "master.volumeSizeLimitMB": 16, "volume.max": 32 },
      ...{ "master.electionTimeout": "1s", "master.telemetry": false, "volume.minFreeSpace": "10MiB" },
      ...{ s3: true, "s3.config": "/var/lib/weed/s3.json", "s3.port.https": 8443, "s3.port.iceberg": 0 },
      ...{ "s3.cert.file": server.certFile, "s3.key.file": server.keyFile },
      ...{ "s3.localSocket": "/run/s3.sock", "filer.localSocket": "/run/filer.sock" },
    };
    const args = Object.entries(settings).map(([name, value]) => `-${name}=${value}`);
    await host.start(toolPath("weed"), ["server", ...args], { logName: "weed", cwd: "/var/lib/weed" });
    const answers = () => cli("ls", ...s3Flags()).then(Boolean, ({ message }) => message.includes("NoSuchBucket"));
    await waitFor("the S3 server", answers, { intervalMs: 1000, timeoutMs: 90_000 });
    await host.run(toolPath("weed"), ["shell", "-master=127.0.0.1:9333"], {
      stdin: "s3.bucket.create -name backups\n",
    });
  });

  afterAll(async () => {
    await network[Symbol.asyncDispose]();
    rmSync(files, { recursive: true });
  });

  test("a server uploads on its schedule, and keeps the newest", async () => {
    proa = await startProa(host, { flags: ["--disable-agent"] });
    await proa.kubectl(["create", "configmap", "kept"]);
    await proa.stop();
    await proa.start([...s3Flags({ retention: 2 }), "--etcd-snapshot-schedule-cron=@every 1s"]);
    await expect.poll(async () => (await proa.log()).match(/uploaded a snapshot/g)?.length ?? 0).toBeGreaterThan(3);
    // The command takes the running server's settings.
    await expect.poll(() => inBucket()).toHaveLength(2);
    await proa.stop();
  });

  test("the settings may be in a Secret", async () => {
    await proa.start(["--etcd-s3", "--etcd-s3-config-secret=s3"]);
    const literals = Object.entries(ACCESS).map(([name, value]) => `--from-literal=etcd-s3-${name}=${value}`);
    const ca = `--from-file=etcd-s3-endpoint-ca=${join(files, "ca.crt")}`;
    await proa.kubectl(["create", "secret", "generic", "s3", "-n", "kube-system", ...literals, ca]);
    expect(await cli("save")).toContain(`uploaded s3://backups/${FOLDER}/on-demand-`);
    await proa.stop();
  });

  test("a new machine is rebuilt from the bucket and the token", async () => {
    const name = (await inBucket(...s3Flags())).find((it) => it.startsWith("on-demand"));
    const token = (await host.readFile("/var/lib/proa/server/token")).trim();
    await host.run("rm", ["-r", "/var/lib/proa", "/etc/proa"]);
    await cli("restore", "--token", token, ...s3Flags().reverse(), name);
    await proa.start();
    expect(await proa.kubectl(["get", "configmap", "kept", "-o", "name"])).toBe("configmap/kept\n");
    await proa.stop();
  });

  test("--auto-restore looks in the bucket too", async () => {
    await host.writeFile("/var/lib/proa/server/db/state.db", "");
    await proa.start([...s3Flags(), "--auto-restore"]);
    expect(await proa.log()).toMatch(/is damaged: it is empty; restored s3:/);
    expect(await proa.kubectl(["get", "configmap", "kept", "-o", "name"])).toBe("configmap/kept\n");
    await proa.stop();
  });

  test("plain HTTP, an unchecked certificate and a proxy each reach it", async () => {
    const names = await inBucket(...s3Flags());
    const noCa = { "endpoint-ca": undefined };
    expect(await inBucket(...s3Flags({ ...noCa, endpoint: "127.0.0.1:8333", insecure: true }))).toEqual(names);
    expect(await inBucket(...s3Flags({ ...noCa, "skip-ssl-verify": true }))).toEqual(names);
    const proxy = await host.start(process.execPath, ["-e", PROXY], { logName: "proxy" });
    await expect.poll(() => proxy.log()).toContain("listening");
    expect(await inBucket(...s3Flags({ proxy: "http://127.0.0.1:3128" }))).toEqual(names);
    expect(proxy.log()).toContain("127.0.0.1:8443");
  });

  test.each([
    [{ "secret-key": "wrong" }, /403 SignatureDoesNotMatch.*\n.*check the keys/],
    [{ "endpoint-ca": undefined }, /certificate.*\n.*--etcd-s3-endpoint-ca/],
    [{ endpoint: "127.0.0.1:8444" }, /ECONNREFUSED.*\n.*--etcd-s3-endpoint/],
  ])("with %j the upload fails with advice, and the local copy stays", async (changes, advice) => {
    const args = ["etcd-snapshot", "save", "--name=failed", ...s3Flags(changes)];
    const { exitCode, stdout, stderr } = await host.run(proaPath(), args, { allowFailure: true });
    expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringMatching(advice) });
    expect(await cli("status", /^saved (\S+)/.exec(stdout)[1])).toMatch(/opens +true/);
  });

  test("prune and delete reach the bucket", async () => {
    await cli("prune", "--name=etcd-snapshot", "--snapshot-retention=1", ...s3Flags());
    const names = await inBucket(...s3Flags());
    expect(names).toEqual([expect.stringMatching(/^etcd-snapshot-/), expect.stringMatching(/^on-demand-/)]);
    await cli("delete", ...s3Flags(), ...names);
    expect(await inBucket(...s3Flags())).toEqual([]);
  });
});
