// The folder that the machine and the guest both write: what a boot needs, and what services leave.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { GATEWAY } from "../../../internal/sandbox/switch.ts";
import type { Cable } from "./cable.ts";

/** Where the guest has it. The image's test-agent.service mounts it, and runs the two scripts. */
export const GUEST_EXCHANGE = "/run/exchange";

export interface Guest {
  name: string;
  address: string;
  cable?: Cable;
  /** Folders of the machine that the guest reads at the same paths. The tag of each is `shareTag(index)`. */
  shares: readonly string[];
}

export const shareTag = (index: number): string => `share${index}`;

export async function prepareExchange(folder: string, guest: Guest): Promise<void> {
  for (const name of ["logs", "exits"]) await mkdir(join(folder, name), { recursive: true });
  await writeFile(join(folder, "set-up.sh"), renderSetUp(guest));
  const agent = `exec ${quote(process.execPath)} ${GUEST_EXCHANGE}/agent.cjs /dev/vport*\n`;
  await writeFile(join(folder, "agent.sh"), agent);
  // Stripping types in there would add seconds to each boot.
  const entryPoints = [join(import.meta.dirname, "agent-program.ts")];
  await build({ entryPoints, bundle: true, platform: "node", outfile: join(folder, "agent.cjs") });
}

function renderSetUp({ name, address, cable, shares }: Guest): string {
  // A loose cache keeps a program in the guest's memory after its first start.
  const mount = "mount --mkdir -t 9p -o ro,trans=virtio,cache=loose,msize=512000";
  return `modprobe -a virtio_console ${cable ? "virtio_net" : ""}
${shares.map((path, index) => `${mount} ${shareTag(index)} ${quote(path)}`).join("\n")}
printf '127.0.0.1 localhost\\n::1 localhost\\n127.0.1.1 %s\\n' ${quote(name)} >/etc/hosts
echo 'nameserver ${GATEWAY}' >/etc/resolv.conf
ip -batch - <<END
${cable ? "link set eth0 up" : "link add eth0 up type dummy"}
address add ${address}/24 dev eth0
route add default via ${GATEWAY}
END
`;
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
