import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { abortable, retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { UPLINK_PERIOD_MS, Uplink } from "../../net/uplink.ts";
import type { CertificateKeeper } from "./certificate-keeper.ts";

interface AddressDeps {
  config: ServerConfig;
  uplink?: Uplink;
  advertise(address: string): Promise<void>;
  keeper: CertificateKeeper;
  /** Whether the store's other members reach this one at the address that it started with. */
  isMember: boolean;
  clock: Clock;
  log: Logger;
}

/** Keeps the certificates and the Service `kubernetes` right when the host's address changes. */
export async function followHostAddress(
  { config, uplink: shared, advertise, keeper, isMember, clock, log }: AddressDeps,
  signal: AbortSignal,
): Promise<void> {
  if (config.node.addressChoice.given.length > 0) return;
  const uplink = shared ?? new Uplink(config.node.addressChoice, config.node.ips);
  let onChange = (): void => {};
  uplink.subscribe(() => onChange());
  // A server with no agent starts no program to hear of changes: it may have neither root nor `ip`.
  const nextChange = (): Promise<void> =>
    shared
      ? abortable(new Promise((resolve) => (onChange = resolve)), signal)
      : sleep(clock, UPLINK_PERIOD_MS, signal).then(() => uplink.refresh());
  const follow = async (): Promise<void> => {
    if (config.advertisesNode) await advertise(uplink.address);
    await keeper.refresh(uplink.addresses);
  };
  for (let known = config.node.ips.join(); ; ) {
    while (uplink.addresses.join() === known) await nextChange();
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
