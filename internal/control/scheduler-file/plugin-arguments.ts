import { conform } from "../../api/codec/conform.ts";
import { parseDurationMs } from "../../api/duration.ts";
import { describeFieldError, type FieldError } from "../../api/field-error.ts";
import type { NodeAffinity, TopologySpreadConstraint } from "../../api/generated/core-v1.ts";
import { qualifiedNameErrors } from "../../api/names.ts";
import { structOf } from "../../api/schema.ts";
import { messageOf } from "../../errors/inspect.ts";
import { checkAffinity, checkSpreadConstraints } from "../resources/pod/checks/scheduling.ts";
import {
  type ClaimArguments,
  DEFAULT_CLAIM_ARGUMENTS,
  DEFAULT_PROFILE,
  type PluginArguments,
  type ScoringStrategy,
} from "../scheduler/settings.ts";
import { readPluginName } from "./plugin-sets.ts";
import type { Section } from "./section.ts";

export const API_VERSION = "kubescheduler.config.k8s.io/v1";

const DEFAULTS = DEFAULT_PROFILE.args;

type Arguments = PluginArguments & ClaimArguments;

const READERS: { [Name in keyof Arguments]: (args: Section) => Arguments[Name] } = {
  NodeResourcesFit: (args) => ({
    ignoredResources: readNames(args, "ignoredResources", qualifiedNameErrors),
    ignoredResourceGroups: readNames(args, "ignoredResourceGroups", (name) =>
      name.includes("/") ? ["must be the part before the slash alone"] : qualifiedNameErrors(name),
    ),
    scoringStrategy: args.section("scoringStrategy", readScoringStrategy),
  }),
  NodeResourcesBalancedAllocation: (args) => ({ resources: readResources(args, 1).map(({ name }) => name) }),
  NodeAffinity(args) {
    const nodeAffinity = readStruct<NodeAffinity>(
      args,
      "addedAffinity",
      "core.v1.NodeAffinity",
      args.raw("addedAffinity"),
    );
    report(args, checkAffinity("", { nodeAffinity }), /^\.?nodeAffinity/, "addedAffinity");
    return { addedAffinity: nodeAffinity };
  },
  PodTopologySpread: readSpread,
  InterPodAffinity: (args) => ({
    hardPodAffinityWeight:
      args.integer("hardPodAffinityWeight", 0, 100) ?? DEFAULTS.InterPodAffinity.hardPodAffinityWeight,
    ignorePreferredTermsOfExistingPods: args.boolean("ignorePreferredTermsOfExistingPods") ?? false,
  }),
  DefaultPreemption(args) {
    const defaults = DEFAULTS.DefaultPreemption;
    const percentage = args.integer("minCandidateNodesPercentage", 0, 100) ?? defaults.minCandidateNodesPercentage;
    const absolute = args.integer("minCandidateNodesAbsolute", 0) ?? defaults.minCandidateNodesAbsolute;
    if (percentage + absolute === 0) args.complain("minCandidateNodesAbsolute", "cannot be 0 while the percentage is");
    return { minCandidateNodesPercentage: percentage, minCandidateNodesAbsolute: absolute };
  },
  VolumeBinding(args) {
    args.unsupported("shape", "nodes are not scored by their storage");
    const seconds = args.integer("bindTimeoutSeconds", 0);
    return seconds === undefined ? DEFAULT_CLAIM_ARGUMENTS.VolumeBinding : { bindTimeoutMs: seconds * 1000 };
  },
  DynamicResources(args) {
    const text = args.text("filterTimeout");
    if (text === undefined) return DEFAULT_CLAIM_ARGUMENTS.DynamicResources;
    const filterTimeoutMs = parseDurationMs(text) ?? -1;
    if (filterTimeoutMs < 0) args.complain("filterTimeout", "must be a length of time with its unit, as in 2s");
    return { filterTimeoutMs };
  },
};

/** A profile's `pluginConfig`, over the defaults. */
export function readPluginArguments(profile: Section): PluginArguments {
  const given: Partial<Record<string, unknown>> = {};
  profile.sections("pluginConfig", (item) => {
    const name = readPluginName(item);
    if (name === undefined) return item.skipRest();
    if (!Object.hasOwn(READERS, name)) return item.unsupported("args", `${name} takes none`, [{}]);
    if (given[name] !== undefined) item.complain("name", `${name} is listed twice`);
    given[name] = item.section("args", (args) => {
      args.choice("apiVersion", [API_VERSION]);
      args.choice("kind", [`${name}Args`]);
      return READERS[name as keyof Arguments](args);
    });
  });
  return { ...DEFAULTS, ...given };
}

function readNames(args: Section, key: string, errorsOf: (name: string) => string[]): string[] {
  return args.list(key).map((name, index) => {
    for (const why of typeof name === "string" ? errorsOf(name) : ["must be text"])
      args.complain(`${key}[${index}]`, why);
    return String(name);
  });
}

function readResources(section: Section, maxWeight: number): ScoringStrategy["resources"] {
  const seen = new Set<string>();
  const resources = section.sections("resources", (item) => {
    const name = item.requiredText("name") ?? "";
    for (const why of name ? qualifiedNameErrors(name) : []) item.complain("name", why);
    if (name && seen.has(name)) item.complain("name", `${name} is listed twice`);
    seen.add(name);
    return { name, weight: item.integer("weight", 0, maxWeight) || 1 };
  });
  return resources.length > 0 ? resources : DEFAULTS.NodeResourcesFit.scoringStrategy.resources;
}

function readScoringStrategy(strategy: Section): ScoringStrategy {
  const type = strategy.choice("type", ["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]);
  const resources = readResources(strategy, 100);
  if (type !== "RequestedToCapacityRatio") {
    strategy.unsupported("requestedToCapacityRatio", "it needs the type RequestedToCapacityRatio");
    return { type: type ?? "LeastAllocated", resources };
  }
  return strategy.section("requestedToCapacityRatio", (ratio) => {
    let last = -1;
    const shape = ratio.sections("shape", (point) => {
      const utilization = point.integer("utilization", 0, 100) ?? 0;
      if (utilization <= last) point.complain("utilization", "must be more than that of the point before");
      last = utilization;
      return { utilization, score: point.integer("score", 0, 10) ?? 0 };
    });
    if (shape.length === 0) ratio.complain("shape", "needs at least one point");
    return { type, resources, shape };
  });
}

function readSpread(args: Section): PluginArguments["PodTopologySpread"] {
  const constraints = args.list("defaultConstraints").flatMap((value, index) => {
    const key = `defaultConstraints[${index}]`;
    const constraint = readStruct<TopologySpreadConstraint>(args, key, "core.v1.TopologySpreadConstraint", value ?? {});
    for (const name of ["labelSelector", "matchLabelKeys"] as const) {
      if (constraint?.[name])
        args.complain(`${key}.${name}`, "cannot be set: each pod's Services and owner choose its peers");
    }
    return constraint ?? [];
  });
  report(args, checkSpreadConstraints("", constraints), /^/, "defaultConstraints");
  if (args.choice("defaultingType", ["System", "List"]) === "List") return { defaultConstraints: constraints };
  if (constraints.length > 0) args.complain("defaultingType", "must be List for defaultConstraints to count");
  return {};
}

/** Reads a part of a pod's spec as the API server would. */
function readStruct<T>(args: Section, key: string, struct: string, value: unknown): T | undefined {
  if (value === undefined) return undefined;
  const complaints: string[] = [];
  try {
    const result = conform<T>(structOf(struct), value, complaints);
    for (const complaint of complaints) args.complain(key, complaint);
    return result;
  } catch (error) {
    return args.complain(key, messageOf(error));
  }
}

function report(args: Section, errors: FieldError[], root: RegExp, key: string): void {
  for (const error of errors) args.complain(error.field.replace(root, key), describeFieldError(error));
}
