import { Namespaces } from "./namespaces.ts";

// TEST-NET-1, which no real network uses. Every switch has its own namespace, so all can use it at once.
const DEFAULT_SUBNET = "192.0.2";
export const GATEWAY = `${DEFAULT_SUBNET}.1`;
const FIRST_HOST_BYTE = 11;
const LAST_HOST_BYTE = 254;
const MAIN_BRIDGE = "br0";

/** A host's socket on the switch. It keeps its state while the host is off. */
export interface Port {
  readonly name: string;
  readonly address: string;
  /** Fixed, so that neighbours' ARP caches still hold after a reboot. */
  readonly macAddress: string;
  bridge: string;
  isPlugged: boolean;
  hasCable: boolean;
}

/** Bridges in a network namespace that has no other link: there is no route out, unless one is added to it. */
export class Switch {
  readonly namespaces: Namespaces;
  readonly gateway: string;
  readonly #subnet: string;
  readonly #ports: Port[] = [];
  #sides = 0;

  private constructor(namespaces: Namespaces, subnet: string) {
    this.namespaces = namespaces;
    this.gateway = `${subnet}.1`;
    this.#subnet = subnet;
  }

  /** `subnet` is the first three bytes of its addresses. */
  static async open(subnet = DEFAULT_SUBNET): Promise<Switch> {
    const namespaces = await Namespaces.open(["net"]);
    try {
      // A new namespace inherits this from the machine.
      await namespaces.run(["tee", "/proc/sys/net/ipv4/ip_forward"], { stdin: "0" });
      await namespaces.ip(
        `link add ${MAIN_BRIDGE} address ${macAddressOf(1)} up type bridge`,
        `address add ${subnet}.1/24 dev ${MAIN_BRIDGE}`,
      );
    } catch (error) {
      await namespaces.close();
      throw error;
    }
    return new Switch(namespaces, subnet);
  }

  addPort(): Port {
    const byte = FIRST_HOST_BYTE + this.#ports.length;
    if (byte > LAST_HOST_BYTE) throw new Error(`a network holds at most ${this.#ports.length} hosts`);
    const identity = { name: `port${byte}`, address: `${this.#subnet}.${byte}`, macAddress: macAddressOf(byte) };
    const port = { ...identity, bridge: MAIN_BRIDGE, isPlugged: true, hasCable: false };
    this.#ports.push(port);
    return port;
  }

  /** Gives a host its eth0, with an address and a default route that leads nowhere. */
  async connect(port: Port, host: Namespaces): Promise<void> {
    await this.namespaces.ip(`link add ${port.name} type veth peer eth0 address ${port.macAddress} netns ${host.pid}`);
    port.hasCable = true;
    await this.#apply([port]);
    await host.ip(
      "link set lo up",
      "link set eth0 up",
      `address add ${port.address}/24 dev eth0`,
      `route add default via ${this.gateway}`,
    );
  }

  async disconnect(port: Port): Promise<void> {
    if (!port.hasCable) return;
    port.hasCable = false;
    // The cable has gone by itself if the host's namespace has.
    await this.namespaces.run(["ip", "link", "delete", port.name], { allowFailure: true });
  }

  setPlugged(port: Port, isPlugged: boolean): Promise<void> {
    port.isPlugged = isPlugged;
    return this.#apply([port]);
  }

  async split(ports: readonly Port[]): Promise<void> {
    const bridge = `br${++this.#sides}`;
    await this.namespaces.ip(`link add ${bridge} up type bridge`);
    for (const port of ports) port.bridge = bridge;
    await this.#apply(ports);
  }

  heal(): Promise<void> {
    const apart = this.#ports.filter(({ bridge }) => bridge !== MAIN_BRIDGE);
    for (const port of apart) port.bridge = MAIN_BRIDGE;
    return this.#apply(apart);
  }

  close(): Promise<void> {
    return this.namespaces.close();
  }

  #apply(ports: readonly Port[]): Promise<void> {
    const cabled = ports.filter(({ hasCable }) => hasCable);
    return this.namespaces.ip(
      ...cabled.map(({ name, bridge, isPlugged }) => `link set ${name} master ${bridge} ${isPlugged ? "up" : "down"}`),
    );
  }
}

function macAddressOf(byte: number): string {
  return `02:00:c0:00:02:${byte.toString(16).padStart(2, "0")}`;
}
