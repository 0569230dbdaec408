import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../scheduler/settings.ts";
import { parseSchedulerFile, readSchedulerFile } from "./read.ts";

const HEAD = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n";
const plugins = (text) => `profiles: [{plugins: {${text}}}]`;
const args = (name, text) => `profiles: [{pluginConfig: [{name: ${name}, args: {${text}}}]}]`;

test.each(["", "profiles: []", "profiles: [{}]", "extenders: []\nenableProfiling: false\nclientConnection:"])(
  "%j leaves the defaults",
  (text) => expect(parseSchedulerFile(HEAD + text).settings).toEqual(DEFAULT_SETTINGS),
);

test.each([
  ["VolumeBinding", "bindTimeoutSeconds: 30", { bindTimeoutMs: 30_000 }],
  ["DynamicResources", "filterTimeout: 2s", { filterTimeoutMs: 2000 }],
])("%s takes %s", (name, text, expected) => {
  expect(parseSchedulerFile(HEAD + args(name, text)).settings.profiles[0].args[name]).toEqual(expected);
});

test("the top level sets back-off, the election, and the share of nodes for profiles that set none", () => {
  const { settings, election } = parseSchedulerFile(`${HEAD}
percentageOfNodesToScore: 20
podInitialBackoffSeconds: 2
podMaxBackoffSeconds: 60
leaderElection: {leaderElect: false, leaseDuration: 1m, resourceName: mine}
profiles: [{schedulerName: a}, {schedulerName: b, percentageOfNodesToScore: 0}]`);
  expect(settings.profiles.map((profile) => profile.percentageOfNodesToScore)).toEqual([20, 0]);
  expect(settings.backoff).toEqual({ initialMs: 2000, maxMs: 60_000 });
  expect(election).toEqual({ isOn: false, leaseMs: 60_000, leaseName: "mine" });
});

test.each([
  ["", "Taint3 NodeA2 NodeR1 PodTo2 Inter2 NodeR1 Image1"],
  ["score: {disabled: [{name: '*'}], enabled: [{name: ImageLocality, weight: 7}]}", "Image7"],
  ["score: {enabled: [{name: ImageLocality, weight: 7}]}", "Image7 Taint3 NodeA2 NodeR1 PodTo2 Inter2 NodeR1"],
  [
    "score: {disabled: [{name: NodeAffinity}], enabled: [{name: NodeAffinity}]}",
    "Taint3 NodeR1 PodTo2 Inter2 NodeR1 Image1 NodeA1",
  ],
  [
    "multiPoint: {enabled: [{name: TaintToleration, weight: 9}], disabled: [{name: ImageLocality}, {name: VolumeZone}]}",
    "Taint9 NodeA2 NodeR1 PodTo2 Inter2 NodeR1",
  ],
  ["multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: DefaultBinder}]}", ""],
])("with the plugins {%s}, those that score are %j", (text, expected) => {
  const [{ plugins: chosen }] = parseSchedulerFile(HEAD + plugins(text)).settings.profiles;
  expect(chosen.score.map(({ name, weight }) => name.slice(0, 5) + weight).join(" ")).toBe(expected);
});

test.each([
  ["extenders: [{urlPrefix: x}]", "extenders: is not supported"],
  ["parallelism: 16", "parallelism: is not supported"],
  ["clientConnection: {kubeconfig: /x}", "clientConnection.kubeconfig: is not supported: remove it"],
  ["Profiles: []", "Profiles: is spelled profiles"],
  ["__proto__: {}", "__proto__: is unknown here"],
  ["kind: Other", 'key "kind" already set in map'],
  ["---\na: 1", "it must hold one YAML document, and holds 2"],
  ["percentageOfNodesToScore: 50%", 'percentageOfNodesToScore: must be a whole number from 0 to 100, not "50%"'],
  ["podInitialBackoffSeconds: 11", "podMaxBackoffSeconds: must be at least podInitialBackoffSeconds"],
  ["leaderElection: {retryPeriod: 2}", "leaderElection.retryPeriod: must be 100ms or more, with its unit"],
  ["profiles: {schedulerName: a}", "profiles: must be a list"],
  ["profiles: [{}, {schedulerName: a}]", "profiles[0].schedulerName: is required"],
  ["profiles: [{schedulerName: a}, {schedulerName: a}]", "profiles[1].schedulerName: a is listed twice"],
  [plugins("preBind: {disabled: [{name: VolumeBinding}]}"), "preBind: must have VolumeBinding as long as reserve does"],
  [plugins("score: {disabled: [{name: constructor}]}"), 'score.disabled[0].name: "constructor" is none of'],
  [plugins("score: {enabled: [{name: NodePorts}]}"), "NodePorts runs only at preFilter, filter"],
  [plugins("score: {enabled: [ImageLocality]}"), "score.enabled[0]: must be a mapping"],
  [plugins("preFilter: {disabled: [{name: NodePorts}]}"), "preFilter: must have NodePorts as long as filter does"],
  [plugins("bind: {disabled: [{name: '*'}]}"), "plugins.bind: needs DefaultBinder"],
  [args("VolumeBinding", "shape: [{utilization: 0, score: 0}]"), "args.shape: is not supported"],
  [args("DynamicResources", "filterTimeout: soon"), "args.filterTimeout: must be a length of time"],
  [args("NodePorts", "a: 1"), "args: is not supported: NodePorts takes none"],
  [args("NodeResourcesFit", "kind: NodeAffinityArgs"), "args.kind: must be NodeResourcesFitArgs"],
  [args("NodeResourcesFit", "ignoredResourceGroups: [a/b]"), "ignoredResourceGroups[0]: must be the part before"],
  [args("NodeResourcesFit", "scoringStrategy: {type: Most}"), "type: must be LeastAllocated or MostAllocated or"],
  [args("NodeResourcesFit", "scoringStrategy: {type: RequestedToCapacityRatio}"), "shape: needs at least one point"],
  [args("NodeResourcesBalancedAllocation", "resources: [{name: cpu, weight: 2}]"), "resources[0].weight: must be"],
  [args("NodeAffinity", "addedAffinity: {required: {}}"), 'addedAffinity: unknown field "required"'],
  [
    args("NodeAffinity", "addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}"),
    "args.addedAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: Required value",
  ],
  [
    args("PodTopologySpread", "defaultingType: List, defaultConstraints: [{}]"),
    "defaultConstraints[0].maxSkew: Invalid",
  ],
  [args("PodTopologySpread", "defaultConstraints: [{}]"), "defaultingType: must be List"],
  [args("DefaultPreemption", "minCandidateNodesPercentage: 0, minCandidateNodesAbsolute: 0"), "cannot be 0"],
])("%j is refused by name", (text, problem) => {
  expect(() => parseSchedulerFile(HEAD + text)).toThrow(problem);
});

test("every problem is told at once", () => {
  expect(() => parseSchedulerFile("apiVersion: kubescheduler.config.k8s.io/v1beta3\nparallelism: 2")).toThrow(
    /^it has 3 problems\n {2}apiVersion: must be \S+\/v1\n {2}kind: must be .*\n {2}parallelism: /,
  );
});

test.each(["utf8", "utf16le"])("a file from Windows in %s reads like a clean one", async (encoding) => {
  await using folder = await mkdtempDisposable(join(tmpdir(), "proa-scheduler-"));
  const path = join(folder.path, "config.yaml");
  await writeFile(path, `\ufeff# ours\n---\n${HEAD}podMaxBackoffSeconds: 5\n---\n`.replaceAll("\n", "\r\n"), encoding);
  expect((await readSchedulerFile(path)).settings.backoff.maxMs).toBe(5000);
  await expect(readSchedulerFile(folder.path)).rejects.toThrow("it must be a file of at most 1 MiB");
});
