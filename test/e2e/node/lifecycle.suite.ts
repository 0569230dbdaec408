import { expect, test } from "vitest";
import { BUSYBOX_IMAGE, NEXT_BUSYBOX_IMAGE } from "../../support/index.ts";
import { testOnOthers } from "../../support/node-setups.ts";
import { container, eventually } from "../../support/pods.ts";
import { fileExists, hook, lines, mounted, onHost, podLimit, startProgram, WAIT, waiting } from "./parts.ts";

export function lifecycleSuite(pods, setup) {
  test("crashes, backs off, and keeps its last log and message", async () => {
    const main = container("main", "echo broken; exit 3", { terminationMessagePolicy: "FallbackToLogsOnError" });
    const { metadata } = await pods.create("crash", { containers: [main] });
    const lastState = { terminated: { exitCode: 3, reason: "Error", message: "broken\n" } };
    await pods.until("crash", {
      phase: "Running",
      containerStatuses: [{ lastState, ...waiting("CrashLoopBackOff", "back-off") }],
    });
    await eventually(async () => expect(await pods.log("crash", "main", "&previous=true")).toBe("broken\n"));
    await pods.untilEvent("crash", /BackOff: Back-off restarting failed container main/);
    await eventually(async () =>
      expect(await pods.onHost('ls /var/log/pods/*_"$1"/main', metadata.uid)).not.toContain("0.log"),
    );
    await pods.remove("crash");
  });

  testOnOthers(setup)("with OnFailure runs until it succeeds, and leaves its message", async () => {
    const script = "test -e /state/tried || { touch /state/tried; exit 1; }; echo done in $PWD > /tmp/note";
    const main = container("main", script, {
      ...mounted("state"),
      workingDir: "/etc",
      terminationMessagePath: "/tmp/note",
    });
    await pods.create("retried", {
      restartPolicy: "OnFailure",
      volumes: [{ name: "state", emptyDir: {} }],
      containers: [main],
    });
    const state = { terminated: { exitCode: 0, reason: "Completed", message: "done in /etc\n" } };
    await pods.until("retried", { phase: "Succeeded", containerStatuses: [{ restartCount: 1, state }] });
  });

  test("fails with its init container, and ends its sidecar", async () => {
    await pods.create("unprepared", {
      restartPolicy: "Never",
      initContainers: [container("sidecar", "", { restartPolicy: "Always" }), container("init", "exit 4")],
      containers: [container("main")],
    });
    const initContainerStatuses = [{ state: { terminated: {} } }, { state: { terminated: { exitCode: 4 } } }];
    await pods.until("unprepared", { phase: "Failed", Initialized: "False", initContainerStatuses });
  });

  test("starts and stops its containers in order, with their hooks", async () => {
    const note = (word) => `echo ${word} >> /order/log`;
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
    await pods.remove("order");
    const order = lines(await pods.onHost("cat /var/lib/tests/order/log"));
    expect(order).toEqual(["sidecar", "init", "post-start", "second", "pre-stop", "first-stop", "sidecar-stop"]);
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).toBe(""));
  });

  test("is ready and restarted as its probes say", async () => {
    const main = container("main", `touch /tmp/alive; httpd -p 8080 -h /tmp; ${WAIT}`, {
      ports: [{ name: "web", containerPort: 8080 }],
      startupProbe: { tcpSocket: { port: 8080 }, initialDelaySeconds: 1, periodSeconds: 1, failureThreshold: 100 },
      readinessProbe: {
        httpGet: { port: "web", path: "/ready" },
        periodSeconds: 1,
        timeoutSeconds: 10,
        successThreshold: 2,
      },
      livenessProbe: fileExists("/tmp/alive", { failureThreshold: 1, terminationGracePeriodSeconds: 5 }),
    });
    await pods.create("probes", { containers: [main] });
    await pods.untilEvent("probes", /Unhealthy: Readiness probe failed: HTTP probe failed with statuscode: 404/);
    await pods.until("probes", { Ready: "False", containerStatuses: [{ started: true }] });
    await pods.exec("probes", "touch /tmp/ready");
    await pods.until("probes", { Ready: "True" });
    await pods.exec("probes", "(sleep 1; rm /tmp/alive) >/dev/null 2>&1 &");
    await pods.until("probes", { Ready: "False", containerStatuses: [{ restartCount: 1, state: { running: {} } }] });
    await pods.untilEvent("probes", /Killing: Container main failed liveness probe/);
    await pods.remove("probes");
  });

  test("is ready as its gRPC probe and its readiness gate say", async () => {
    const { host } = pods.cluster;
    await startProgram(host, "grpc-health", ["9090", "/run/health"], "listening");
    await pods.create("grpc", {
      hostNetwork: true,
      readinessGates: [{ conditionType: "example.com/open" }],
      containers: [
        container("main", "", { readinessProbe: { grpc: { port: 9090, service: "shop" }, periodSeconds: 1 } }),
      ],
    });
    await pods.untilEvent(
      "grpc",
      /Unhealthy: Readiness probe failed: service unhealthy \(responded with "NOT_SERVING"\)/,
    );
    await host.writeFile("/run/health/shop", "");
    await pods.until("grpc", { ContainersReady: "True", Ready: "False" });
    const open = { status: { conditions: [{ type: "example.com/open", status: "True" }] } };
    await pods.cluster.kubectl(["patch", "pod/grpc", "--subresource=status", `--patch=${JSON.stringify(open)}`]);
    await pods.until("grpc", { Ready: "True" });
    await pods.remove("grpc");
  });

  test("calls HTTP hooks, sleeps before it stops, and is killed by a hook that fails", async () => {
    const cgi =
      "printf '#!/bin/sh\\necho $HTTP_REFERER >> /calls/log; echo; echo\\n' > /tmp/cgi-bin/a; chmod +x /tmp/cgi-bin/a";
    const call = { host: "127.0.0.1", scheme: "HTTP", port: 8098, path: "/cgi-bin/a" };
    const httpGet = { ...call, httpHeaders: [{ name: "Referer", value: "hook" }] };
    const server = container("server", `mkdir /tmp/cgi-bin; ${cgi}; httpd -p 8098 -h /tmp; ${WAIT}`, {
      ...mounted("calls"),
      restartPolicy: "Always",
      startupProbe: { tcpSocket: { host: "127.0.0.1", port: 8098 }, periodSeconds: 1, failureThreshold: 100 },
    });
    await pods.create("hooks", {
      hostNetwork: true,
      restartPolicy: "Never",
      volumes: [onHost("calls")],
      initContainers: [server],
      containers: [
        container("good", "", { lifecycle: { postStart: { httpGet }, preStop: { sleep: { seconds: 3 } } } }),
        container("wrong", "", { lifecycle: { postStart: hook("exit 1") } }),
      ],
    });
    await pods.untilEvent("hooks", /FailedPostStartHook/);
    await pods.until("hooks", { containerStatuses: [{ state: { running: {} } }, { state: { terminated: {} } }] });
    expect(await pods.onHost("cat /var/lib/tests/calls/log")).toBe("hook\n");
    const askedMs = performance.now();
    await pods.remove("hooks");
    expect(performance.now() - askedMs).toBeGreaterThan(3000);
  });

  test("takes a corrected image, and a new one while it runs", async () => {
    await pods.create("image", { containers: [container("main", "", { image: "127.0.0.1:1/absent:1" })] });
    await pods.until("image", { phase: "Pending", containerStatuses: [waiting("ImagePullBackOff")] });
    await pods.cluster.kubectl(["set", "image", "pod/image", `main=${BUSYBOX_IMAGE}`]);
    await pods.until("image", { Ready: "True" });
    await pods.cluster.kubectl(["set", "image", "pod/image", `main=${NEXT_BUSYBOX_IMAGE}`]);
    await pods.until("image", { Ready: "True", observedGeneration: 3, containerStatuses: [{ restartCount: 1 }] });
    await pods.remove("image");
  });

  test("gets a new sandbox when its own dies", async () => {
    const { metadata } = await pods.create("homeless", { containers: [container("main")] });
    await pods.until("homeless", { Ready: "True" });
    const killPause =
      'for p in /proc/[0-9]*; do grep -qs "pod$1" $p/cgroup && grep -qs pause $p/comm && kill -9 $(basename $p); done; true';
    await pods.onHost(killPause, metadata.uid.replaceAll("-", "."));
    await pods.until("homeless", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
    await pods.remove("homeless");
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
    await pods.remove("stuck");
  });

  testOnOthers(setup)("fails past its deadline", async () => {
    await pods.create("slow", { activeDeadlineSeconds: 3, containers: [container("main")] });
    await pods.until("slow", { phase: "Failed", reason: "DeadlineExceeded" });
  });

  // Upstream's kubelet waits out the first period.
  test.runIf(setup.hasProaKubelet)("ends sooner when its grace period is cut short", async () => {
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

  testOnOthers(setup)("takes an ephemeral container", async () => {
    await pods.create("debugged", { containers: [container("main")] });
    await pods.until("debugged", { Ready: "True" });
    await pods.cluster.kubectl([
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
    expect((await pods.get("debugged")).spec.ephemeralContainers).toMatchObject([{ targetContainerName: "main" }]);
    expect(await pods.log("debugged", "look")).toContain("sleep 3600");
    await pods.remove("debugged");
  });

  test("is turned away by a node that it does not match, or that has no room", async () => {
    const containers = [container("main")];
    const nodeSelectorTerms = [{ matchExpressions: [{ key: "absent", operator: "Exists" }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    await pods.create("picky", { nodeSelector: { disk: "ssd" }, containers });
    await pods.create("pickier", { affinity, containers });
    await pods.create("windows", { os: { name: "windows" }, containers });
    await pods.create("huge", { containers: [container("main", "", { resources: { requests: { cpu: "9000" } } })] });
    await pods.until("huge", { phase: "Failed", reason: "OutOfcpu" });
    await pods.until("picky", { phase: "Failed", reason: "NodeAffinity" });
    await pods.until("pickier", { phase: "Failed", reason: "NodeAffinity" });
    await pods.until("windows", { phase: "Failed", reason: "PodOSNotSupported" });
  });

  test("runs under its RuntimeClass, with its overhead", async () => {
    const create = (name, handler, rest) =>
      pods.api.request("POST", "/apis/node.k8s.io/v1/runtimeclasses", { metadata: { name }, handler, ...rest });
    await create("heavy", "runc", { overhead: { podFixed: { memory: "16Mi" } } });
    await create("unknown", "unknown");
    const containers = [container("main", "", { resources: { limits: { memory: "32Mi" } } })];
    await pods.create("classless", { runtimeClassName: "unknown", containers });
    const { metadata, spec } = await pods.start("classy", { runtimeClassName: "heavy", containers });
    expect(spec).toMatchObject({ overhead: { memory: "16Mi" } });
    expect(await podLimit(pods, metadata.uid, "memory.max", "memory.limit_in_bytes")).toBe(String(48 * 2 ** 20));
    await pods.untilEvent("classless", /FailedCreatePodSandBox: .*unknown/);
    await Promise.all([pods.remove("classy"), pods.remove("classless")]);
  });

  test.runIf(setup.hasProaKubelet)("is refused a field that proa has not built", async () => {
    const volumes = [{ name: "data", iscsi: { targetPortal: "127.0.0.1", iqn: "iqn.2001-04.test.proa:a", lun: 0 } }];
    await pods.create("unbuilt", { volumes, containers: [container("main", "", mounted("data"))] });
    await pods.until("unbuilt", {
      phase: "Pending",
      containerStatuses: [waiting("Unsupported", "spec.volumes{data}.iscsi")],
    });
    await pods.untilEvent("unbuilt", /Unsupported: .*iscsi/);
    await pods.remove("unbuilt");
  });
}
