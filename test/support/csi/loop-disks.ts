import { mkdtempSync } from "node:fs";
import { open, rm, stat, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../../internal/process/run.ts";
import { FOLDER } from "./names.ts";

/** The tests' storage array: disks on loop devices, each of which a host sees only while it is plugged in there. */
export class LoopDisks {
  #folder = mkdtempSync("/var/tmp/proa-disks-");
  #disks = new Map();
  /** The most hosts that any disk has been plugged into at once. */
  mostHosts = 0;

  get ids() {
    return [...this.#disks.keys()];
  }

  hostsOf(id) {
    return Array.from(this.#disks.get(id)?.hosts ?? [], ({ name }) => name);
  }

  async create(id, bytes, { fsType = undefined } = {}) {
    if (this.#disks.has(id)) return;
    const file = join(this.#folder, id);
    await writeFile(file, "");
    await truncate(file, bytes);
    if (fsType) await run(`mkfs.${fsType}`, ["-q", file]);
    const device = (await run("losetup", ["--find", "--show", file])).stdout.trim();
    // Detaching an open device takes effect at its last close, so none outlasts this process, however that ends.
    const handle = await open(device).finally(() => run("losetup", ["--detach", device]));
    this.#disks.set(id, { file, device, handle, hosts: new Set() });
  }

  async grow(id, bytes) {
    const { file, device } = this.#disks.get(id);
    await truncate(file, bytes);
    await run("losetup", ["--set-capacity", device]);
  }

  /** Resolves with the device's path on the host. */
  async plug(id, host) {
    const { device, hosts } = this.#disks.get(id);
    const path = `${FOLDER}/dev/${id}`;
    if (hosts.has(host)) return path;
    const { rdev } = await stat(device);
    const [major, minor] = [(rdev >> 8) & 0xfff, (rdev & 0xff) | ((rdev >> 12) & 0xfff00)];
    await host.run("mkdir", ["-p", `${FOLDER}/dev`]);
    await host.run("mknod", [path, "b", String(major), String(minor)]);
    this.mostHosts = Math.max(this.mostHosts, hosts.add(host).size);
    return path;
  }

  async unplug(id, host) {
    await host.run("rm", ["-f", `${FOLDER}/dev/${id}`]);
    this.#disks.get(id)?.hosts.delete(host);
  }

  async delete(id) {
    if (this.hostsOf(id).length > 0) throw new Error(`${id} is still plugged in`);
    await this.#disks.get(id)?.handle.close();
    await rm(join(this.#folder, id), { force: true });
    this.#disks.delete(id);
  }

  /** After the hosts, whose mounts keep the devices open. */
  async [Symbol.asyncDispose]() {
    for (const { handle } of this.#disks.values()) await handle.close();
    await rm(this.#folder, { recursive: true });
  }
}
