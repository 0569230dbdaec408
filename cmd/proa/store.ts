import { Command, Option } from "commander";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import type { Flag } from "../../internal/config/flags.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { resolveStoreConfig, STORE_FLAGS } from "../../internal/config/store-config.ts";
import { stopSignal } from "../../internal/lifecycle/stop-signal.ts";
import { createLogger } from "../../internal/log/logger.ts";

export function storeCommand(): Command {
  const command = new Command("store").description("run the store alone, behind etcd's API");
  // Not by addFlags: a server's configuration file is no concern of the store's.
  const options = Object.entries<Flag>(STORE_FLAGS).map(([name, { short, value, env, help }]) => {
    const option = new Option(`${short ? `-${short}, ` : ""}--${name} ${value ? `<${value}>` : "[true|false]"}`, help);
    option.preset("true").argParser((text, earlier: string[] = []) => [...earlier, text]);
    command.addOption(env && process.env[env] !== "" ? option.env(env) : option);
    return [name, option.attributeName()] as const;
  });
  return command.action(async (given) => {
    const values = Object.fromEntries(options.map(([name, attribute]) => [name, given[attribute]]));
    const config = resolveStoreConfig(values, readHostFacts());
    const log = createLogger({ clock, write: (line) => process.stderr.write(line), debug: config.debug }, "store");
    const signal = stopSignal(log, "stopping");
    const { runStore } = await import("../../internal/kine/server/standalone.ts");
    await runStore({ config, clock, log }, signal).catch((error: unknown) => {
      if (error !== signal.reason) throw error;
    });
  });
}
