import { homedir, hostname } from "node:os";
import { findHostAddress } from "./host-address.ts";
import type { HostFacts } from "./node-config.ts";

export function readHostFacts(): HostFacts {
  return { isRoot: process.getuid?.() === 0, home: homedir(), hostname: hostname(), address: findHostAddress() };
}
