// The ingress process. It is a bundle of its own, so that a cluster without routes never reads its libraries.
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { nameProcess } from "../../../lifecycle/process-name.ts";
import type { Orders, Report } from "../protocol.ts";
import { IngressServer } from "./server.ts";

// In a range that neither distributions nor systemd give out.
const INGRESS_ID = 61_001;

async function main(socketPath: string, build: string): Promise<void> {
  nameProcess("proa-ingress");
  // The agent that reads these may be long gone.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  let agent: Socket | undefined;
  const report = (message: Report): void => {
    if (agent?.writable && !agent.writableNeedDrain) agent.write(`${JSON.stringify(message)}\n`);
  };
  const server = new IngressServer(report);
  // One request's fault must not end all the others.
  process.on("uncaughtException", (error) => report({ problem: error.stack }));
  const retire = (): void => void server.drain().then(() => process.exit(0));
  process.on("SIGTERM", retire);

  const control = createServer((socket) => {
    agent = socket;
    report({ build });
    createInterface({ input: socket })
      .on("error", () => socket.destroy())
      .on("line", (line) => {
        const orders: Orders = JSON.parse(line);
        if (orders.endpoints) server.setEndpoints(orders.endpoints);
        if (orders.routes) server.setRoutes(orders.routes);
        if (orders.retire) retire();
      });
  });
  await once(control.listen(socketPath), "listening");
  if (process.getuid?.() === 0) {
    process.setgroups?.([]);
    process.setgid?.(INGRESS_ID);
    process.setuid?.(INGRESS_ID);
  }
  process.stdout.write("ready\n");
}

void main(process.env.PROA_INGRESS_SOCKET ?? "", process.env.PROA_INGRESS_BUILD ?? "");
