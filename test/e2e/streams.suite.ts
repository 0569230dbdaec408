import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import type { ApiConnection } from "../support/api-connection.ts";
import type { Cluster } from "../support/cluster.ts";
import { BUSYBOX_IMAGE, toolPath } from "../support/index.ts";

const PODS = "/api/v1/namespaces/default/pods";
const WEB = "mkdir -p /www/dir; echo hello > /www/index.html; seq 3; printf 'x%.0s' $(seq 40000); echo; echo last";
const LARGE_BYTES = 200_000_000;
const OVER_SPDY = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: "false", KUBECTL_PORT_FORWARD_WEBSOCKETS: "false" };

/** Logs, exec, attach, port-forward and the proxies, as kubectl and other clients use them. */
export function streamsSuite(setup) {
  const stack = new AsyncDisposableStack();
  let cluster: Cluster;
  let api: ApiConnection;
  const shell = (script, env = {}, options = {}) =>
    cluster.host.run("bash", ["-o", "pipefail", "-c", script], {
      env: { KUBECONFIG: cluster.kubeconfigPath, K: toolPath("kubectl"), ...env },
      timeoutMs: 280_000,
      ...options,
    });
  const outputOf = async (script, env = {}) => (await shell(script, env)).stdout;
  const runPod = async (name, script, ...flags) => {
    await cluster.kubectl(["run", name, `--image=${BUSYBOX_IMAGE}`, ...flags, "--", "sh", "-c", script]);
    await cluster.kubectl(["wait", "--for=condition=Ready", `pod/${name}`, "--timeout=120s"]);
  };
  const messagesOf = async (path, protocol) => {
    const socket = new WebSocket(api.url.replace("https", "wss") + path, [protocol], api.tls);
    const messages = [];
    await once(
      socket.on("message", (message) => messages.push(message)),
      "close",
    );
    return messages;
  };

  // Holding the stream would take all of its size, in the kubelet or in the API server beside it.
  const expectFlatMemory = async (work) => {
    const residentBytes = async () => {
      const { body } = await api.request("GET", `/api/v1/nodes/${cluster.host.name}/proxy/metrics`);
      return Number(/^process_resident_memory_bytes (\S+)/m.exec(body)[1]);
    };
    const samples = [await residentBytes()];
    const done = work.then(() => true);
    while (!(await Promise.race([done, setTimeout(500)]))) samples.push(await residentBytes());
    expect(Math.max(...samples, await residentBytes()) - samples[0]).toBeLessThan(LARGE_BYTES / 2);
  };

  beforeAll(async () => {
    cluster = await setup.start(await setup.openHost(stack));
    await cluster.untilNodeReady();
    await cluster.kubectl(["wait", "--for=create", "serviceaccount/default", "--timeout=120s"]);
    api = await cluster.connect();
    await runPod("web", `${WEB}; httpd -f -p 8080 -h /www`, "--port=8080", "--expose");
  });
  afterAll(() => stack.disposeAsync());

  test("logs take their options", async () => {
    const whole = `1\n2\n3\n${"x".repeat(40000)}\nlast\n`;
    await expect.poll(() => outputOf("$K logs web")).toBe(whole);
    expect(await outputOf("$K logs web --tail=1")).toBe("last\n");
    expect(await outputOf("$K logs web --limit-bytes=3")).toBe("1\n2");
    expect(await outputOf("$K logs web --since=1h")).toBe(whole);
    expect(await outputOf("$K logs web --since-time=2200-01-01T00:00:00Z")).toBe("");
    expect((await outputOf("$K logs web --timestamps")).replace(/^[\d-]{10}T[\d:]{8}\.\d{9}\S+ /gm, "")).toBe(whole);
    await expect(shell("$K logs web --previous")).rejects.toThrow(
      'previous terminated container "web" in pod "web" not found',
    );
    expect(Buffer.concat(await messagesOf(`${PODS}/web/log?tailLines=1`, "binary.k8s.io")).toString()).toBe("last\n");
  });

  test("logs -f follows, and ends with the container", async () => {
    await runPod("short", "echo one; until [ -e /go ]; do sleep 0.1; done; sleep 1; echo two", "--restart=Never");
    const script = "$K logs -f short | { read -r first; echo $first; $K exec short -- touch /go; cat; }";
    expect(await outputOf(script)).toBe("one\ntwo\n");
    await expect(shell("$K exec short -- true")).rejects.toThrow(/container not found|completed pod/);
  });

  for (const [index, [protocol, env]] of Object.entries({ WebSocket: {}, SPDY: OVER_SPDY }).entries()) {
    test(`exec over ${protocol} keeps outputs apart, and passes on the exit code and the end of stdin`, async () => {
      const failed = await shell(`$K exec web -- sh -c 'echo "a&b +é"; echo err >&2; exit 3'`, env, {
        allowFailure: true,
      });
      expect(failed).toEqual({ exitCode: 3, stdout: "a&b +é\n", stderr: "err\ncommand terminated with exit code 3\n" });
      await expect(shell("$K exec web -- no-such-program", env)).rejects.toThrow("executable file not found");
      const script = "seq 2000000 | md5sum; seq 2000000 | $K exec -i web -- cat | md5sum";
      const [sent, received] = (await outputOf(script, env)).split("\n");
      expect(received).toBe(sent);
    });

    test(`exec over ${protocol} gives a terminal of the client's size`, async () => {
      const inside = "until stty size 2>/dev/null | grep 33.111; do sleep 0.1; done";
      const script = `script -qec "stty rows 33 cols 111; $K exec -it web -- sh -c '${inside}'" /dev/null`;
      expect(await outputOf(script, env)).toContain("33 111");
    });

    test(`attach over ${protocol} reaches the container's own stdin`, async () => {
      const name = `reader-${index}`;
      const containers = [
        { name, image: BUSYBOX_IMAGE, stdin: true, command: ["sh", "-c", "read -r line; echo got $line"] },
      ];
      await runPod(name, "", "--restart=Never", `--overrides=${JSON.stringify({ spec: { containers } })}`);
      await shell(`echo hi | $K attach -qi ${name}`, env);
      await expect.poll(() => outputOf(`$K logs ${name}`)).toBe("got hi\n");
    });

    test(`port-forward over ${protocol} carries several connections`, async () => {
      const port = 18080 + index;
      const forwarder = await cluster.host.start(toolPath("kubectl"), ["port-forward", "web", `${port}:8080`], {
        env: { KUBECONFIG: cluster.kubeconfigPath, ...env },
        logName: `forward-${index}`,
      });
      await expect.poll(() => forwarder.log()).toContain("Forwarding from");
      const script = `for i in 1 2 3; do curl -s http://127.0.0.1:${port}/; done`;
      expect(await outputOf(script)).toBe("hello\n".repeat(3));
      await forwarder.stop();
    });
  }

  test.skipIf(setup.isVirtual)("kubectl cp carries 200 MB each way, intact and in flat memory", async () => {
    await shell(`head -c ${LARGE_BYTES} /dev/urandom > /run/sent`);
    const copy = "$K cp /run/sent web:/large && $K cp web:/large /run/received";
    await expectFlatMemory(shell(`${copy} && cmp /run/sent /run/received`));
    await shell("rm /run/sent /run/received; $K exec web -- rm /large");
  });

  // Upstream's kubelet skips the files in between.
  const holdsLogs = setup.hasProaKubelet && !setup.isVirtual;
  test.runIf(holdsLogs)("logs -f waits out rotations for a stalled reader, in flat memory", async () => {
    const wait = (path) => `until [ -e ${path} ]; do sleep 0.1; done`;
    const lines = `seq ${LARGE_BYTES / 20_000} | awk '{ printf "%9999d\\n", $1 }'`;
    await runPod(
      "talker",
      `echo first; ${wait("/a")}; ${lines}; ${wait("/b")}; ${lines}; touch /c; ${wait("/d")}`,
      "--restart=Never",
    );
    const stall = [
      "$K exec talker -- touch /a",
      "until ls /var/log/pods/default_talker_*/talker/0.log.* >&2; do sleep 0.2; done",
      `$K exec talker -- sh -c 'touch /b; ${wait("/c")}; (sleep 1; touch /d) >/dev/null 2>&1 &'`,
    ];
    const reading = outputOf(`$K logs -f talker | { read -r; ${stall.join("; ")}; md5sum; }`);
    await expectFlatMemory(reading);
    expect(await reading).toBe(await outputOf(`{ ${lines}; ${lines}; } | md5sum`));
  });

  test("kubectl debug adds a container that sees its target's processes", async () => {
    await shell(`$K debug web --profile=general --image=${BUSYBOX_IMAGE} --target=web -c probe -- ps`);
    await expect.poll(() => outputOf("$K logs web -c probe")).toContain("httpd -f -p 8080");
  });

  test("exec serves clients of the older WebSocket protocol", async () => {
    const messages = await messagesOf(`${PODS}/web/exec?stdout=1&command=echo&command=old`, "v4.channel.k8s.io");
    const channel = (number) => messages.filter(([first]) => first === number).map((data) => data.subarray(1));
    expect(channel(1).join("")).toBe("old\n");
    expect(JSON.parse(channel(3).join(""))).toMatchObject({ status: "Success" });
  });

  test("the proxies reach a pod, a Service and the kubelet", async () => {
    const bodyOf = async (path) => (await api.request("GET", path)).body;
    expect(await bodyOf(`${PODS}/web/proxy/`)).toBe("hello\n");
    expect(await bodyOf(`${PODS}/http:web:8080/proxy/index.html`)).toBe("hello\n");
    expect(await outputOf(`$K get --raw ${PODS}/web/proxy`)).toBe("hello\n");
    expect(await api.request("GET", `${PODS}/web/proxy/absent`)).toMatchObject({ status: 404 });
    expect(await api.request("GET", `${PODS}/web:81/proxy/`)).toMatchObject({ status: 503 });
    await expect.poll(() => bodyOf("/api/v1/namespaces/default/services/web:8080/proxy/")).toBe("hello\n");
    expect(await bodyOf(`/api/v1/nodes/${cluster.host.name}/proxy/healthz`)).toBe("ok");
    const { items } = JSON.parse(await bodyOf(`/api/v1/nodes/${cluster.host.name}/proxy/pods`));
    expect(items.map(({ metadata }) => metadata.name)).toContain("web");
  });
}
