import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { parseCidr } from "../../../net/ip.ts";
import { CRI_PLUGIN, readDropIns } from "./drop-ins.ts";
import { containerdEnvironment } from "./environment.ts";
import { findRuntimes } from "./handlers.ts";
import { planContainerdConfig } from "./plan.ts";

let folder = "";
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "proa-containerd-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

const CRI = `plugins."${CRI_PLUGIN}"`;
const RUNC = { type: "io.containerd.runc.v2", path: "/runc" };

function write(files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
}

async function plan(files, facts = {}) {
  write(files);
  const registries = { mirrors: new Map([["a.test", { addresses: [] }]]), configs: new Map() };
  const dropIns = await readDropIns(folder);
  const { config } = planContainerdConfig({ root: "/r", runtimes: { runc: RUNC }, registries, dropIns, ...facts });
  return config.plugins[CRI_PLUGIN];
}

test("drop-ins merge key by key, in order, and every handler gets the cgroup driver", async () => {
  const files = {
    "config.toml.d/1.toml": `\uFEFFversion = 2\r\n[${CRI}]\r\nenable_cdi = false\r\nmax_concurrent_downloads = 1`,
    "config.toml.d/2.toml": `[${CRI}]
      max_concurrent_downloads = 2
      containerd.runtimes.runc.options.NoNewKeyring = true
      containerd.runtimes.kata.runtime_type = "io.containerd.kata.v2"`,
    "config.toml.d/3.toml.old": "not read",
    "config.toml.d/4.toml": "# empty",
  };
  expect(await plan(files, { cgroupDriver: "systemd", defaultRuntime: "kata" })).toMatchObject({
    enable_cdi: false,
    enable_unprivileged_ports: true,
    max_concurrent_downloads: 2n,
    containerd: {
      default_runtime_name: "kata",
      runtimes: {
        runc: { options: { BinaryName: "/runc", NoNewKeyring: true, SystemdCgroup: true } },
        kata: { options: { SystemdCgroup: true } },
      },
    },
  });
});

test.each([
  ["config.toml.d/a.toml", "\n[plugins\npassword = 'x'", /a\.toml, line 2: [^\n]*\n {2}fix/],
  ["config.toml.d/a.toml", "version = 3", /a\.toml is in another version/],
  ["config.toml.d/a.toml", '[plugins."io.containerd.cri.v1.runtime"]', /a\.toml is in another version/],
  ["config.toml.d/a.toml", 'root = "/x"', /a\.toml sets root, which is proa's/],
  ["config.toml.d/a.toml", `[${CRI}.registry.mirrors."b.test"]\nendpoint = ["x"]`, /a\.toml sets .*registry\.mirrors/],
  ["config.toml.d/a.toml", `[${CRI}.containerd]\ndefault_runtime_name = "x"`, /default runtime "x" .* which has runc/],
  ["config.toml.tmpl", "", /config\.toml\.tmpl is not supported/],
  ["config-v3.toml.d/a.toml", "", /config-v3\.toml\.d\/a\.toml is not supported/],
])("%s with %j is refused", async (name, text, problem) => {
  await expect(plan({ [name]: text })).rejects.toThrow(problem);
});

test("the runtimes on PATH become handlers", async () => {
  write({ "nvidia-container-runtime": "", "containerd-shim-spin-v2": "" });
  expect((await plan({}, { runtimes: { runc: RUNC, ...findRuntimes(folder) } })).containerd.runtimes).toMatchObject({
    nvidia: { runtime_type: RUNC.type, options: { BinaryName: join(folder, "nvidia-container-runtime") } },
    spin: { runtime_type: "io.containerd.spin.v2" },
  });
});

const CLUSTER = ".svc,.cluster.local,10.42.0.0/16,10.43.0.0/16";
test.each([
  [{ NOTIFY_SOCKET: "/s" }, {}],
  [
    { http_proxy: "a", no_proxy: "lan" },
    { HTTP_PROXY: "a", NO_PROXY: `lan,${CLUSTER}` },
  ],
  [
    { HTTPS_PROXY: "a", CONTAINERD_https_proxy: "b" },
    { HTTPS_PROXY: "b", CONTAINERD_https_proxy: "b", NO_PROXY: CLUSTER },
  ],
  [
    { HTTP_PROXY: "a", CONTAINERD_HTTP_PROXY: "" },
    { HTTP_PROXY: "", CONTAINERD_HTTP_PROXY: "" },
  ],
])("the environment %j gives containerd %j", (ours, its) => {
  const cluster = {
    clusterCidrs: [parseCidr("10.42.0.0/16")],
    serviceCidrs: [parseCidr("10.43.0.0/16")],
    clusterDomain: "cluster.local",
  };
  expect(containerdEnvironment(ours, "/shims", cluster)).toEqual({ ...its, PATH: expect.stringMatching(/^\/shims:/) });
});
