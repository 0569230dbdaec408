import { type Command, Option } from "commander";
import { readNodeFacts } from "../../internal/agent/host/start-up.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { ABSENT_FLAGS, type Ignored } from "../../internal/config/absent-flags.ts";
import type { Flag, Values } from "../../internal/config/flags.ts";
import { withNodeId } from "../../internal/config/node-id.ts";
import { gatherSettings } from "../../internal/config/settings.ts";
import type { Logger } from "../../internal/log/logger.ts";
import { type LogSettings, openLog } from "../../internal/log/open.ts";

const NOTE = `
Each flag is also a key in /etc/proa/config.yaml, and a variable: --node-label is PROA_NODE_LABEL.`;

interface Settings {
  values: Values;
  ignored: Ignored[];
}

/** Gives the command these flags. Returns what reads their text: from the command line, the environment or a file. */
export function addFlags(command: Command, flags: Record<string, Flag>): () => Promise<Settings> {
  const options = Object.entries({ ...flags, ...ABSENT_FLAGS }).map(([name, flag]) => {
    const option = optionFor(name, flag).hideHelp(name in ABSENT_FLAGS);
    command.addOption(option);
    return [name, option.attributeName()] as const;
  });
  command.addHelpText("after", NOTE);
  return async () => {
    const given = options.map(([name, attribute]) => [name, command.getOptionValue(attribute) ?? []]);
    const { values, ignored } = await gatherSettings(Object.fromEntries(given), flags, process.env);
    return { values: await withNodeId(values, () => readNodeFacts(values)), ignored };
  };
}

/** Opens the log, and begins it with the settings that have no effect. */
export function startLog(settings: LogSettings, ignored: readonly Ignored[]): Logger {
  const log = openLog(settings, systemClock);
  for (const it of ignored) log.warn("a setting has no effect", { ...it });
  return log;
}

function optionFor(name: string, { short, value, repeatable, env, help }: Flag): Option {
  const names = `${short === undefined ? "" : `-${short}, `}--${name}`;
  const notes = [...(repeatable ? ["repeatable"] : []), ...(env === undefined ? [] : [`$${env}`])];
  return new Option(
    value === undefined ? `${names} [true|false]` : `${names} <${value}>`,
    notes.length > 0 ? `${help} [${notes.join(", ")}]` : help,
  )
    .preset("true")
    .argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), text]);
}
