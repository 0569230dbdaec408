// Serves gRPC's health check on a port. A service is well while a file of its name is in the folder: PORT FOLDER.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { HEALTH } from "../../internal/grpc/generated/health.ts";
import { openGrpcServer } from "../../internal/grpc/server.ts";

const [port, folder] = process.argv.slice(2);
await openGrpcServer(`0.0.0.0:${port}`, HEALTH, {
  check: async ({ service }) => ({ status: existsSync(join(folder, service)) ? "SERVING" : "NOT_SERVING" }),
});
console.log("listening");
