import { readFile, stat } from "node:fs/promises";
import { readYamlDocuments } from "../../api/codec/yaml.ts";
import { parseDurationMs } from "../../api/duration.ts";
import { dnsSubdomainErrors } from "../../api/names.ts";
import type { ElectionSettings } from "../../config/component-arguments.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { decodeText } from "../../files/text.ts";
import {
  DEFAULT_PROFILE,
  DEFAULT_SETTINGS,
  type ProfileSettings,
  type SchedulerSettings,
} from "../scheduler/settings.ts";
import { API_VERSION, readPluginArguments } from "./plugin-arguments.ts";
import { readPlugins } from "./plugin-sets.ts";
import { Section } from "./section.ts";

export interface SchedulerFile {
  settings: SchedulerSettings;
  election: Partial<ElectionSettings>;
}

const MAX_FILE_BYTES = 2 ** 20;
const MAX_PROBLEMS_SHOWN = 20;

/** Reads a KubeSchedulerConfiguration. Throws an `OperatorError` that names all that proa cannot honour in it. */
export async function readSchedulerFile(path: string): Promise<SchedulerFile> {
  try {
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error("it must be a file of at most 1 MiB");
    return parseSchedulerFile(decodeText(await readFile(path)));
  } catch (cause) {
    throw new OperatorError(`cannot use the scheduler's configuration ${path}: ${messageOf(cause)}`, {
      fix: "correct the file, or its path in --kube-scheduler-arg config=FILE",
      cause,
    });
  }
}

export function parseSchedulerFile(text: string): SchedulerFile {
  const { value: documents, complaints: problems } = readYamlDocuments(text);
  if (documents.length !== 1) throw new Error(`it must hold one YAML document, and holds ${documents.length}`);
  const file = Section.read("", documents[0], problems, readRoot);
  if (problems.length === 0) return file;
  const more = problems.length > MAX_PROBLEMS_SHOWN ? [`and ${problems.length - MAX_PROBLEMS_SHOWN} more`] : [];
  const count = problems.length === 1 ? "it has a problem" : `it has ${problems.length} problems`;
  throw new Error([count, ...problems.slice(0, MAX_PROBLEMS_SHOWN), ...more].join("\n  "));
}

function readRoot(root: Section): SchedulerFile {
  for (const [key, wanted] of Object.entries({ apiVersion: API_VERSION, kind: "KubeSchedulerConfiguration" })) {
    if (root.raw(key) !== wanted) root.complain(key, `must be ${wanted}`);
  }
  refuseTheRest(root);
  const percentage = root.integer("percentageOfNodesToScore", 0, 100) ?? 0;
  const initialMs = (root.integer("podInitialBackoffSeconds", 1) ?? DEFAULT_SETTINGS.backoff.initialMs / 1000) * 1000;
  const maxMs = (root.integer("podMaxBackoffSeconds", 1) ?? DEFAULT_SETTINGS.backoff.maxMs / 1000) * 1000;
  if (maxMs < initialMs) root.complain("podMaxBackoffSeconds", "must be at least podInitialBackoffSeconds");
  const profiles = readProfiles(root, percentage);
  return {
    settings: { profiles, backoff: { initialMs, maxMs } },
    election: root.section("leaderElection", readElection),
  };
}

function readProfiles(root: Section, percentage: number): ProfileSettings[] {
  const isAlone = Array.isArray(root.raw("profiles")) && root.list("profiles").length === 1;
  const names = new Set<string>();
  const profiles = root.sections("profiles", (profile) => {
    const name = isAlone
      ? (readName(profile, "schedulerName") ?? DEFAULT_PROFILE.name)
      : readName(profile, "schedulerName", true);
    if (name !== undefined && names.has(name)) profile.complain("schedulerName", `${name} is listed twice`);
    names.add(name ?? "");
    return {
      name: name ?? "",
      percentageOfNodesToScore: profile.integer("percentageOfNodesToScore", 0, 100) ?? percentage,
      plugins: profile.section("plugins", readPlugins),
      args: readPluginArguments(profile),
    };
  });
  return profiles.length > 0 ? profiles : [{ ...DEFAULT_PROFILE, percentageOfNodesToScore: percentage }];
}

function readElection(election: Section): Partial<ElectionSettings> {
  const durationMs = (key: string): number | undefined => {
    const value = election.raw(key);
    const ms = typeof value === "string" ? parseDurationMs(value) : undefined;
    if (value === undefined || (ms ?? 0) >= 100) return ms;
    return election.complain(key, "must be 100ms or more, with its unit, as in 15s");
  };
  election.choice("resourceLock", ["leases"]);
  return {
    isOn: election.boolean("leaderElect"),
    leaseNamespace: readName(election, "resourceNamespace"),
    leaseName: readName(election, "resourceName"),
    leaseMs: durationMs("leaseDuration"),
    renewDeadlineMs: durationMs("renewDeadline"),
    retryMs: durationMs("retryPeriod"),
  };
}

function readName(section: Section, key: string, isRequired = false): string | undefined {
  const name = isRequired ? section.requiredText(key) : section.text(key);
  for (const why of name === undefined ? [] : dnsSubdomainErrors(name)) section.complain(key, why);
  return name;
}

function refuseTheRest(root: Section): void {
  root.unsupported("extenders", "proa calls no extenders", [[]]);
  root.unsupported("parallelism", "proa schedules on one thread", [1]);
  root.unsupported("delayCacheUntilActive", "proa reads the cluster only once it leads", [true]);
  for (const key of ["enableProfiling", "enableContentionProfiling"])
    root.unsupported(key, "proa has no profiler", [false]);
  root.section("clientConnection", (connection) => {
    connection.unsupported("kubeconfig", "remove it; for another API server, use --disable-apiserver --kubeconfig", [
      "",
    ]);
    for (const key of ["qps", "burst"]) connection.unsupported(key, "proa does not limit its own requests");
    for (const key of ["contentType", "acceptContentTypes"]) {
      connection.unsupported(key, "proa's scheduler speaks JSON", ["", "application/json"]);
    }
  });
}
