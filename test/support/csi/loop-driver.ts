import { join } from "node:path";
import { build } from "esbuild";
import { expect } from "vitest";
import { DAEMON_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { NODES, PERSISTENT_VOLUME_CLAIMS, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  STORAGE_CLASSES,
  VOLUME_ATTACHMENTS,
} from "../../../internal/api/generated/storage-v1.ts";
import { connect } from "../../../internal/client/http/connect.ts";
import { hostProgramPod } from "../manifests.ts";
import { eventually } from "../pods.ts";
import { startPart } from "../running.ts";
import { LoopDisks } from "./loop-disks.ts";
import { DRIVER, FOLDER } from "./names.ts";
import { Sidecars } from "./sidecars.ts";

/** A whole CSI driver on loop devices. Make it before the hosts, so that its disks outlast them. */
export class LoopDriver {
  client;
  sidecars;
  #hosts;
  #stack;

  constructor(stack) {
    this.#stack = stack;
    this.disks = stack.use(new LoopDisks());
  }

  /** Installs it with the StorageClasses `delete` and `retain`, and waits until each host has registered it. */
  async install(api, hosts) {
    const client = await connect({ server: api.url, ...api.tls }, { userAgent: "test" });
    const program = await bundleProgram();
    for (const host of hosts) await host.writeFile(`${FOLDER}/driver.mjs`, program);
    const spec = { podInfoOnMount: true, volumeLifecycleModes: ["Persistent", "Ephemeral"] };
    await client.create(CSI_DRIVERS, { metadata: { name: DRIVER }, spec });
    await client.create(SECRETS, { metadata: { namespace: "default", name: "loop" }, stringData: { key: "sésame" } });
    for (const reclaimPolicy of ["Delete", "Retain"]) {
      const rest = { provisioner: DRIVER, reclaimPolicy, allowVolumeExpansion: true, mountOptions: ["noatime"] };
      await client.create(STORAGE_CLASSES, { metadata: { name: reclaimPolicy.toLowerCase() }, ...rest });
    }
    await client.create(DAEMON_SETS, daemonSet());
    this.client = client;
    this.#hosts = hosts;
    this.sidecars = new Sidecars(client, this.disks, hosts);
    this.#stack.use(startPart((signal) => this.sidecars.run(signal)));
    for (const { name } of hosts) {
      await eventually(async () => expect((await client.get(CSI_NODES, { name })).spec.drivers).toHaveLength(1));
    }
  }

  claim(name, rest = {}) {
    const resources = { requests: { storage: "16Mi" } };
    const spec = { storageClassName: "delete", accessModes: ["ReadWriteOnce"], resources, ...rest };
    return this.client.create(PERSISTENT_VOLUME_CLAIMS, { metadata: { namespace: "default", name }, spec });
  }

  /** The calls that a host's driver has carried out for a volume. */
  async calls(host, volumeId) {
    const { stdout } = await host.run("cat", [`${FOLDER}/calls`], { allowFailure: true });
    const all = stdout.split("\n").filter(Boolean);
    return all.map((line) => JSON.parse(line)).filter((call) => call.volumeId === volumeId);
  }

  untilCalled(host, volumeId, method) {
    return eventually(async () => expect((await this.calls(host, volumeId)).map((it) => it.method)).toContain(method));
  }

  /** `how` is `hold` or `refuse`. With no method, the driver works again. */
  steer(host, how, method = "") {
    return host.writeFile(`${FOLDER}/${how}`, method);
  }

  /** Waits until no host and no object has a trace of any volume's use. */
  untilAllReleased() {
    const find =
      "find /var/lib/kubelet/plugins /var/lib/kubelet/pods -name vol_data.json -o -name 'pvc-*' -o -name globalmount";
    return eventually(async () => {
      expect((await this.client.list(VOLUME_ATTACHMENTS)).items).toEqual([]);
      for (const host of this.#hosts) {
        const { volumesInUse = [], volumesAttached = [] } = (await this.client.get(NODES, host)).status;
        const { stdout } = await host.run("sh", ["-c", `grep pvc- /proc/self/mountinfo; ${find}; true`]);
        const traces = stdout.split("\n").filter(Boolean);
        expect([...volumesInUse, ...volumesAttached, ...traces]).toEqual([]);
      }
      expect(this.sidecars.violations).toEqual([]);
    });
  }
}

// One file, so that its container needs nothing of the checkout.
async function bundleProgram() {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "driver-program.ts")],
    ...{ bundle: true, write: false, platform: "node", format: "esm" },
    banner: {
      js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url), __dirname = "/";',
    },
  });
  return outputFiles[0].contents;
}

function daemonSet() {
  const labels = { app: "loop" };
  const env = [{ name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }];
  const container = { env, securityContext: { privileged: true } };
  const spec = hostProgramPod({ command: [process.execPath, `${FOLDER}/driver.mjs`], container });
  const shared = [
    ["pods", "/var/lib/kubelet/pods", "Bidirectional"],
    ["plugins", "/var/lib/kubelet/plugins", "Bidirectional"],
    ["registry", "/var/lib/kubelet/plugins_registry", "None"],
    ["own", FOLDER, "None"],
  ];
  for (const [name, path, mountPropagation] of shared) {
    spec.volumes.push({ name, hostPath: { path, type: "Directory" } });
    spec.containers[0].volumeMounts.push({ name, mountPath: path, mountPropagation });
  }
  return {
    metadata: { namespace: "kube-system", name: "loop" },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { ...spec, hostNetwork: true } },
    },
  };
}
