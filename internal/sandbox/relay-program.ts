// Runs in a host's network namespace, and joins each socket that its parent hands it to a port there.
import { connect, Socket } from "node:net";

process.on("message", (port, outside) => {
  if (typeof port !== "number" || !(outside instanceof Socket)) return;
  outside.allowHalfOpen = true;
  outside.setNoDelay();
  const inside = connect({ host: "127.0.0.1", port, allowHalfOpen: true, noDelay: true });
  inside.on("error", () => outside.destroy());
  outside.on("error", () => inside.destroy());
  outside.pipe(inside).pipe(outside);
});
process.on("disconnect", () => process.exit());
process.send?.("ready");
