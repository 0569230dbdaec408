import { createSocket } from "node:dgram";
import type { Logger } from "../../log/logger.ts";
import { familyIn } from "../../net/ip.ts";
import { Assembly } from "./assembly.ts";
import { applyCommands, emptyTable, renderDifference, renderReplacement, type TableName, WORDS } from "./table.ts";

/** Every table of proa's, with the loopback address of its canary. */
const CANARIES = {
  "inet proa-host": "127.80.0.1",
  "inet proa-policy": "127.80.0.2",
  "ip proa-services": "127.80.0.3",
  "ip6 proa-services": "::1",
} satisfies Record<TableName, string>;

const DISCARD_PORT = 9;

/** A table that the kernel is kept in line with. */
export class KernelTable extends Assembly {
  readonly #name: keyof typeof CANARIES;
  readonly #log: Logger;
  #isInKernel = false;

  constructor(name: keyof typeof CANARIES, log: Logger) {
    super();
    this.#name = name;
    this.#log = log;
    const address = CANARIES[name];
    const rules = [`${WORDS[familyIn(address)].ip} daddr ${address} udp dport ${DISCARD_PORT} drop`];
    const canary = emptyTable();
    canary.chains.set("canary", { hook: "type filter hook output priority -20", rules });
    this.put("canary", canary);
  }

  /** One transaction: of the difference, or at first and after a failure, of the whole. One call at a time. */
  async sync(signal: AbortSignal): Promise<void> {
    const { old, next } = this.takeChange();
    if (this.#isInKernel) {
      try {
        return await applyCommands(renderDifference(this.#name, old, next), signal);
      } catch (error) {
        this.#isInKernel = false;
        signal.throwIfAborted();
        this.#log.warn("cannot change the rules, so replacing them all", { table: this.#name, error });
        this.takeChange();
      }
    }
    await applyCommands(renderReplacement(this.#name, this.whole()), signal);
    this.#isInKernel = true;
  }

  /**
   * Whether someone has flushed it, in which case the next `sync` puts all back. It starts no program: the table drops
   * a packet to its canary, and the kernel tells the sender so.
   */
  async isLost(): Promise<boolean> {
    if (!this.#isInKernel) return false;
    const address = CANARIES[this.#name];
    await using socket = createSocket(`udp${familyIn(address)}`);
    const failure = await new Promise((resolve) =>
      socket.on("error", resolve).send("", DISCARD_PORT, address, resolve),
    );
    if (failure) return false;
    this.#log.warn("the rules were flushed, so putting them back", { table: this.#name });
    this.#isInKernel = false;
    return true;
  }
}
