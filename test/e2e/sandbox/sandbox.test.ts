import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { renderImageArchive } from "../../../images/archive.ts";
import { CONTAINERD_SOCKET } from "../../../internal/agent/runtime/paths.ts";
import { BUSYBOX_IMAGE, fullRun, openNetwork, proaPath, waitFor } from "../../support/index.ts";
import { AS_NOBODY, addMachine, IMAGE_ARCHIVE, RUN_POD, UNDER_SUDO } from "./machine.ts";

const OUTSIDE_PROGRAM = join(import.meta.dirname, "outside-program.ts");
let network, machine, outside, before;

beforeAll(async () => {
  network = await openNetwork();
  machine = await addMachine(network);
  outside = await network.addHost({ name: "outside" });
  const programs = [
    await outside.start(process.execPath, [OUTSIDE_PROGRAM, "web"]),
    await machine.host.start(process.execPath, [OUTSIDE_PROGRAM, "dns", outside.address]),
  ];
  for (const program of programs) await waitFor("a helper to listen", () => program.log().includes("ready"));
  // As on a machine with Docker and systemd-resolved.
  await machine.shell(`iptables -w -P FORWARD DROP; echo nameserver 127.0.0.53 >/etc/resolv.conf
    mkdir -m 777 /var/lib/work; cd /var/lib/work; mkdir 'my site'; echo mounted >'my site/index.html'; touch /var/log/run.log`);
  before = await machine.traces();
});
afterAll(() => network?.close());

const expectNoTrace = async () => expect(await machine.traces()).toEqual(before);
const listed = async () => JSON.parse((await machine.sandbox(["list", "-o", "json"])).stdout);

describe("a sandbox of two nodes, made under sudo", () => {
  const env = { KUBECONFIG: "/run/proa-sandbox/default/kubeconfig" };
  const kubectl = async (...args) =>
    (await machine.host.run("setpriv", [...AS_NOBODY, "kubectl", ...args], { env })).stdout;

  beforeAll(async () => {
    await machine.host.writeFile(
      "/var/lib/work/config.yaml",
      "\uFEFFcluster-domain: ci.test\r\nkubelet-arg:\r\n- max-pods=42\r\n",
    );
    await machine.host.writeFile("/var/lib/work/agent.yaml", "kubelet-arg: max-pods=17\n");
    const configs = ["--config=config.yaml", "--agent-config=agent.yaml"];
    const flags = ["--nodes=2", "-p", "8080:30080", "--mount=my site:/srv/site:ro", ...configs];
    const { stdout } = await machine.sandbox(["create", ...flags], { env: UNDER_SUDO, cwd: "/var/lib/work" });
    expect(stdout).toContain(`export KUBECONFIG=${env.KUBECONFIG}`);
  });

  test("is ready and configured when create returns, and its kubeconfig is the caller's", async () => {
    const columns = "{range .items[*]}{.status.conditions[?(@.type=='Ready')].status} {.status.capacity.pods},{end}";
    expect(await kubectl("get", "nodes", "-o", `jsonpath=${columns}`)).toBe("True 42,True 17,");
    const printed = await machine.host.run("setpriv", [...AS_NOBODY, proaPath(), "sandbox", "kubeconfig"]);
    expect(printed.stdout).toBe(await machine.host.readFile(env.KUBECONFIG));
    expect(await machine.shell("stat -c '%u %a' $KUBECONFIG", env)).toBe("65534 600\n");
    expect((await machine.sandbox(["list"])).stdout).toMatch(
      /^default +ready +2 +online +https:\S+ +127.0.0.1:8080->30080$/m,
    );
    await expect(machine.sandbox(["create"])).rejects.toThrow(/already a sandbox named default\n {2}fix: /);
  });

  test("serves a mounted folder at a mapped port, from a loaded image", async () => {
    await machine.shell(`gzip -1 <${IMAGE_ARCHIVE} >/var/lib/work/image.tar.gz; echo text >/var/lib/work/bad.tar`);
    await expect(machine.sandbox(["load-image", "/var/lib/work/bad.tar"])).rejects.toThrow(/cannot load .*bad.tar/);
    await machine.sandbox(["load-image", "/var/lib/work/image.tar.gz"]);
    const spec = {
      nodeName: "node2",
      volumes: [
        { name: "site", hostPath: { path: "/srv/site" } },
        { name: "made", hostPath: { path: "/made-by-a-pod", type: "DirectoryOrCreate" } },
      ],
      containers: [
        {
          name: "web",
          image: BUSYBOX_IMAGE,
          command: ["sh", "-c", "touch /made/file; touch /site/file; httpd -f -h /site"],
          volumeMounts: ["site", "made"].map((name) => ({ name, mountPath: `/${name}` })),
        },
      ],
    };
    await kubectl(
      "run",
      "web",
      `--image=${BUSYBOX_IMAGE}`,
      "--labels=app=web",
      `--overrides=${JSON.stringify({ spec })}`,
    );
    await kubectl("create", "service", "nodeport", "web", "--tcp=80", "--node-port=30080");
    await expect
      .poll(() => machine.shell("busybox timeout 2 busybox wget -qO- http://127.0.0.1:8080/"))
      .toBe("mounted\n");
  });

  test("loads an image from a pipe into every node", async () => {
    const load = (source) => machine.shell(`${source} | ${proaPath()} sandbox load-image -`);
    await expect(load("echo text")).rejects.toThrow(/cannot load the standard input/);
    const files = [{ kind: "file", path: "data", mode: 0o644, content: Buffer.alloc(1 << 20, "piped") }];
    const image = "proa.test/piped:1";
    await machine.host.writeFile("/var/lib/work/piped.tar", renderImageArchive({ names: [image], files, config: {} }));
    expect(await load("cat /var/lib/work/piped.tar")).toBe("Loaded into node1, node2.\n");
    for (const { pid } of (await listed())[0].nodes) {
      const ctr = `nsenter -t ${pid} -m ctr -a ${CONTAINERD_SOCKET} -n k8s.io`;
      expect(await machine.shell(`${ctr} images check --quiet`)).toContain(image);
    }
  });

  test("lets a pod reach the outside by name, as the machine", async () => {
    expect(await kubectl("exec", "web", "--", "wget", "-qO-", "http://outside.example./")).toBe(machine.host.address);
  });

  test("saves the evidence as the caller's files", async () => {
    await machine.sandbox(["logs", "/var/lib/work/evidence"], { env: UNDER_SUDO });
    expect(await machine.shell("find /var/lib/work/evidence ! -user nobody")).toBe("");
    const read = (name) => machine.shell(`cat /var/lib/work/evidence/${name}`);
    expect(await read("node2/pods/default_web_*/web/0.log")).toContain("/site/file: Read-only file system");
    expect(await read("node1/proa.log")).toContain("the API server is ready");
    expect(JSON.parse(await read("pods.json")).items[0].metadata.name).toBe("web");
  });

  test("leaves an offline run beside it no route out, and that run gives its command's exit code", async () => {
    const fetch = `busybox timeout 1 busybox wget -qO- http://${outside.address}/ || echo no route`;
    const script = `id -u; ${RUN_POD}; sleep 1000 >/dev/null 2>&1 & echo waiting; until [ -e /var/lib/work/go ]; do sleep 0.1; done; exit 7`;
    const args = [
      "run",
      "--offline",
      "--name=second",
      `--image=${IMAGE_ARCHIVE}`,
      "--logs=/var/lib/work/failed",
      "sh",
      "-c",
      script,
    ];
    const run = await machine.host.start(proaPath(), ["sandbox", ...args], { env: UNDER_SUDO, logName: "run" });
    await expect.poll(() => !run.isRunning || run.log().includes("waiting")).toBe(true);
    expect(run.log()).toBe("65534\nfrom a pod\nwaiting\n");
    const answers = (await listed()).map(({ nodes }) => machine.shell(`nsenter -t ${nodes[0].pid} -n ${fetch}`));
    expect(await Promise.all(answers)).toEqual([machine.host.address, "no route\n"]);
    await machine.shell("touch /var/lib/work/go");
    expect((await run.exited).exitCode).toBe(7);
    expect(await machine.shell("cat /var/lib/work/failed/node1/pods/*/once/0.log")).toContain("from a pod");
    expect((await listed()).map(({ name }) => name)).toEqual(["default"]);
  });

  test("leaves no trace when it is deleted", async () => {
    expect((await machine.sandbox(["delete"])).stdout).toBe("Deleted default.\n");
    await expectNoTrace();
    expect((await machine.sandbox(["delete"])).stdout).toBe("There is no sandbox named default.\n");
  });
});

async function startRun(script) {
  await machine.shell(": >/var/log/run.log");
  return await machine.host.start(proaPath(), ["sandbox", "run", "sh", "-c", script], { logName: "run" });
}

test("the next command clears up after a run that was killed", async () => {
  const run = await startRun("setsid sleep 1000 & echo started; wait");
  await expect.poll(() => run.log()).toBe("started\n");
  await run.stop("SIGKILL");
  expect(await listed()).toEqual([]);
  await expect.poll(() => machine.traces()).toEqual(before);
});

test("a wrong setting is shown, and leaves no trace", async () => {
  await machine.host.writeFile("/var/lib/work/wrong.yaml", "cluster-cidr: wide\n");
  await expect(machine.sandbox(["create", "--config=/var/lib/work/wrong.yaml"])).rejects.toThrow(
    /proa has stopped on node1\n.*cluster-cidr cannot be "wide"/,
  );
  await expect.poll(() => machine.traces()).toEqual(before);
});

test("a run that is interrupted as it starts leaves no trace", async () => {
  const run = await startRun("echo started");
  await expect.poll(() => machine.shell("cat /run/proa-sandbox/*.json"), { interval: 10 }).toContain("starting");
  expect((await run.stop("SIGINT")).exitCode).toBe(130);
  await expectNoTrace();
});

describe.runIf(fullRun)("in a full run", () => {
  test.each([
    ["ends of it", "echo started; exec sleep 1000", 143],
    ["ignores it", "trap '' TERM; echo started; sleep 1000", 137],
  ])("SIGTERM leaves no trace of a run whose command %s", async (_name, script, exitCode) => {
    const run = await startRun(script);
    await expect.poll(() => run.log()).toBe("started\n");
    expect((await run.stop()).exitCode).toBe(exitCode);
    await expectNoTrace();
  });

  test("two runs with a route out start at once", async () => {
    const runs = ["true", "no-such-program"].map((command) =>
      machine.sandbox(["run", command], { allowFailure: true }),
    );
    expect((await Promise.all(runs)).map(({ exitCode }) => exitCode)).toEqual([0, 127]);
    await expectNoTrace();
  });

  test("--no-wait serves a cluster that brings its own network, where waiting times out", async () => {
    await machine.host.writeFile("/var/lib/work/bare.yaml", "flannel-backend: none\n");
    const run = (flag) =>
      machine.sandbox(["run", "--offline", "-c", "/var/lib/work/bare.yaml", flag, "kubectl", "get", "sa"]);
    expect((await run("--no-wait")).stdout).toContain("default");
    await expect(run("--timeout=10s")).rejects.toThrow(/waited 10 s in vain for node1 to be Ready/);
    await expectNoTrace();
  });

  test("twenty runs in a row leave no trace", { timeout: 450_000 }, async () => {
    for (let round = 0; round < 20; round++) {
      const flags = [`--image=${IMAGE_ARCHIVE}`, ...(round % 2 === 0 ? ["--offline"] : [])];
      expect((await machine.sandbox(["run", ...flags, "--", "sh", "-c", RUN_POD])).stdout).toBe("from a pod\n");
      await expectNoTrace();
    }
  });
});
