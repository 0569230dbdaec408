// The node's side of a CSI driver for tests. It runs in a DaemonSet, and notes each call that changes something.
// While the file `hold` names a method, that does its work and does not answer. While `refuse` does, it fails.
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmdirSync,
  statfsSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { setTimeout } from "node:timers/promises";
import { NODE } from "../../../internal/grpc/generated/csi.ts";
import { serveDriver } from "../plugin-registrar.ts";
import { DRIVER, FOLDER, ZONE_KEY } from "./names.ts";

const CAPABILITIES = ["STAGE_UNSTAGE_VOLUME", "GET_VOLUME_STATS", "EXPAND_VOLUME", "SINGLE_NODE_MULTI_WRITER"];

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
const isMounted = (path) => readFileSync("/proc/self/mountinfo", "utf8").includes(` ${path} `);
const names = (file, method) => existsSync(`${FOLDER}/${file}`) && readFileSync(`${FOLDER}/${file}`, "utf8") === method;

const changes = {
  nodeStageVolume({ stagingTargetPath, publishContext, volumeCapability: { mount } }) {
    if (!statSync(publishContext.device).isBlockDevice()) throw new Error("the volume is not attached");
    if (!mount || isMounted(stagingTargetPath)) return;
    run(
      "mount",
      "-t",
      mount.fsType,
      "-o",
      ["rw", ...mount.mountFlags].join(),
      publishContext.device,
      stagingTargetPath,
    );
  },
  nodePublishVolume({ targetPath, stagingTargetPath, publishContext, volumeContext, volumeCapability }) {
    if (isMounted(targetPath)) return;
    if (volumeCapability.block) {
      writeFileSync(targetPath, "");
      return run("mount", "--bind", publishContext.device, targetPath);
    }
    if (!existsSync(targetPath)) mkdirSync(targetPath);
    if (volumeContext["csi.storage.k8s.io/ephemeral"] === "true") {
      run("mount", "-t", "tmpfs", "tmpfs", targetPath);
      return writeFileSync(`${targetPath}/greeting`, volumeContext.greeting);
    }
    if (!isMounted(stagingTargetPath)) throw new Error("the volume is not staged");
    run("mount", "--bind", stagingTargetPath, targetPath);
  },
  // It leaves a file system at its size: growing a mounted one takes CAP_SYS_RESOURCE, which a host may lack.
  nodeExpandVolume({ volumeId, capacityRange }) {
    const bytes = BigInt(run("blockdev", "--getsize64", `${FOLDER}/dev/${volumeId}`).trim());
    if (bytes < capacityRange.requiredBytes) throw new Error("the device has not grown");
  },
  nodeUnpublishVolume({ targetPath }) {
    if (isMounted(targetPath)) run("umount", targetPath);
    if (existsSync(targetPath)) (statSync(targetPath).isDirectory() ? rmdirSync : unlinkSync)(targetPath);
  },
  nodeUnstageVolume({ stagingTargetPath }) {
    if (isMounted(stagingTargetPath)) run("umount", stagingTargetPath);
  },
};

const noted = Object.entries(changes).map(([method, change]) => [
  method,
  async (request) => {
    if (names("refuse", method)) throw new Error("told to refuse");
    change(request);
    const line = JSON.stringify({ method, ...request }, (_, it) => (typeof it === "bigint" ? Number(it) : it));
    appendFileSync(`${FOLDER}/calls`, `${line}\n`);
    while (names("hold", method)) await setTimeout(50);
    return {};
  },
]);

await serveDriver({ type: "CSIPlugin", name: DRIVER, supportedVersions: ["1.0.0"] }, NODE, {
  ...Object.fromEntries(noted),
  nodeGetCapabilities: async () => ({ capabilities: CAPABILITIES.map((type) => ({ rpc: { type } })) }),
  nodeGetInfo: async () => ({
    nodeId: `id-of-${process.env.NODE_NAME}`,
    maxVolumesPerNode: 7,
    accessibleTopology: { segments: { [ZONE_KEY]: "one" } },
  }),
  async nodeGetVolumeStats({ volumePath }) {
    const { bsize, blocks, bavail, bfree, files, ffree } = statfsSync(volumePath);
    const bytes = { unit: "BYTES", total: blocks * bsize, available: bavail * bsize, used: (blocks - bfree) * bsize };
    return { usage: [bytes, { unit: "INODES", total: files, available: ffree, used: files - ffree }] };
  },
});
