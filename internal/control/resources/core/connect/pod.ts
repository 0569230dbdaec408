import type { Pod } from "../../../../api/generated/core-v1.ts";
import type { ConnectSubresource } from "../../../apiserver/registry/strategy.ts";

// Each loads on first use: most starts never need WebSocket or SPDY.

export const podLog: ConnectSubresource<Pod> = {
  type: "connect",
  connect: async (...call) => (await import("./pod-log.ts")).connectLog(...call),
};

export const podExec: ConnectSubresource<Pod> = {
  type: "connect",
  connect: async (...call) => (await import("./pod-streams.ts")).connectCommand("exec", ...call),
};

export const podAttach: ConnectSubresource<Pod> = {
  type: "connect",
  connect: async (...call) => (await import("./pod-streams.ts")).connectCommand("attach", ...call),
};

export const podPortForward: ConnectSubresource<Pod> = {
  type: "connect",
  connect: async (...call) => (await import("./pod-streams.ts")).connectPortForward(...call),
};
