import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { own } from "../api/json.ts";
import { hasCode } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { ABSENT_FLAGS } from "./absent-flags.ts";
import type { Flag, Values } from "./flags.ts";
import { readSettingsFile, unreadableSettings } from "./settings-file.ts";
import { suggestOr } from "./suggest.ts";

const DEFAULT_PATH = "/etc/proa/config.yaml";

/** Fills in the flags that were not given, from the configuration file and then the drop-ins in the folder beside it. */
export async function withConfigFiles(given: Values, flags: Record<string, Flag>): Promise<Values> {
  const named = given.config?.at(-1);
  const path = named ?? DEFAULT_PATH;
  const files = [path, ...(await listDropIns(`${path}.d`))];
  const options = {
    mayBeAbsent: named === undefined || files.length > 1,
    flag: "--config",
    example: "node-name: edge-1",
  };
  const { config: _, ...known } = { ...ABSENT_FLAGS, ...flags };
  const values: Values = {};
  for (const file of files) {
    for (const [key, value] of await readSettingsFile(file, options)) {
      const name = key.replace(/\+$/, "");
      const texts = textsOf(file, name, value, known);
      values[name] = key === name ? texts : [...(values[name] ?? []), ...texts];
    }
  }
  return { ...values, ...Object.fromEntries(Object.entries(given).filter(([, texts]) => texts.length > 0)) };
}

/** What the configuration of `proa server` or `proa agent` says for one flag, for a command that works beside them. */
export async function configuredValue(name: string): Promise<string | undefined> {
  const path = process.env.PROA_CONFIG_FILE || DEFAULT_PATH;
  let found: unknown;
  for (const file of [path, ...(await listDropIns(`${path}.d`))]) {
    const pairs = await readSettingsFile(file, {
      mayBeAbsent: true,
      flag: "PROA_CONFIG_FILE",
      example: `${name}: VALUE`,
    });
    found = pairs.findLast(([key]) => key === name)?.[1] ?? found;
  }
  return typeof found === "string" && found !== "" ? found : undefined;
}

async function listDropIns(folder: string): Promise<string[]> {
  try {
    const names = (await readdir(folder)).filter((name) => /^[^.].*\.ya?ml$/i.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch (cause) {
    if (hasCode(cause, "ENOENT", "ENOTDIR")) return [];
    throw unreadableSettings(folder, "--config", cause);
  }
}

function textsOf(file: string, name: string, value: unknown, known: Record<string, Flag>): string[] {
  const flag = own(known, name);
  if (flag === undefined) {
    throw new OperatorError(`${file} has the key ${JSON.stringify(name)}, which is no setting of proa's`, {
      fix: suggestOr(name, Object.keys(known), "remove it: the keys are the flags (see --help), without their dashes"),
    });
  }
  const texts = (Array.isArray(value) && flag.repeatable ? value : [value]).filter(
    (text) => text !== "" && text !== null,
  );
  if (texts.every((text) => typeof text === "string")) return texts;
  throw new OperatorError(`${file} has a value for ${name} that cannot be used`, {
    fix: flag.repeatable ? "give one value, or a list of them" : "give one value",
  });
}
