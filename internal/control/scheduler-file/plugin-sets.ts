import type { ExtensionPoint } from "../scheduler/framework.ts";
import {
  byPoint,
  DEFAULT_PLUGINS,
  PLUGIN_POINTS,
  type PluginName,
  type ProfileSettings,
  runsAt,
  type WeightedPlugin,
} from "../scheduler/settings.ts";
import type { Section } from "./section.ts";

interface PluginSet {
  enabled: WeightedPlugin[];
  disabled: Set<string | undefined>;
}

/** A profile's `plugins`: the defaults, as changed by `multiPoint` and then by each extension point's own lists. */
export function readPlugins(section: Section): ProfileSettings["plugins"] {
  const { enabled, disabled } = section.section("multiPoint", (set) => readSet(set));
  const kept = disabled.has("*") ? [] : DEFAULT_PLUGINS.filter(({ name }) => !disabled.has(name));
  const everywhere = [
    ...kept.map((plugin) => named(enabled, plugin) ?? plugin),
    ...enabled.filter((plugin) => !named(kept, plugin)),
  ];
  const plugins = byPoint((point) => {
    const own = section.section(point, (set) => readSet(set, point));
    const inherited = everywhere.filter(
      ({ name }) => runsAt(name, point) && !own.disabled.has(name) && !own.disabled.has("*"),
    );
    return [
      ...own.enabled.filter((plugin) => named(inherited, plugin)),
      ...inherited.filter((plugin) => !named(own.enabled, plugin)),
      ...own.enabled.filter((plugin) => !named(inherited, plugin)),
    ];
  });
  if (plugins.queueSort.length === 0) section.complain("queueSort", "needs PrioritySort");
  if (plugins.bind.length === 0) section.complain("bind", "needs DefaultBinder");
  for (const [first, second] of [
    ["preFilter", "filter"],
    ["preScore", "score"],
    ["filter", "reserve"],
    ["reserve", "preBind"],
    ["preBind", "reserve"],
  ] as const) {
    for (const { name } of plugins[second].filter(
      (plugin) => runsAt(plugin.name, first) && !named(plugins[first], plugin),
    )) {
      section.complain(first, `must have ${name} as long as ${second} does`);
    }
  }
  return plugins;
}

export function readPluginName(item: Section): PluginName | undefined {
  const name = item.requiredText("name");
  if (name === undefined || Object.hasOwn(PLUGIN_POINTS, name)) return name as PluginName | undefined;
  return item.complain("name", `${JSON.stringify(name)} is none of ${Object.keys(PLUGIN_POINTS).sort().join(", ")}`);
}

function readSet(set: Section, point?: ExtensionPoint): PluginSet {
  const enabled: WeightedPlugin[] = [];
  set.sections("enabled", (item) => {
    // As upstream has it, a plugin that is named without a weight has 1, not its default.
    const [name, weight] = [readPluginName(item), item.integer("weight", 0) || 1];
    if (name === undefined) return;
    if (point && !runsAt(name, point)) item.complain("name", `${name} runs only at ${PLUGIN_POINTS[name].join(", ")}`);
    else if (named(enabled, { name })) item.complain("name", `${name} is listed twice`);
    else enabled.push({ name, weight });
  });
  const disabled = set.sections("disabled", (item) => {
    item.integer("weight", 0);
    return item.raw("name") === "*" ? "*" : readPluginName(item);
  });
  return { enabled, disabled: new Set(disabled) };
}

function named(plugins: readonly WeightedPlugin[], { name }: { name: string }): WeightedPlugin | undefined {
  return plugins.find((plugin) => plugin.name === name);
}
