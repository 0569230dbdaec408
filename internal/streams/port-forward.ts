import type { Duplex } from "node:stream";
import { createWebSocketStream, type WebSocket } from "ws";
import type { Clock } from "../clock/clock.ts";
import { splice } from "./upgrade.ts";

/** kubectl speaks SPDY inside WebSocket messages, so their bytes go to the backend as they are. */
export function tunnelPortForward(client: WebSocket, backend: Duplex, clock: Clock): void {
  splice(createWebSocketStream(client), backend, clock);
}
