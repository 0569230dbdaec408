import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { UPLINK_PERIOD_MS, Uplink } from "../../net/uplink.ts";
import type { CertificateKeeper } from "./certificate-keeper.ts";

interface AddressDeps {
  config: ServerConfig;
  advertise(address: string): Promise<void>;
  keeper: CertificateKeeper;
  /** Whether the store's other members reach this one at the address that it started with. */
  isMember: boolean;
  clock: Clock;
  log: Logger;
}

/** Keeps the certificates and the Service `kubernetes` right when the host's address changes. */
export async function followHostAddress(
  { config, advertise, keeper, isMember, clock, log }: AddressDeps,
  signal: AbortSignal,
): Promise<void> {
  if (config.node.addressChoice.given.length > 0) return;
  const uplink = new Uplink(config.node.addressChoice, config.node.ips);
  const follow = async (): Promise<void> => {
    if (config.advertisesNode) await advertise(uplink.address);
    await keeper.refresh(uplink.addresses);
  };
  for (let known = config.node.ips.join(); ; ) {
    await sleep(clock, UPLINK_PERIOD_MS, signal);
    uplink.refresh();
    if (uplink.addresses.join() === known) continue;
    if (isMember && uplink.address !== config.node.ips[0]) {
      throw new OperatorError(
        `this host's address is now ${uplink.address}, where the store's other members do not look`,
        {
          fix: "start proa again, as its service does by itself; servers are best given fixed addresses",
        },
      );
    }
    known = uplink.addresses.join();
    await retry(follow, { failure: "cannot take up the host's new address", clock, log, signal });
    log.info("the host's address has changed", { address: uplink.address });
  }
}
