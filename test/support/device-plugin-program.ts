// A device plugin for tests: RESOURCE FILE. The file lists its devices, one to a line, and a "!" marks one that is broken.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Channel } from "../../internal/grpc/client.ts";
import { DEVICE_PLUGIN, REGISTRATION } from "../../internal/grpc/generated/device-plugin.ts";
import { openGrpcServer } from "../../internal/grpc/server.ts";

const [resourceName, file] = process.argv.slice(2);
const DIRECTORY = "/var/lib/kubelet/device-plugins";
const endpoint = `${resourceName.replace(/\W/g, "-")}.sock`;
const socket = `${DIRECTORY}/${endpoint}`;
const options = { preStartRequired: true, getPreferredAllocationAvailable: true };

const handlers = {
  getDevicePluginOptions: async () => options,
  async *listAndWatch(_request, signal) {
    for (let sent; !signal.aborted; await setTimeout(200)) {
      const text = readFileSync(file, "utf8");
      if (text === sent || text === "") continue;
      sent = text;
      const lines = text.trim().split("\n");
      yield {
        devices: lines.map((line) => ({
          id: line.replace("!", ""),
          health: line.includes("!") ? "Unhealthy" : "Healthy",
        })),
      };
    }
  },
  // The last by name, which no kubelet would pick by itself each time.
  getPreferredAllocation: async ({ containerRequests }) => ({
    containerResponses: containerRequests.map(({ availableDeviceIDs, allocationSize }) => ({
      deviceIDs: availableDeviceIDs.toSorted().slice(-allocationSize),
    })),
  }),
  allocate: async ({ containerRequests }) => ({
    containerResponses: containerRequests.map(({ devicesIds }) => ({
      envs: { DEVICES: devicesIds.toSorted().join() },
      mounts: [{ hostPath: file, containerPath: "/devices", readOnly: true }],
      devices: devicesIds.map((id) => ({ hostPath: "/dev/zero", containerPath: `/dev/${id}`, permissions: "r" })),
    })),
  }),
  async preStartContainer({ devicesIds }) {
    console.log(`prepared ${devicesIds.join()}`);
    return {};
  },
};

// A kubelet that starts removes the plugins' sockets, and they register again.
for (;;) {
  try {
    rmSync(socket, { force: true });
    using _server = await openGrpcServer(`unix://${socket}`, DEVICE_PLUGIN, handlers);
    using kubelet = new Channel(`unix://${DIRECTORY}/kubelet.sock`);
    await kubelet.clientOf(REGISTRATION).register({ version: "v1beta1", endpoint, resourceName, options });
    console.log("registered");
    while (existsSync(socket)) await setTimeout(200);
  } catch (error) {
    console.log(error.message);
    await setTimeout(500);
  }
}
