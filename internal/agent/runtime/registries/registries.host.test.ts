import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openNetwork } from "../../../../test/support/index.ts";
import { REGISTRY_LOGIN, Registry } from "../../../../test/support/registry.ts";
import { CONTAINERD_RELEASES, NODE_DROP_INS, NODE_IMAGES, RuntimeNode } from "../../../../test/support/runtime-node.ts";
import { generateKey } from "../../../pki/credential.ts";
import { issueLeaf } from "../../../pki/leaf.ts";
import { signAuthority } from "../../../pki/sign.ts";
import { REGISTRY_HOSTS } from "../paths.ts";

// Each of these leads to the test host's loopback. Nothing listens on port 443 or 5999.
const NAMES = ["secure.test", "skip.test", "untrusted.test", "hub.test", "moved.test", "other.test", "proxied.test"];
const REGISTRIES = `
mirrors:
  hub.test:
    endpoint: [localhost:5999, "localhost:5000", https://secure.test:5001]
  moved.test:
    endpoint:
      - http://127.0.0.1:5000
      - secure.test:5001
    rewrite:
      "^team/(.*)": "copies/$1"
  proxied.test:
    endpoint: [http://proxied.test:5999]
  other.test:
    endpoint: [http://localhost:5000/v2/below]
  "*":
    endpoint: [http://localhost:5000]
configs:
  secure.test:5001:
    auth: { username: me, password: '${REGISTRY_LOGIN.password}' }
    tls: { ca_file: ca.crt, cert_file: client.crt, key_file: /etc/proa/client.key }
  skip.test:5002:
    tls: { insecure_skip_verify: true }
`;

describe.each(CONTAINERD_RELEASES)("registries.yaml on $name", ({ path }) => {
  const stack = new AsyncDisposableStack();
  let node: RuntimeNode;
  let plain: Registry;
  let secure: Registry;
  let selfSigned: Registry;
  const pull = (image) => node.call("pullImage", { image: { image } });

  beforeAll(async () => {
    const host = await stack.use(await openNetwork()).addHost({ path });
    const key = generateKey();
    const authority = { key, certificate: await signAuthority({ commonName: "test", key }) };
    const issue = (usage) => issueLeaf(authority, { usage, commonName: usage, names: NAMES }, Date.now() + 86_400_000);
    const [server, client] = [await issue("server"), await issue("client")];
    plain = await Registry.start(host, 5000);
    const tls = { ...server, clientCa: authority.certificate };
    secure = await Registry.start(host, 5001, { needsLogin: true, tls });
    selfSigned = await Registry.start(host, 5002, { tls: server });
    await host.writeFile("/etc/hosts", `127.0.0.1 localhost ${NAMES.join(" ")}\n`);
    await host.writeFile("/etc/proa/ca.crt", authority.certificate);
    await host.writeFile("/etc/proa/client.crt", client.certificate);
    await host.writeFile("/etc/proa/client.key", client.key);
    await host.writeFile("/etc/proa/registries.yaml", REGISTRIES);
    const dropIn = '[plugins."io.containerd.grpc.v1.cri"]\nmax_container_log_line_size = 4\nno_such_key = true\n';
    await host.writeFile(`${NODE_DROP_INS}/lines.toml`, dropIn);
    // The registry answers a proxy's form of request too.
    node = await RuntimeNode.open(host, { env: { CONTAINERD_HTTP_PROXY: "http://127.0.0.1:5000" } });
  });
  afterAll(() => stack.disposeAsync());

  test("a login, a private CA and a client certificate", async () => {
    await secure.publish("private:1");
    await pull("secure.test:5001/private:1");
    expect(await node.imageOf("secure.test:5001/private:1")).toBeDefined();
  });

  test("an unknown CA is trusted only where the file says so", async () => {
    await selfSigned.publish("self:1");
    await pull("skip.test:5002/self:1");
    await expect(pull("untrusted.test:5002/self:1")).rejects.toThrow();
    await expect.poll(() => selfSigned.log()).toContain("bad certificate");
  });

  test("mirrors are tried in order, each with its own login, and a failure names them all", async () => {
    const [first] = [await plain.publish("both:1", "first"), await secure.publish("both:1", "second")];
    await secure.publish("last:1");
    await Promise.all([pull("hub.test/both:1"), pull("hub.test/last:1")]);
    expect(await node.imageOf("hub.test/both:1")).toMatchObject({ repoDigests: [`hub.test/both@${first}`] });
    await expect(pull("hub.test/none:1")).rejects.toThrow(
      "(tried http://localhost:5999/v2, http://localhost:5000/v2, https://secure.test:5001/v2, https://hub.test/v2)",
    );
  });

  test.each([
    { what: "a mirror for any registry", name: "untrusted.test/any:1", served: "any:1" },
    { what: "a mirror with a path", name: "other.test/deep:1", served: "below/deep:1" },
    { what: "a proxy", name: "proxied.test/far:1", served: "far:1" },
    { what: "a path that no rewrite matches", name: "moved.test/same:1", served: "same:1" },
  ])("$what", async ({ name, served }) => {
    await plain.publish(served);
    await pull(name);
    expect(await node.imageOf(name)).toMatchObject({ repoTags: [name] });
  });

  test("a rewritten image keeps its name, follows its tag, and runs", async () => {
    const image = "moved.test/team/app:1";
    await plain.publish("team/app:1", "not rewritten");
    const old = await secure.publish("copies/app:1", "old");
    await Promise.all([pull(image), pull(image), pull(`moved.test/team/app@${old}`)]);
    const digest = await secure.publish("copies/app:1", "new");
    const { imageRef } = await pull(image);
    const names = { repoTags: [image], repoDigests: [`moved.test/team/app@${digest}`] };
    expect(await node.imageOf(image)).toMatchObject({ id: imageRef, ...names });
    expect(await node.ctr("images", "list")).not.toContain("invalid");
    await expect(pull("moved.test/team/none:1")).rejects.toThrow(
      /^http:..127.0.0.1:5000.v2.copies.none: .*not found; https:..secure.*; https:..moved.test.v2.team.none: /,
    );

    // The drop-in cuts its line in two.
    await node.runPod("rewritten", "echo $(cat /name) one", { image: { image } });
    await expect.poll(() => node.host.readFile("/var/log/pods/rewritten/0.log")).toMatch(/P new \n.* F one\n/);
    expect(node.program.log()).toMatch(/ignores a key of a drop-in.*lines\.toml.*no_such_key/);
    expect(node.program.log().match(/ignores a key/g)).toHaveLength(1);
  });

  test("the images of a new list are pulled and pinned, past a bad line", async () => {
    await plain.publish("copies/listed:1");
    await node.host.writeFile(`${NODE_IMAGES}/list.txt`, "# wanted\r\nNot An Image\r\nmoved.test/team/listed:1\r\n");
    await expect
      .poll(async () => (await node.call("listImages")).images)
      .toContainEqual(expect.objectContaining({ repoTags: ["moved.test/team/listed:1"], pinned: true }));
    expect(node.program.log()).toMatch(/name no image.*lines=2/);
  });

  test("after a restart, configs work alone, removed entries have left nothing, and a lone mirror is named", async () => {
    const restartWith = async (text) => {
      await node.program.stop("SIGTERM");
      await node.host.writeFile("/etc/proa/registries.yaml", text);
      node = new RuntimeNode(node.host, { containerd: { disableDefaultEndpoint: true } });
      await node.start();
    };
    await Promise.all([secure.publish("alone:1"), plain.publish("gone:1")]);
    await restartWith(REGISTRIES.slice(REGISTRIES.indexOf("configs:")));
    expect((await node.host.run("ls", [REGISTRY_HOSTS])).stdout).toBe("secure.test:5001\nskip.test:5002\n");
    await pull("secure.test:5001/alone:1");
    await expect(pull("hub.test/gone:1")).rejects.toThrow("https://hub.test/v2");

    await restartWith("mirrors: {hub.test: {endpoint: 'localhost:5000'}}");
    await expect(pull("hub.test/none:1")).rejects.toThrow("(tried http://localhost:5000/v2)");
  });
});
