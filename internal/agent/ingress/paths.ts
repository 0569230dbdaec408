import { existsSync } from "node:fs";

export const INGRESS_STATE = "/run/proa/ingress";
export const CONTROL_SOCKET = `${INGRESS_STATE}/control.sock`;

/** Whether an earlier proa may have left one. */
export function isIngressRunning(): boolean {
  return existsSync(CONTROL_SOCKET);
}
