import type { Network } from "../../../internal/sandbox/network.ts";

/** What joins a virtual machine to test hosts. It goes with their network. */
export interface Cable {
  address: string;
  /** The start of a command line that runs qemu where the switch is. */
  enter: string[];
  qemuFlags: string[];
}

export async function layCable({ switch: networkSwitch }: Network): Promise<Cable> {
  const { name, address, macAddress, bridge } = networkSwitch.addPort();
  await networkSwitch.namespaces.ip(`tuntap add ${name} mode tap vnet_hdr`, `link set ${name} master ${bridge} up`);
  const qemuFlags = [
    ...["-netdev", `tap,id=cable,ifname=${name},script=no,downscript=no`],
    ...["-device", `virtio-net-pci,netdev=cable,mac=${macAddress},romfile=`],
  ];
  return { address, enter: networkSwitch.namespaces.enter(), qemuFlags };
}
