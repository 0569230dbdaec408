// Runs in a host's network namespace, and joins each socket that its parent hands it to an address there.
import { connect, Socket } from "node:net";
import type { Endpoint } from "./forwarder.ts";

process.on("message", (to: Endpoint, outside) => {
  if (!(outside instanceof Socket)) return;
  outside.allowHalfOpen = true;
  outside.setNoDelay();
  const inside = connect({ ...to, allowHalfOpen: true, noDelay: true });
  inside.on("error", () => outside.destroy());
  outside.on("error", () => inside.destroy());
  outside.pipe(inside).pipe(outside);
});
process.on("disconnect", () => process.exit());
process.send?.("ready");
