import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, createServer } from "node:tls";
import { load } from "js-yaml";
import { expect, onTestFinished, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { generateKey } from "../../pki/credential.ts";
import { signAuthority } from "../../pki/sign.ts";
import { TlsDirectory } from "../../pki/tls-directory.ts";
import { writeAdminKubeconfig } from "./admin-kubeconfig.ts";
import { ensureCertificates } from "./certificates.ts";

const LEAVES = [
  "apiServer",
  "admin",
  "kubeletClient",
  "kubeletServer",
  "authProxyClient",
  "etcdServer",
  "etcdClient",
  "etcdPeer",
];
const at = (date) => ({ clock: new FakeClock(Date.parse(date)) });
const changed = (before, after) =>
  Object.keys(after).filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));

function newCluster() {
  const tlsDirectory = fs.mkdtempSync(join(tmpdir(), "proa-tls-"));
  onTestFinished(() => fs.rmSync(tlsDirectory, { recursive: true }));
  const options = { tlsDirectory, names: ["localhost", "127.0.0.1"], nodeName: "node", nodeAddresses: ["10.0.0.2"] };
  const path = (file) => join(tlsDirectory, file);
  const files = () => fs.readdirSync(tlsDirectory, { recursive: true }).filter((file) => file !== "etcd");
  return {
    path,
    start: (overrides) => ensureCertificates({ ...options, clock: new FakeClock(Date.now()), ...overrides }),
    write: (file, content) => fs.writeFileSync(path(file), content),
    contents: () => Object.fromEntries(files().map((file) => [file, fs.readFileSync(path(file), "utf8")])),
  };
}

/** The subject that a TLS server sees when the admin connects, with each side verifying the other. */
async function handshake({ apiServer, admin, serverCa, clientCa }) {
  const side = ({ certificate, key }, ca) => ({ cert: certificate, key, ca: ca.certificate });
  await using server = createServer({ ...side(apiServer, clientCa), requestCert: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = connect({ ...side(admin, serverCa), host: "127.0.0.1", port: server.address().port });
  const [[socket]] = await Promise.all([once(server, "secureConnection"), once(client, "secureConnect")]);
  const { subject } = socket.getPeerCertificate();
  socket.resume().end();
  client.resume();
  return { ...subject };
}

const ADMIN = { CN: "system:admin", O: "system:masters" };

test("a first start makes certificates that work, and a second changes nothing", async () => {
  const cluster = newCluster();
  const first = await cluster.start();
  expect(await handshake(first)).toEqual(ADMIN);
  expect(await cluster.start()).toEqual(first);
  const keys = Object.keys(cluster.contents()).filter((file) => file.endsWith(".key"));
  expect(keys.map((file) => fs.statSync(cluster.path(file)).mode & 0o777)).toEqual(Array(14).fill(0o600));
});

test.each([0, 3, 6, 8, 11, 12, 14, 18])("a first start cut off after %i files is completed", async (count) => {
  const cluster = newCluster();
  const { write } = TlsDirectory.prototype;
  const written = [];
  const spy = vi.spyOn(TlsDirectory.prototype, "write").mockImplementation(function (...args) {
    if (written.length === count) return Promise.reject(new Error("power cut"));
    written.push(write.apply(this, args));
    return written.at(-1);
  });
  await expect(cluster.start()).rejects.toThrow("power cut");
  await Promise.all(written);
  spy.mockRestore();
  const kept = Object.entries(cluster.contents()).filter(([file]) => /-ca\.|service/.test(file));
  expect(await handshake(await cluster.start())).toEqual(ADMIN);
  expect(cluster.contents()).toMatchObject(Object.fromEntries(kept));
});

test.each([
  ["rsa", { modulusLength: 2048 }],
  ["ec", { namedCurve: "P-384" }],
])("an operator's %s CA is used, with CRLF and a BOM too", async (type, options) => {
  const cluster = newCluster();
  const key = generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" });
  const certificate = await signAuthority({ commonName: "Example", key });
  cluster.write("server-ca.crt", `\ufeff${certificate.replaceAll("\n", "\r\n")}`);
  cluster.write("server-ca.key", key);
  const certificates = await cluster.start();
  expect(certificates.serverCa).toEqual({ certificate, key });
  expect(await handshake(certificates)).toEqual(ADMIN);
});

const ed25519 = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
test.each([
  [{ "server-ca.crt": "" }, "server-ca.crt is damaged"],
  [{ "client-ca.key": "junk" }, "client-ca.key is damaged"],
  [{ "client-ca.key": generateKey() }, "client-ca.crt does not match the key"],
  [{ "etcd/peer-ca.key": null }, "peer-ca.key is missing"],
  [{ "server-ca.crt": null, "server-ca.key": null }, "server-ca.crt is missing"],
  [{ "service.key": null }, "service.key is missing"],
  [{ "service.key": ed25519 }, "neither RSA nor ECDSA"],
])("what trust rests on is never replaced (%#)", async (damage, problem) => {
  const cluster = newCluster();
  await cluster.start();
  for (const [file, content] of Object.entries(damage)) {
    if (content === null) fs.rmSync(cluster.path(file));
    else cluster.write(file, content);
  }
  const before = cluster.contents();
  await expect(cluster.start()).rejects.toMatchObject({
    name: "OperatorError",
    message: expect.stringContaining(problem),
  });
  expect(cluster.contents()).toEqual(before);
});

test("only the leaves that need it are reissued", async () => {
  const cluster = newCluster();
  let last = await cluster.start(at("2030-01-01"));
  const reissued = async (overrides) => {
    const before = last;
    last = await cluster.start({ ...at("2030-01-01"), ...overrides });
    return changed(before, last);
  };
  expect(await reissued({ names: ["localhost", "127.0.0.1", "api.example"] })).toEqual(["apiServer", "etcdServer"]);
  expect(await reissued({ nodeAddresses: ["10.0.0.2", "fd00::2"] })).toEqual(["kubeletServer"]);
  cluster.write("client-admin.crt", "junk");
  cluster.write("client-kube-apiserver.key", generateKey());
  expect(await reissued()).toEqual(["admin", "kubeletClient"]);
  const { admin } = await newCluster().start(at("2030-01-01"));
  cluster.write("client-admin.crt", admin.certificate);
  cluster.write("client-admin.key", admin.key);
  expect(await reissued()).toEqual(["admin"]);
  expect(last.admin).not.toEqual(admin);
  expect(await reissued(at("2030-08-01"))).toEqual([]);
  expect(await reissued(at("2030-10-01"))).toEqual(LEAVES);
});

test.each(["1970-01-01", "2100-01-01"])("certificates made with the clock at %s work today", async (date) => {
  expect(await handshake(await newCluster().start(at(date)))).toEqual(ADMIN);
});

test("a host that boots in 1970 renews once what others must accept, since it may have ended", async () => {
  const cluster = newCluster();
  const first = await cluster.start(at("2026-01-02"));
  const second = await cluster.start(at("1970-01-01"));
  expect(new X509Certificate(second.apiServer.certificate).validToDate).toEqual(new Date("2046-01-01"));
  expect(second.admin).toEqual(first.admin);
  expect(await cluster.start(at("1970-01-01"))).toEqual(second);
});

test("a reissue under a clock that is behind does not bring expiry forward", async () => {
  const cluster = newCluster();
  await cluster.start(at("2035-01-01"));
  const { apiServer } = await cluster.start({ ...at("2027-01-01"), names: ["other"] });
  expect(new X509Certificate(apiServer.certificate).validToDate).toEqual(new Date("2036-01-01"));
});

test.each(["https://a", "a:6443", "bücher.example", ""])("the name %j is refused", async (name) => {
  await expect(newCluster().start({ names: [name] })).rejects.toThrow("--tls-san");
});

test("the kubeconfig is rewritten only when it changes, and a link to it is kept", async () => {
  const cluster = newCluster();
  const [certificates, path, link] = [await cluster.start(), cluster.path("new/proa.yaml"), cluster.path("link")];
  const options = { path, mode: 0o600, serverUrl: "https://[::1]:6443", certificates };
  await writeAdminKubeconfig(options);
  const { ino } = fs.statSync(path);
  await writeAdminKubeconfig({ ...options, mode: 0o644 });
  expect(fs.statSync(path)).toMatchObject({ ino, mode: 0o100644 });
  fs.symlinkSync(path, link);
  await writeAdminKubeconfig({ ...options, path: link, serverUrl: "https://[::2]:6443" });
  expect(load(fs.readFileSync(path, "utf8"))).toMatchObject({
    "current-context": "default",
    clusters: [{ cluster: { server: "https://[::2]:6443" } }],
    users: [{ user: { "client-key-data": btoa(certificates.admin.key) } }],
  });
  await expect(writeAdminKubeconfig({ ...options, path: cluster.path("new") })).rejects.toThrow("--write-kubeconfig");
});
