import type { LogSettings } from "../log/open.ts";
import { readChoice } from "./apiserver-settings.ts";
import type { NodeFlags } from "./network-config.ts";
import { readPath } from "./values.ts";

export function readLogSettings(flags: NodeFlags): LogSettings {
  const file = flags.one("log", readPath);
  return {
    debug: flags.isOn("debug"),
    format: flags.one("log-format", (flag, text) => readChoice(flag, text, ["text", "json"])) ?? "text",
    file,
    usesStderr: flags.isOn("alsologtostderr") || file === undefined,
  };
}
