import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readHierarchies } from "./cgroups.ts";
import type { Host } from "./host.ts";
import { type Network, openNetwork } from "./network.ts";
import { readProcessStatus } from "./procfs.ts";
import { waitFor } from "./wait.ts";

const SERVER =
  'require("http").createServer((q, s) => q.pipe(s.setHeader("host", require("os").hostname()))).listen(80)';
const CONNECT = `const s = require("net").connect(80, process.argv[1], () => process.exit(0));
  s.on("error", () => process.exit(1)); setTimeout(() => process.exit(1), 1000)`;

const output = async (host, program, ...args) => (await host.run(program, args)).stdout.trim();
const succeeds = async (host, program, ...args) =>
  (await host.run(program, args, { allowFailure: true })).exitCode === 0;
const reaches = (from, to) => succeeds(from, process.execPath, "-e", CONNECT, to.address);
const isAlive = (pid) => readProcessStatus(pid) !== undefined;

async function serve(host) {
  await host.start(process.execPath, ["-e", SERVER]);
  await waitFor("the server", () => reaches(host, host));
}

function tracesOf(id) {
  const folders = ["/var/lib", ...readHierarchies().map(({ path }) => path)];
  return folders.flatMap((folder) => readdirSync(folder)).filter((name) => name.startsWith(id));
}

describe("three hosts", () => {
  let network: Network, a: Host, b: Host, c: Host;
  beforeAll(async () => {
    network = await openNetwork();
    [a, b, c] = await Promise.all([network.addHost(), network.addHost(), network.addHost({ hide: ["tac"] })]);
    await Promise.all([a, b, c].map(serve));
  });
  afterAll(() => network.close());

  test.each(["pid", "net", "mnt", "uts", "ipc", "cgroup"])("each has its own %s namespace", async (kind) => {
    const link = `/proc/self/ns/${kind}`;
    const seen = [readlinkSync(link), await output(a, "readlink", link), await output(b, "readlink", link)];
    expect(new Set(seen).size).toBe(3);
  });

  test.each(["/etc", "/usr/local/bin", "/opt/cni", "/var/lib", "/var/log", "/run", "/dev/shm"])(
    "a file in %s stays on its host",
    async (folder) => {
      const path = `${folder}/${network.id}.txt`;
      await a.writeFile(path, "mine");
      expect(await a.readFile(path)).toBe("mine");
      expect(await succeeds(b, "test", "-e", path)).toBe(false);
      expect(existsSync(path)).toBe(false);
    },
  );

  test("the machine's settings, cgroups and disks are out of sight or read-only", async () => {
    for (const path of ["/proc/sys/kernel", "/proc/sys/vm", "/proc/sys/fs", "/sys/kernel"]) {
      expect(await output(a, "findmnt", "-no", "VFS-OPTIONS", "--target", path)).toMatch(/^ro,/);
    }
    expect(await succeeds(a, "test", "-w", "/proc/sysrq-trigger")).toBe(false);
    expect(await succeeds(a, "test", "-w", "/proc/sys/net/ipv4/ip_forward")).toBe(true);
    expect(await output(a, "find", "/dev", "-type", "b")).toBe("");
    expect(await output(a, "findmnt", "-rno", "FSROOT", "-t", "cgroup,cgroup2")).toMatch(/^(\/\n?)+$/);
    expect(await output(a, "cat", "/proc/self/cgroup")).toMatch(/^(\d+:[^:]*:\/host\n?)+$/);
  });

  test("the only link leads to the switch, and the switch has no other", async () => {
    const links = JSON.parse(await output(a, "ip", "-json", "link", "show", "up"));
    expect(links.map(({ ifname }) => ifname)).toEqual(["lo", "eth0"]);
    await using other = await openNetwork();
    const stranger = await other.addHost();
    expect(stranger.address).toBe(a.address);
    expect(await reaches(stranger, b)).toBe(false);
    expect(await output(a, "ip", "route", "show", "default")).toBe("default via 192.0.2.1 dev eth0");
  });

  test("arguments, environment and folder arrive as given", async () => {
    const options = { env: { WORD: "a b;$(c)" }, cwd: "/var/log", stdin: "in" };
    const { stdout } = await a.run("sh", ["-c", 'echo "$1" "$WORD" "$PWD" "$(hostname)" "$(cat)"', "sh", "*"], options);
    expect(stdout).toBe("* a b;$(c) /var/log host1 in\n");
    await expect(a.run("sh", ["-c", "echo no >&2; exit 7"])).rejects.toThrow("sh on host1 failed with exit code 7: no");
  });

  test("a hidden program is missing on that host alone, until it is installed", async () => {
    expect(await succeeds(c, "sh", "-c", "command -v tac")).toBe(false);
    expect(await succeeds(a, "sh", "-c", "command -v tac")).toBe(true);
    await c.writeFile("/usr/bin/tac", "#!/bin/sh\necho new\n", 0o755);
    expect(await output(c, "tac")).toBe("new");
  });

  test("orphans are reaped", async () => {
    const orphan = await output(a, "sh", "-c", "sleep 0.1 >/dev/null 2>&1 & echo $!");
    await expect.poll(() => succeeds(a, "test", "-e", `/proc/${orphan}`)).toBe(false);
  });

  test("an aborted command does not go on", async () => {
    const abort = new AbortController();
    const running = a.run("sleep", ["601"], { signal: abort.signal });
    await expect.poll(() => succeeds(a, "pgrep", "-fx", "sleep 601")).toBe(true);
    abort.abort(new Error("stop"));
    await expect(running).rejects.toThrow("stop");
    await expect.poll(() => succeeds(a, "pgrep", "-fx", "sleep 601")).toBe(false);
  });

  test("a background program logs, and takes signals", async () => {
    const script = "trap 'echo bye; exit 5' TERM; echo hello; while :; do sleep 0.05; done";
    const program = await a.start("sh", ["-c", script], { logName: "greeter" });
    await expect.poll(() => program.log()).toBe("hello\n");
    program.signal("SIGSTOP");
    await expect.poll(() => readFileSync(`/proc/${program.pid}/status`, "utf8")).toContain("stopped");
    program.signal("SIGCONT");
    expect(await program.stop()).toEqual({ exitCode: 5, signal: null });
    expect(await a.readFile("/var/log/greeter.log")).toBe("hello\nbye\n");
    expect(await (await a.start("sleep", ["600"])).stop("SIGKILL")).toEqual({ exitCode: null, signal: "SIGKILL" });
  });

  test("a forwarded port carries many connections and large bodies", async () => {
    const url = `http://127.0.0.1:${await b.forward(80)}`;
    const bodies = [...Array.from({ length: 100 }, (_, index) => String(index)), "x".repeat(1 << 22)];
    const echo = async (body) => (await fetch(url, { method: "POST", body })).text();
    expect(await Promise.all(bodies.map(echo))).toEqual(bodies);
    await expect(fetch(`http://127.0.0.1:${await b.forward(81)}`)).rejects.toThrow();
  });

  test("a partition parts its sides until it is healed", async () => {
    await network.partition(a, b);
    expect(await Promise.all([reaches(a, c), reaches(c, b)])).toEqual([false, false]);
    await expect.poll(() => reaches(a, b)).toBe(true);
    await network.heal();
    await expect.poll(() => reaches(a, c)).toBe(true);
  });

  test("an unplugged host is out of reach until it is plugged in", async () => {
    await b.unplug();
    expect(await reaches(a, b)).toBe(false);
    await b.plug();
    await expect.poll(() => reaches(a, b)).toBe(true);
  });

  test("a power cut ends everything; the disk and the forwarded port outlast it", async () => {
    const url = `http://127.0.0.1:${await b.forward(80)}`;
    for (const path of ["/etc/kept", "/var/lib/kept", "/run/lost"]) await b.writeFile(path, "x");
    (await b.start("sleep", ["600"])).signal("SIGSTOP");
    const pids = b.pids();
    await b.cut();
    expect(pids.filter(isAlive)).toEqual([]);
    expect(tracesOf(`${network.id}-host2`)).toEqual([]);
    await expect(b.run("true")).rejects.toThrow("host2 is off");
    await expect(fetch(url)).rejects.toThrow();

    await b.boot();
    expect(await output(b, "cat", "/etc/kept", "/var/lib/kept")).toBe("xx");
    expect(await succeeds(b, "test", "-e", "/run/lost")).toBe(false);
    await serve(b);
    expect((await fetch(url)).headers.get("host")).toBe("host2");
    await expect.poll(() => reaches(a, b)).toBe(true);
  });

  test.each(["host1", "../up", "Two words", ""])("refuses the name %j", async (name) => {
    await expect(network.addHost({ name })).rejects.toThrow(/name/);
  });
});

test("disposal leaves no process, cgroup, mount or file", async () => {
  const network = await openNetwork();
  const host = await network.addHost();
  await host.run("mount", ["-t", "tmpfs", "-o", "X-mount.mkdir", network.id, "/var/lib/mounted"]);
  await host.run("sh", ["-c", "for f in $(findmnt -rno TARGET -t cgroup,cgroup2); do mkdir -p $f/a/b; done"]);
  await host.run("setsid", ["--fork", "sh", "-c", "exec sleep 600 >/dev/null 2>&1"]);
  const pids = host.pids();
  expect(readFileSync("/proc/self/mountinfo", "utf8")).not.toContain(network.id);
  expect(tracesOf(network.id)).not.toEqual([]);
  await network.close();
  expect(pids.filter(isAlive)).toEqual([]);
  expect(tracesOf(network.id)).toEqual([]);
});

test("hosts die with a killed owner, and the next network removes what is left", async () => {
  const script = `const network = await (await import(process.argv[1])).openNetwork();
    const host = await network.addHost();
    await host.start("sleep", ["600"]);
    console.log(JSON.stringify({ id: network.id, pids: host.pids() }));`;
  const module = new URL("network.ts", import.meta.url).href;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", script, module]);
  const { id, pids } = JSON.parse(await once(owner.stdout, "data"));
  owner.kill("SIGKILL");
  await once(owner, "exit");
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  await (await openNetwork()).close();
  expect(tracesOf(id)).toEqual([]);
});
