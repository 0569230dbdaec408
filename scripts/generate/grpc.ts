import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findDescriptors } from "./descriptors.ts";
import { deriveGrpcApi, type GrpcSelection } from "./grpc-schema.ts";
import { renderGrpcApi } from "./grpc-typescript.ts";

type Program = "kubelet" | "apiServer" | "containerd";

const APIS: (GrpcSelection & { file: string; program: Program })[] = [
  { file: "cri.ts", program: "kubelet", services: ["runtime.v1.RuntimeService", "runtime.v1.ImageService"] },
  { file: "device-plugin.ts", program: "kubelet", services: ["v1beta1.Registration", "v1beta1.DevicePlugin"] },
  { file: "health.ts", program: "kubelet", services: ["grpc.health.v1.Health"], methods: ["Check"] },
  { file: "plugin-registration.ts", program: "kubelet", services: ["pluginregistration.Registration"] },
  { file: "csi.ts", program: "kubelet", services: ["csi.v1.Node"] },
  { file: "dra.ts", program: "kubelet", services: ["k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin"] },
  {
    file: "etcd.ts",
    program: "apiServer",
    services: ["KV", "Watch", "Lease", "Cluster", "Maintenance"].map((name) => `etcdserverpb.${name}`),
  },
  // The host's containerd may be any release, so take only what all of them describe alike.
  {
    file: "containerd.ts",
    program: "containerd",
    services: ["events.v1.Events", "images.v1.Images", "leases.v1.Leases"].map((name) => `containerd.services.${name}`),
    methods: ["Subscribe", "List", "Create", "Update", "Delete"],
    messages: ["containerd.events.TaskExit", "containerd.events.ContainerDelete"],
    omittedFields: [
      "CreateImageRequest.sourceDateEpoch",
      "UpdateImageRequest.sourceDateEpoch",
      "DeleteImageRequest.target",
    ],
  },
  {
    file: "containerd-snapshots.ts",
    program: "containerd",
    services: ["containerd.services.snapshots.v1.Snapshots"],
    methods: ["List", "View", "Update", "Remove"],
  },
  {
    file: "containerd-content.ts",
    program: "containerd",
    services: ["containerd.services.content.v1.Content"],
    methods: ["List", "Update", "Delete"],
  },
];

/** Writes a table and types for each gRPC API that proa speaks, from the descriptors inside these programs. */
export async function generateGrpc(programs: Record<Program, string>, directory: string): Promise<void> {
  const files = new Map<string, string>();
  for (const api of APIS) {
    const descriptors = findDescriptors(await readFile(programs[api.program]));
    files.set(api.file, renderGrpcApi(deriveGrpcApi(descriptors, api)));
  }
  await rm(directory, { recursive: true, force: true });
  await mkdir(directory, { recursive: true });
  for (const [name, text] of files) await writeFile(join(directory, name), text);
}
