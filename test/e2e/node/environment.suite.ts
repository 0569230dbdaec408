import { expect, test } from "vitest";
import { testOnOthers } from "../../support/node-setups.ts";
import { container, eventually } from "../../support/pods.ts";
import { lines, WAIT } from "./parts.ts";

export function environmentSuite(pods, setup) {
  test("gets its environment, names and token", async () => {
    await pods.read("configmaps", "POST", { metadata: { name: "env" }, data: { COLOUR: "red" } });
    await pods.read("secrets", "POST", { metadata: { name: "env" }, stringData: { word: "$(COLOUR)" } });
    const env = [
      { name: "SECRET", valueFrom: { secretKeyRef: { name: "env", key: "word" } } },
      { name: "KEY", valueFrom: { configMapKeyRef: { name: "env", key: "COLOUR" } } },
      { name: "NONE", valueFrom: { configMapKeyRef: { name: "absent", key: "a", optional: true } } },
      {
        name: "CPU",
        valueFrom: { resourceFieldRef: { containerName: "names", resource: "requests.cpu", divisor: "1m" } },
      },
      { name: "IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
      { name: "BOTH", value: "$(MY_COLOUR)-$$(IP)" },
    ];
    const printed = await pods.run("env", {
      hostname: "web",
      subdomain: "shop",
      hostAliases: [{ ip: "192.0.2.99", hostnames: ["alias"] }],
      containers: [
        container("env", 'echo "$SECRET $BOTH $(IP) $KUBERNETES_SERVICE_PORT $KEY $CPU $word$NONE $1"', {
          args: ["sh", "$(KEY)"],
          env,
          envFrom: [{ prefix: "MY_", configMapRef: { name: "env" } }, { secretRef: { name: "env" } }],
        }),
        container(
          "names",
          "hostname -f; cat /etc/hosts /etc/resolv.conf; ls /var/run/secrets/kubernetes.io/serviceaccount",
          { resources: { requests: { cpu: "15m" } } },
        ),
      ],
    });
    const { podIP } = (await pods.get("env")).status;
    expect(printed.env).toBe(`$(COLOUR) red-$(IP) ${podIP} 443 red 15 $(COLOUR) red\n`);
    const fullName = "web.shop.default.svc.cluster.local";
    const expected = [
      fullName,
      `${podIP}\t${fullName}\tweb`,
      "192.0.2.99\talias",
      "nameserver 10.43.0.10",
      "ca.crt",
      "namespace",
      "token",
    ];
    expect(lines(printed.names)).toEqual(expect.arrayContaining(expected));
  });

  testOnOthers(setup)("has the variables of its namespace's Services, unless it wants none", async () => {
    const service = await pods.read("services", "POST", {
      metadata: { name: "till" },
      spec: { ports: [{ port: 81 }] },
    });
    const containers = [container("main", 'echo "$TILL_PORT"')];
    let attempt = 0;
    // The kubelet may see the pod before the Service.
    await eventually(async () =>
      expect(await pods.run(`linked-${attempt++}`, { containers })).toEqual({
        main: `tcp://${service.spec.clusterIP}:81\n`,
      }),
    );
    expect(await pods.run("unlinked", { enableServiceLinks: false, containers })).toEqual({ main: "\n" });
  });

  test.each([
    ["None", false, /^search a.test\nnameserver 192.0.2.53\noptions ndots:2\n$/],
    ["Default", false, /^(?!.*(cluster.local|10.43.0.10)).*nameserver 192.0.2.53\n/s],
    ["ClusterFirst", true, /^(?!.*(cluster.local|10.43.0.10)).*nameserver 192.0.2.53\n/s],
    [
      "ClusterFirstWithHostNet",
      true,
      /^search default.svc.cluster.local .*a.test\nnameserver 10.43.0.10\n.*ndots:2\n$/s,
    ],
  ])("resolves names by the policy %s", async (dnsPolicy, hostNetwork, expected) => {
    const dnsConfig = { nameservers: ["192.0.2.53"], searches: ["a.test"], options: [{ name: "ndots", value: "2" }] };
    const containers = [container("main", "cat /etc/resolv.conf")];
    const { main } = await pods.run(`dns-${dnsPolicy.toLowerCase()}`, {
      dnsPolicy,
      hostNetwork,
      dnsConfig,
      containers,
    });
    expect(main).toMatch(expected);
  });

  test("shares processes among its containers, and takes its full name and a terminal", async () => {
    const { main } = await pods.run("shared", {
      shareProcessNamespace: true,
      subdomain: "shop",
      setHostnameAsFQDN: true,
      containers: [container("main", "cat /proc/1/comm; hostname; tty", { stdin: true, stdinOnce: true, tty: true })],
    });
    expect(main.trim().split(/\s+/)).toEqual(["pause", "shared.shop.default.svc.cluster.local", "/dev/pts/0"]);
  });

  test("shares the host's processes and IPC", async () => {
    const script = "readlink /proc/self/ns/pid; readlink /proc/self/ns/ipc";
    const { main } = await pods.run("inside", {
      hostPID: true,
      hostIPC: true,
      containers: [container("main", script)],
    });
    expect(main).toBe(await pods.onHost(script));
  });

  test("shares the host's network, or takes one of its ports", async () => {
    const ports = [{ containerPort: 80, hostPort: 8099, hostIP: pods.cluster.host.address, protocol: "TCP" }];
    await pods.create("port", {
      containers: [container("main", `echo hi > /tmp/a; httpd -h /tmp; ${WAIT}`, { ports })],
    });
    await pods.until("port", { Ready: "True" });
    const fetchPage = `until timeout 5 wget -qO- http://${pods.cluster.host.address}:8099/a 2>/dev/null; do sleep 1; done`;
    const { main } = await pods.run("host", {
      hostNetwork: true,
      containers: [container("main", `hostname; ${fetchPage}`)],
    });
    expect(lines(main)).toEqual([pods.cluster.host.name, "hi"]);
    await pods.create("same-port", { containers: [container("main", "", { ports })] });
    await pods.until("same-port", { phase: "Failed", reason: "NodePorts" });
    await pods.remove("port");
  });
}
