import { readdirSync, readlinkSync } from "node:fs";
import { readKernelFile } from "../../../files/kernel-files.ts";
import { isHostClaimed } from "../claim.ts";
import type { Check } from "./check.ts";

export interface Port {
  number: number;
  protocol: "tcp" | "udp";
  use: string;
  /** Whether other hosts connect to it. */
  isForPeers?: boolean;
  /** What moves it. */
  flag?: string;
}

const LISTENING = { tcp: "0A", udp: "07" };

/** From the kernel's tables, so that a proa that is starting finds no port taken by the test. */
export function checkPorts(ports: readonly Port[]): Check[] {
  return ports.map((port) => {
    const name = `port ${port.number}/${port.protocol}`;
    const inode = inodeOn(port);
    if (inode === undefined) return { name, verdict: "ok", found: `free for ${port.use}` };
    const holder = holderOf(inode);
    // A tunnel's socket is the kernel's, and outlasts proa.
    const isOurTunnel = port.protocol === "udp" && readKernelFile("/proc/net/dev").includes("proa-vxlan:");
    const isOurs = holder === undefined ? isOurTunnel || isHostClaimed() : holder.name === "proa";
    if (isOurs) return { name, verdict: "ok", found: "held by proa" };
    const by = holder ? `${holder.name} (process ${holder.id})` : "the kernel or another user's program";
    const fix = `stop that${port.flag ? `, or set ${port.flag}` : ""}; another Kubernetes must be removed first`;
    return { name, verdict: "fail", found: `needed for ${port.use}, and held by ${by}`, fix };
  });
}

function inodeOn({ number, protocol }: Port): string | undefined {
  const lines = [protocol, `${protocol}6`].flatMap((table) => readKernelFile(`/proc/net/${table}`).split("\n"));
  const rows = lines.map((line) => line.trim().split(/\s+/));
  const isIt = ([, local = "", , state]: string[]): boolean =>
    state === LISTENING[protocol] && Number.parseInt(local.split(":")[1] ?? "", 16) === number;
  return rows.find(isIt)?.[9];
}

function holderOf(inode: string): { id: string; name: string } | undefined {
  // Processes end, and close files, while they are looked at.
  const unlessGone = <T>(look: () => T): T | undefined => {
    try {
      return look();
    } catch {
      return undefined;
    }
  };
  const holds = (id: string): boolean | undefined =>
    unlessGone(() => readdirSync(`/proc/${id}/fd`))?.some(
      (fd) => unlessGone(() => readlinkSync(`/proc/${id}/fd/${fd}`)) === `socket:[${inode}]`,
    );
  const id = readdirSync("/proc").find((entry) => /^\d+$/.test(entry) && holds(entry));
  return id === undefined ? undefined : { id, name: readKernelFile(`/proc/${id}/comm`).trim() };
}
