import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { generateKey } from "../../internal/pki/credential.ts";
import { issueLeaf, planExpiry } from "../../internal/pki/leaf.ts";
import { signAuthority } from "../../internal/pki/sign.ts";
import { run } from "../../internal/process/run.ts";
import { waitFor } from "../../internal/sandbox/wait.ts";
import { toolPath } from "./tools.ts";

/** Real etcd and PostgreSQL on the machine's loopback, each with a throwaway folder. They never sync. */

export const POSTGRES_PASSWORD = "s3cr3t/p@ss";
// PostgreSQL refuses to run as root. Under another name, root can still read a checkout that only it may enter.
export const NOT_AS_ROOT = process.getuid?.() === 0 ? ["unshare", "--map-user=65534", "--map-group=65534"] : [];

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => server[Symbol.asyncDispose]()));
  return ports;
}

/** A program in the background, which dies with this process. */
export function startProgram(command: string[]) {
  const child = spawn("setpriv", ["--pdeathsig=KILL", ...command], { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log = (log + text).slice(-100_000)));
  return {
    pid: child.pid,
    log: () => log,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    untilLogged: (text: string) =>
      waitFor(text, () => {
        if (!log.includes(text) && child.exitCode !== null) throw new Error(`${command[0]} ended:\n${log}`);
        return log.includes(text);
      }),
    async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

/** A CA, a server's certificate for 127.0.0.1 and a client's, as files. */
export async function writeTlsFiles(folder: string) {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: "test-ca", key }) };
  const write = (name: string, pem: string): string => {
    writeFileSync(join(folder, name), pem, { mode: 0o600 });
    return join(folder, name);
  };
  const pair = async (usage: "server" | "client") => {
    const leaf = await issueLeaf(
      authority,
      { usage, commonName: "proa", names: ["127.0.0.1"] },
      planExpiry(Date.now()),
    );
    return { certFile: write(`${usage}.crt`, leaf.certificate), keyFile: write(`${usage}.key`, leaf.key) };
  };
  const caFile = write("ca.crt", authority.certificate);
  return { server: { caFile, ...(await pair("server")) }, client: { caFile, ...(await pair("client")) } };
}

/** With `tls` it demands a client's certificate, and otherwise the password. */
export async function startPostgres({ tls = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "proa-postgres-"));
  const data = join(folder, "data");
  const [port = 0] = await freePorts(1);
  const files = tls ? await writeTlsFiles(folder) : undefined;
  writeFileSync(join(folder, "password"), POSTGRES_PASSWORD);
  const [program = "", ...args] = [...NOT_AS_ROOT, toolPath("initdb"), "-D", data, "-U", "proa", "-E", "UTF8"];
  await run(program, [...args, "--no-sync", "--no-locale", `--pwfile=${folder}/password`]);
  writeFileSync(join(data, "pg_hba.conf"), tls ? "hostssl all all all cert\n" : "host all all all scram-sha-256\n");
  const settings = {
    ...{ port, listen_addresses: "127.0.0.1", unix_socket_directories: "", fsync: "off" },
    ...{ shared_memory_type: "mmap", dynamic_shared_memory_type: "mmap" },
    ...(files && { ssl: "on", ssl_ca_file: files.server.caFile }),
    ...(files && { ssl_cert_file: files.server.certFile, ssl_key_file: files.server.keyFile }),
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  let server: ReturnType<typeof startProgram>;
  const start = async (): Promise<void> => {
    server = startProgram([...NOT_AS_ROOT, toolPath("postgres"), "-D", data, ...flags]);
    await server.untilLogged("ready to accept");
  };
  const stop = () => server.stop("SIGQUIT");
  await start();
  const endpoint = (database = "kubernetes", through = port): string =>
    `postgres://proa:${encodeURIComponent(POSTGRES_PASSWORD)}@127.0.0.1:${through}/${database}`;
  return {
    port,
    data,
    files: files?.client,
    /** proa makes the database if there is none. */
    endpoint,
    start,
    /** As a crash: nothing is told, and nothing checkpointed. */
    stop,
    async connect(database = "postgres") {
      const client = new pg.Client(endpoint(database));
      await client.on("error", () => {}).connect();
      return Object.assign(client, { [Symbol.asyncDispose]: () => client.end() });
    },
    async [Symbol.asyncDispose]() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** With `tls` its clients' side is mutual TLS. */
export async function startEtcd({ size = 1, tls = false, flags = [] as string[] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "proa-etcd-"));
  const ports = await freePorts(size * 2);
  const files = tls ? await writeTlsFiles(folder) : undefined;
  const peerUrls = ports.slice(size).map((port) => `http://127.0.0.1:${port}`);
  const members = peerUrls.map((peerUrl, index) => {
    const url = `${tls ? "https" : "http"}://127.0.0.1:${ports[index]}`;
    const settings = {
      ...{ name: `m${index}`, "data-dir": join(folder, `m${index}`), "unsafe-no-fsync": true },
      ...{ "listen-client-urls": url, "advertise-client-urls": url, "enable-grpc-gateway": false },
      ...{ "listen-peer-urls": peerUrl, "initial-advertise-peer-urls": peerUrl },
      "initial-cluster": peerUrls.map((each, number) => `m${number}=${each}`).join(),
      ...(size === 1 && { "heartbeat-interval": 10, "election-timeout": 50 }),
      ...(files && { "client-cert-auth": true, "trusted-ca-file": files.server.caFile }),
      ...(files && { "cert-file": files.server.certFile, "key-file": files.server.keyFile }),
    };
    const command = [
      toolPath("etcd"),
      ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
      ...flags,
    ];
    let program: ReturnType<typeof startProgram>;
    return {
      url,
      async start(): Promise<void> {
        program = startProgram(command);
        await program.untilLogged("serving client traffic");
      },
      stop: () => program.stop(),
      erase: () => rmSync(settings["data-dir"], { recursive: true }),
      signal: (signal: NodeJS.Signals) => program.signal(signal),
    };
  });
  await Promise.all(members.map(({ start }) => start()));
  return {
    members,
    endpoint: members.map(({ url }) => url).join(),
    files: files?.client,
    async [Symbol.asyncDispose]() {
      await Promise.all(members.map(({ stop }) => stop()));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Passes connections on to a port. `onSend` sees what a client sends, and may delay it or cut the link. */
export async function openRelay(target: number, onSend: (bytes: Buffer, client: Socket) => unknown) {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, async (client) => {
    const upstream = connect({ port: target, host: "127.0.0.1", noDelay: true });
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    upstream.pipe(client);
    try {
      for await (const bytes of client) {
        await onSend(bytes, client);
        upstream.write(bytes);
      }
    } catch {
      // The link was cut.
    }
    upstream.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
