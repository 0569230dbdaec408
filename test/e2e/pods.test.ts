import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Pod } from "../../internal/api/generated/core-v1.ts";
import { BUSYBOX_IMAGE, checkout, NEXT_BUSYBOX_IMAGE, openNetwork, startProa } from "../support/index.ts";
import { container, eventually, Pods } from "../support/pods.ts";
import type { Proa } from "../support/proa.ts";

let network: Awaited<ReturnType<typeof openNetwork>>;
let proa: Proa;
let pods: Pods;

beforeAll(async () => {
  network = await openNetwork();
  proa = await startProa(await network.addHost());
  pods = await Pods.open(proa);
});
afterAll(() => network?.[Symbol.asyncDispose]());

const WAIT = "trap 'exit 0' TERM; sleep 3600 & wait";
const lines = (text) => text.trimEnd().split("\n");
const waiting = (reason, message = "") => ({
  state: { waiting: { reason, message: expect.stringContaining(message) } },
});
const mounted = (...names) => ({ volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) });
const onHost = (name) => ({ name, hostPath: { path: `/var/lib/tests/${name}`, type: "DirectoryOrCreate" } });
const fileExists = (path, rest = {}) => ({
  exec: { command: ["test", "-e", path] },
  periodSeconds: 1,
  timeoutSeconds: 30,
  ...rest,
});

describe.concurrent("a pod", () => {
  test("crashes, backs off, and keeps its last log and message", async () => {
    const main = container("main", "echo broken; exit 3", { terminationMessagePolicy: "FallbackToLogsOnError" });
    const { metadata } = await pods.create("crash", { containers: [main] });
    const lastState = { terminated: { exitCode: 3, reason: "Error", message: "broken\n" } };
    await pods.until("crash", {
      phase: "Running",
      containerStatuses: [{ restartCount: 2, lastState, ...waiting("CrashLoopBackOff", "20s") }],
    });
    expect(await pods.log("crash", "main", "&previous=true")).toBe("broken\n");
    await pods.untilEvent("crash", /BackOff: Back-off restarting failed container main/);
    await eventually(async () =>
      expect(await pods.onHost('ls /var/log/pods/*_"$1"/main', metadata.uid)).not.toContain("0.log"),
    );
  });

  test("gets its environment, names and token", async () => {
    await pods.read("configmaps", "POST", { metadata: { name: "env" }, data: { COLOUR: "red" } });
    await pods.read("secrets", "POST", { metadata: { name: "env" }, stringData: { word: "$(COLOUR)" } });
    const env = [
      { name: "SECRET", valueFrom: { secretKeyRef: { name: "env", key: "word" } } },
      { name: "IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
      { name: "BOTH", value: "$(MY_COLOUR)-$$(IP)" },
    ];
    const printed = await pods.run("env", {
      hostname: "web",
      subdomain: "shop",
      hostAliases: [{ ip: "192.0.2.99", hostnames: ["alias"] }],
      containers: [
        container("env", 'echo "$SECRET $BOTH $(IP) $KUBERNETES_SERVICE_PORT"', {
          env,
          envFrom: [{ prefix: "MY_", configMapRef: { name: "env" } }],
        }),
        container(
          "names",
          "hostname -f; cat /etc/hosts /etc/resolv.conf; ls /var/run/secrets/kubernetes.io/serviceaccount",
        ),
      ],
    });
    const { podIP } = (await pods.get("env")).status;
    expect(printed.env).toBe(`$(COLOUR) red-$(IP) ${podIP} 443\n`);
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

  test("starts and stops its containers in order, with their hooks", async () => {
    const note = (word) => `echo ${word} >> /order/log`;
    const hook = (script) => ({ exec: { command: ["sh", "-c", script] } });
    const noting = (name, start) => `trap '${note(`${name}-stop`)}; exit 0' TERM; ${start}; sleep 3600 & wait`;
    const { metadata } = await pods.create("order", {
      volumes: [onHost("order")],
      initContainers: [
        container("sidecar", noting("sidecar", `${note("sidecar")}; touch /tmp/up`), {
          ...mounted("order"),
          restartPolicy: "Always",
          startupProbe: fileExists("/tmp/up", { failureThreshold: 100 }),
        }),
        container("init", note("init"), mounted("order")),
      ],
      containers: [
        container("first", noting("first", "true"), {
          ...mounted("order"),
          lifecycle: { postStart: hook(`sleep 1; ${note("post-start")}`), preStop: hook(note("pre-stop")) },
        }),
        container("second", `${note("second")}; ${WAIT}`, mounted("order")),
      ],
    });
    await pods.until("order", { Ready: "True", Initialized: "True" });
    await eventually(async () => expect(await pods.onHost("cat /var/lib/tests/order/log")).toContain("second"));
    await pods.read("pods/order", "DELETE");
    await pods.untilGone("order");
    const order = lines(await pods.onHost("cat /var/lib/tests/order/log"));
    expect(order).toEqual(["sidecar", "init", "post-start", "second", "pre-stop", "first-stop", "sidecar-stop"]);
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).toBe(""));
  });

  test("is ready and restarted as its probes say", async () => {
    const main = container("main", `touch /tmp/alive; httpd -p 8080 -h /tmp; ${WAIT}`, {
      ports: [{ name: "web", containerPort: 8080 }],
      startupProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1, failureThreshold: 100 },
      readinessProbe: { httpGet: { port: "web", path: "/ready" }, periodSeconds: 1 },
      livenessProbe: fileExists("/tmp/alive", { failureThreshold: 1 }),
    });
    await pods.create("probes", { containers: [main] });
    await pods.untilEvent("probes", /Unhealthy: Readiness probe failed: HTTP probe failed with statuscode: 404/);
    await pods.until("probes", { Ready: "False", containerStatuses: [{ started: true }] });
    await pods.exec("probes", "touch /tmp/ready");
    await pods.until("probes", { Ready: "True" });
    await pods.exec("probes", "(sleep 1; rm /tmp/alive) >/dev/null 2>&1 &");
    await pods.until("probes", { Ready: "False", containerStatuses: [{ restartCount: 1, state: { running: {} } }] });
    await pods.untilEvent("probes", /Killing: Container main failed liveness probe/);
  });

  test("waits for its ConfigMap, and follows changes to it", async () => {
    const volumes = [
      { name: "config", configMap: { name: "late" } },
      { name: "about", downwardAPI: { items: [{ path: "labels", fieldRef: { fieldPath: "metadata.labels" } }] } },
    ];
    const volumeMounts = [
      ...mounted("config", "about").volumeMounts,
      { name: "config", mountPath: "/fixed", subPath: "a" },
    ];
    await pods.create("late", { volumes, containers: [container("main", "", { volumeMounts })] });
    await pods.untilEvent("late", /FailedMount: .*configmap "late" not found/);
    await pods.read("configmaps", "POST", { metadata: { name: "late" }, data: { a: "1", b: "2" } });
    await pods.until("late", { Ready: "True" });
    await pods.read("configmaps/late", "PUT", { metadata: { name: "late" }, data: { a: "3", c: "4" } });
    await proa.kubectl(["label", "pod", "late", "tier=web"]);
    await eventually(async () =>
      expect(await pods.exec("late", "ls /config; cat /config/a /fixed /about/labels")).toBe('a\nc\n31tier="web"'),
    );
  });

  test("is confined as its securityContext says", async () => {
    const securityContext = {
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
    };
    const script = [
      "id -u; id -G; grep -E 'CapBnd|NoNewPrivs|Seccomp:' /proc/self/status; touch /tmp/x 2>&1",
      "touch /scratch/x; stat -c %g /scratch/x; df -k /small | awk 'NR == 2 { print $2 }'",
      "stat -L -c %a:%u /var/run/secrets/kubernetes.io/serviceaccount/token",
      "cat /proc/sys/net/ipv4/ip_unprivileged_port_start; ls /sys/firmware",
    ];
    const { main } = await pods.run("confined", {
      securityContext: {
        ...{ runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000, runAsNonRoot: true },
        seccompProfile: { type: "RuntimeDefault" },
        sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "80" }],
      },
      volumes: [
        { name: "scratch", emptyDir: {} },
        { name: "small", emptyDir: { medium: "Memory", sizeLimit: "1Mi" } },
      ],
      containers: [container("main", script.join("; "), { securityContext, ...mounted("scratch", "small") })],
    });
    const confinement = [
      "CapBnd:\t0000000000000400",
      "NoNewPrivs:\t1",
      "Seccomp:\t2",
      "touch: /tmp/x: Read-only file system",
    ];
    expect(lines(main)).toEqual(["1000", "2000 3000", ...confinement, "3000", "1024", "640:1000", "80"]);
  });

  test("is killed past its memory limit, and gives its cgroup back", async () => {
    const resources = { limits: { cpu: "500m", memory: "32Mi" } };
    const main = container("main", "sleep 1; exec dd if=/dev/zero of=/dev/null bs=200M count=1", { resources });
    const { metadata } = await pods.create("greedy", { restartPolicy: "Never", containers: [main] });
    const containerStatuses = [{ state: { terminated: { exitCode: 137 } } }];
    await pods.until("greedy", { phase: "Failed", qosClass: "Guaranteed", containerStatuses });
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).not.toMatch(/cgroup|tmpfs/));
  });

  test("shares the host's network, or takes one of its ports", async () => {
    const ports = [{ containerPort: 80, hostPort: 8099 }];
    await pods.create("port", {
      containers: [container("main", `echo hi > /tmp/a; httpd -h /tmp; ${WAIT}`, { ports })],
    });
    await pods.until("port", { Ready: "True" });
    const fetchPage = `until wget -qO- http://${proa.host.address}:8099/a 2>/dev/null; do sleep 1; done`;
    const { main } = await pods.run("host", {
      hostNetwork: true,
      containers: [container("main", `hostname; ${fetchPage}`)],
    });
    expect(lines(main)).toEqual([proa.host.name, "hi"]);
    await pods.create("same-port", { containers: [container("main", "", { ports })] });
    await pods.until("same-port", { phase: "Failed", reason: "NodePorts" });
  });

  test("takes a corrected image, and a new one while it runs", async () => {
    await pods.create("image", { containers: [container("main", "", { image: "127.0.0.1:1/absent:1" })] });
    await pods.until("image", { phase: "Pending", containerStatuses: [waiting("ImagePullBackOff")] });
    await proa.kubectl(["set", "image", "pod/image", `main=${BUSYBOX_IMAGE}`]);
    await pods.until("image", { Ready: "True" });
    await proa.kubectl(["set", "image", "pod/image", `main=${NEXT_BUSYBOX_IMAGE}`]);
    await pods.until("image", { Ready: "True", observedGeneration: 3, containerStatuses: [{ restartCount: 1 }] });
  });

  test("pulls from a private registry once it has the secret", async () => {
    const program = join(checkout, "test/support/registry-program.ts");
    const registry = await proa.host.start(process.execPath, [program, "5000", "me:secret"], { logName: "registry" });
    await eventually(() => expect(registry.log()).toContain("listening"));
    const image = "localhost:5000/private:1";
    await pods.create("private", {
      imagePullSecrets: [{ name: "login" }],
      containers: [container("main", "", { image })],
    });
    await pods.untilEvent("private", /Failed to pull image .*(401|authoriz)/);
    const login = ["--docker-server=localhost:5000", "--docker-username=me", "--docker-password=secret"];
    await proa.kubectl(["create", "secret", "docker-registry", "login", ...login]);
    await pods.until("private", { Ready: "True", containerStatuses: [{ image }] });
  });

  test("has its limits in its cgroup, and keeps them when it is resized", async () => {
    const resources = { requests: { cpu: "50m" }, limits: { cpu: "250m", memory: "64Mi" } };
    const { metadata } = await pods.create("sized", { containers: [container("main", "", { resources })] });
    await pods.until("sized", { Ready: "True", qosClass: "Burstable" });
    const files = "-name memory.limit_in_bytes -o -name memory.max -o -name cpu.cfs_quota_us -o -name cpu.max";
    const read = `find /sys/fs/cgroup -path "*/kubepods/burstable/pod$1/*" ! -path "*/pod$1/*/*" '(' ${files} ')' -exec cut -d' ' -f1 {} +`;
    expect(lines(await pods.onHost(`${read} 2>/dev/null; true`, metadata.uid)).sort()).toEqual(["25000", "67108864"]);
    const resize = { spec: { containers: [{ name: "main", resources: { limits: { cpu: "1" } } }] } };
    await proa.kubectl(["patch", "pod", "sized", "--subresource=resize", "--patch", JSON.stringify(resize)]);
    await pods.until("sized", { PodResizePending: "True", containerStatuses: [{ restartCount: 0, resources }] });
  });

  test("gets a new sandbox when its own dies", async () => {
    const { metadata } = await pods.create("homeless", { containers: [container("main")] });
    await pods.until("homeless", { Ready: "True" });
    const killPause =
      'for p in /proc/[0-9]*; do grep -qs "pod$1" $p/cgroup && grep -qs pause $p/comm && kill -9 $(basename $p); done; true';
    await pods.onHost(killPause, metadata.uid);
    await pods.until("homeless", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
  });

  test("says why each container cannot start", async () => {
    const containers = [
      container("a", "", { image: "Not An Image" }),
      container("b", "", { image: "proa.test/absent:1", imagePullPolicy: "Never" }),
      container("c", "", { securityContext: { runAsNonRoot: true } }),
      container("d", "", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "absent", key: "a" } } }] }),
      container("e", "", { volumeMounts: [{ name: "links", mountPath: "/mnt", subPath: "out" }] }),
      container("f", "", { command: ["absent"] }),
    ];
    const initContainers = [container("init", "ln -s /etc /links/out", mounted("links"))];
    await pods.create("stuck", {
      restartPolicy: "Never",
      volumes: [{ name: "links", emptyDir: {} }],
      initContainers,
      containers,
    });
    await pods.until("stuck", {
      containerStatuses: [
        waiting("InvalidImageName"),
        waiting("ErrImageNeverPull"),
        waiting("CreateContainerConfigError", "will run as root"),
        waiting("CreateContainerConfigError", 'secret "absent" not found'),
        waiting("CreateContainerConfigError", "subPath"),
        { state: { terminated: { exitCode: 128, reason: "StartError" } } },
      ],
    });
    await pods.read("pods/stuck", "DELETE");
    await pods.untilGone("stuck");
  });

  test("fails past its deadline, or when the node has no room", async () => {
    await pods.create("slow", { activeDeadlineSeconds: 3, containers: [container("main")] });
    await pods.create("huge", { containers: [container("main", "", { resources: { requests: { cpu: "9000" } } })] });
    await pods.until("slow", { phase: "Failed", reason: "DeadlineExceeded" });
    await pods.until("huge", { phase: "Failed", reason: "OutOfcpu" });
  });

  test("ends sooner when its grace period is cut short", async () => {
    const { metadata } = await pods.create("deaf", {
      terminationGracePeriodSeconds: 3600,
      containers: [container("main", "sleep 3600; true")],
    });
    await pods.until("deaf", { Ready: "True" });
    await pods.read("pods/deaf", "DELETE");
    await pods.untilEvent("deaf", /Killing/);
    await pods.read("pods/deaf?gracePeriodSeconds=1", "DELETE");
    await pods.untilGone("deaf");
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).toBe(""));
  });

  test("takes an ephemeral container", async () => {
    await pods.create("debugged", { containers: [container("main")] });
    await pods.until("debugged", { Ready: "True" });
    await proa.kubectl([
      "debug",
      "debugged",
      "--profile=general",
      "--target=main",
      "--container=look",
      `--image=${BUSYBOX_IMAGE}`,
      "--",
      "ps",
    ]);
    await pods.until("debugged", {
      Ready: "True",
      ephemeralContainerStatuses: [{ state: { terminated: { exitCode: 0 } } }],
    });
    expect(await pods.log("debugged", "look")).toContain("sleep 3600");
  });

  test("is refused a field that proa has not built", async () => {
    const volumes = [{ name: "data", nfs: { server: "127.0.0.1", path: "/" } }];
    await pods.create("unbuilt", { volumes, containers: [container("main", "", mounted("data"))] });
    await pods.until("unbuilt", {
      phase: "Pending",
      containerStatuses: [waiting("Unsupported", "spec.volumes{data}.nfs")],
    });
    await pods.untilEvent("unbuilt", /Unsupported: .*nfs/);
    await pods.read("pods/unbuilt", "DELETE");
    await pods.untilGone("unbuilt");
  });
});

describe("the node", () => {
  let before: Pod;

  beforeAll(async () => {
    await pods.read("pods?gracePeriodSeconds=1", "DELETE");
    await eventually(async () => expect((await pods.read("pods")).items).toEqual([]));
    const probed = { readinessProbe: fileExists("/bin", { successThreshold: 2 }), ...mounted("kept") };
    await pods.create("lasting", {
      volumes: [{ name: "kept", emptyDir: {} }],
      initContainers: [container("init", "echo run >> /kept/inits", mounted("kept"))],
      containers: [container("main", "", probed)],
    });
    await pods.create("once", { restartPolicy: "Never", containers: [container("main")] });
    await pods.until("once", { Ready: "True" });
    before = await pods.until("lasting", { Ready: "True" });
  });

  test("changes nothing after kill -9, and removes orphans without touching what is mounted in them", async () => {
    const orphan = "/var/lib/kubelet/pods/00000000-0000-4000-8000-000000000000";
    await proa.kill();
    const mountInOrphan =
      'mkdir -p "$1/a b" /var/lib/precious; touch /var/lib/precious/data; mount --bind /var/lib/precious "$1/a b"';
    await pods.onHost(mountInOrphan, orphan);
    await proa.start();
    await eventually(async () => expect(await pods.onHost("ls /var/lib/kubelet/pods")).not.toContain("00000000-0000"));
    expect(await pods.onHost("ls /var/lib/precious")).toBe("data\n");
    await pods.run("witness", { containers: [container("main", "true")] });
    expect(await pods.get("lasting")).toEqual(before);
  });

  test("brings its pods back after a power cut", async () => {
    await proa.host.cut();
    await proa.host.boot();
    await proa.start();
    const restarted = [{ restartCount: 1 }];
    await pods.until("lasting", { Ready: "True", initContainerStatuses: restarted, containerStatuses: restarted });
    expect(await pods.exec("lasting", "cat /kept/inits; ls /var/run/secrets/*/*/token")).toMatch(/^run\nrun\n.*token/);
    await pods.until("once", { phase: "Failed", containerStatuses: [{ restartCount: 0 }] });
    await pods.until("witness", { phase: "Succeeded", containerStatuses: [{ restartCount: 0 }] });
  });

  test("cleans up after a pod that was deleted by force", async () => {
    await pods.read("pods/lasting?gracePeriodSeconds=0", "DELETE");
    await eventually(async () => expect(await pods.tracesOf(before.metadata.uid)).toBe(""));
  });

  test("registers again when its Node is deleted", async () => {
    await proa.kubectl(["delete", "node", proa.host.name, "--wait=false"]);
    await proa.untilNodeReady();
    expect(await pods.run("after", { containers: [container("main", "echo back")] })).toEqual({ main: "back\n" });
  });
});
