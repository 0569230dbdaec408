import { expect, test } from "vitest";
import { cbcKey } from "../../support/backups.ts";
import { fullRun } from "../../support/full-run.ts";
import { openNetwork, startUpstream } from "../../support/index.ts";
import { Proa, proaPath } from "../../support/proa.ts";

const ENCRYPTION = "/etc/kubernetes/encryption.yaml";

/** From docs/migrating.md. */
const TAKE_KUBEADMS_KEYS = `
  mkdir -p -m 700 /var/lib/proa/server/tls && cd /var/lib/proa/server/tls
  for ending in crt key; do
    cp /etc/kubernetes/pki/ca.$ending server-ca.$ending
    cp /etc/kubernetes/pki/ca.$ending client-ca.$ending
    cp /etc/kubernetes/pki/front-proxy-ca.$ending request-header-ca.$ending
  done
  cp /etc/kubernetes/pki/sa.key service.key`;

const WIDGETS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

test.runIf(fullRun)("proa takes over a cluster from upstream's etcd, with its Secrets and credentials", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  await host.writeFile(ENCRYPTION, cbcKey("key1").configuration);
  const flags = { apiserver: { "encryption-provider-config": ENCRYPTION } };
  const upstream = await startUpstream(host, { parts: ["etcd", "apiserver"], flags });
  const create = (object) => upstream.kubectl(["create", "-f", "-"], { stdin: JSON.stringify(object) });
  await upstream.kubectl(["create", "secret", "generic", "password", "--from-literal=word=hunter2"]);
  await upstream.kubectl(["create", "deployment", "web", "--image=proa.test/busybox:1"]);
  await upstream.kubectl(["expose", "deployment", "web", "--port=80"]);
  await create(WIDGETS);
  await upstream.kubectl(["wait", "--for=condition=Established", "crd/widgets.example.com"]);
  await create({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "one" } });
  const look = async () => {
    const { items } = JSON.parse(
      await upstream.kubectl(["get", "secret/password", "service/web", "widget/one", "-o", "json"]),
    );
    return items.map(({ metadata: { resourceVersion: _, ...metadata }, ...rest }) => ({ metadata, ...rest }));
  };
  const before = await look();
  await upstream.stop("apiserver", "SIGKILL");

  await host.run("sh", ["-ec", TAKE_KUBEADMS_KEYS]);
  const migrate = ["migrate", "--from", "http://127.0.0.1:2379"];
  await expect(host.run(proaPath(), migrate)).rejects.toThrow("--from-encryption-config");
  await host.run(proaPath(), [...migrate, "--from-encryption-config", ENCRYPTION]);
  await upstream.stop("etcd");
  const proa = new Proa(host, { flags: ["--disable-agent"] });
  await proa.start();

  // Upstream's kubeconfig now reaches proa.
  expect(await look()).toEqual(before);
  await expect.poll(() => proa.kubectl(["get", "pods", "-o", "name"])).toContain("pod/web-");
});
