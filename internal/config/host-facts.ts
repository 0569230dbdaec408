import { homedir, hostname } from "node:os";
import { readHostLinks } from "../net/host-links.ts";
import type { HostFacts } from "./node-config.ts";

export function readHostFacts(): HostFacts {
  return { isRoot: process.getuid?.() === 0, home: homedir(), hostname: hostname(), links: readHostLinks() };
}
