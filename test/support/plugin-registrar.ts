import { rmSync } from "node:fs";
import { REGISTRATION } from "../../internal/grpc/generated/plugin-registration.ts";
import { openGrpcServer } from "../../internal/grpc/server.ts";

/** Serves a driver, and announces it to the kubelet as a registrar would. SIGTERM takes the announcement back. */
export async function serveDriver({ type, name, supportedVersions }, service, handlers) {
  const endpoint = `/var/lib/kubelet/plugins/${name}.sock`;
  const announcement = `/var/lib/kubelet/plugins_registry/${name}-reg.sock`;
  for (const socket of [endpoint, announcement]) rmSync(socket, { force: true });
  await openGrpcServer(`unix://${endpoint}`, service, handlers);
  await openGrpcServer(`unix://${announcement}`, REGISTRATION, {
    getInfo: async () => ({ type, name, endpoint, supportedVersions }),
    async notifyRegistrationStatus({ pluginRegistered, error }) {
      console.log(pluginRegistered ? "registered" : `refused: ${error}`);
      return {};
    },
  });
  process.on("SIGTERM", () => {
    rmSync(announcement, { force: true });
    process.exit(0);
  });
}
