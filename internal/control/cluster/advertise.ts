import { type Clock, sleep } from "../../clock/clock.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { UPLINK_PERIOD_MS, Uplink } from "../../net/uplink.ts";
import type { ApiServer } from "../apiserver/server.ts";
import type { CertificateKeeper } from "./certificate-keeper.ts";

interface AddressDeps {
  config: ServerConfig;
  api: Pick<ApiServer, "advertise">;
  keeper: CertificateKeeper;
  clock: Clock;
  log: Logger;
}

/** Keeps the certificates and the Service `kubernetes` right when the host's address changes. */
export async function followHostAddress(
  { config, api, keeper, clock, log }: AddressDeps,
  signal: AbortSignal,
): Promise<void> {
  if (config.node.addressChoice.given.length > 0) return;
  const uplink = new Uplink(config.node.addressChoice, config.node.ips);
  const follow = async (): Promise<void> => {
    if (config.advertisesNode) await api.advertise(uplink.address);
    await keeper.refresh(uplink.addresses);
  };
  for (let known = config.node.ips.join(); ; ) {
    await sleep(clock, UPLINK_PERIOD_MS, signal);
    uplink.refresh();
    if (uplink.addresses.join() === known) continue;
    known = uplink.addresses.join();
    await retry(follow, { failure: "cannot take up the host's new address", clock, log, signal });
    log.info("the host's address has changed", { address: uplink.address });
  }
}
