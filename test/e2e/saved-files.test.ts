import { expect, test } from "vitest";
import { CONTAINERD_CONFIG, REGISTRY_HOSTS } from "../../internal/agent/runtime/paths.ts";
import { fullRun, openNetwork, startProa } from "../support/index.ts";

const FILES = {
  "config.yaml": `---
# The edge box
token-file: /etc/proa/token
node-label: tier=edge  # one label
kube-apiserver-arg: [token-auth-file=/etc/proa/tokens.csv]
`,
  "registries.yaml": `mirrors:
  local.test:
    endpoint: [http://127.0.0.1:5000]
configs:
  127.0.0.1:5000:
    auth: {username: me, password: 012345}
`,
  token: "012345\n\n",
  "tokens.csv": 'first,alice,1,"dev,ops"\n\n',
};

test.runIf(fullRun)("the executable reads an operator's files as Windows saves them", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  for (const [name, text] of Object.entries(FILES)) {
    await host.writeFile(`/etc/proa/${name}`, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  }
  const proa = await startProa(host);
  await proa.untilNodeReady();
  expect(await proa.kubectl(["get", "nodes", "--selector=tier=edge", "-o", "name"])).toBe(`node/${host.name}\n`);
  expect(await host.readFile("/var/lib/proa/server/token")).toMatch(/:012345\n$/);
  expect(await host.readFile(`${REGISTRY_HOSTS}/local.test/hosts.toml`)).toContain('"http://127.0.0.1:5000/v2"');
  expect(await host.readFile(CONTAINERD_CONFIG)).toContain('password = "012345"');
  const asAlice = ["--kubeconfig=/dev/null", "--server=https://127.0.0.1:6443", "--insecure-skip-tls-verify"];
  const review = await proa.kubectl([...asAlice, "--token=first", "auth", "whoami", "-o", "json"]);
  expect(JSON.parse(review).status.userInfo).toMatchObject({
    username: "alice",
    groups: ["dev", "ops", "system:authenticated"],
  });
});
