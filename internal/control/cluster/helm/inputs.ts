import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDurationMs } from "../../../api/duration.ts";
import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import { compareBytes, own } from "../../../api/json.ts";
import { dnsLabelErrors } from "../../../api/names.ts";
import { ignoring } from "../../../api/status.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { sha256 } from "../definitions.ts";
import { ChartError } from "./chart-error.ts";
import type { ChartSpec, HelmChart, Overrides, Place } from "./kinds.ts";
import type { HelmDeps } from "./run.ts";
import { type Source, sourceOf } from "./source.ts";

/** All that one HelmChart asks for, with what it refers to read in. */
export interface Inputs {
  /** With the HelmChartConfig's settings over its own. Its values are in `valueFiles` instead. */
  spec: ChartSpec;
  place: Place;
  source: Source;
  /** The chart, where it needs no download. */
  archive: Uint8Array | undefined;
  /** The later go over the earlier. */
  valueFiles: string[];
  /** Of what decides the release's content. While it is the same, there is nothing to upgrade. */
  checksum: string;
}

/** What a download needs. It is read only when there is one. */
export interface Access {
  login: { username: string; password: string } | undefined;
  dockerConfig: string | undefined;
  authorities: string[];
}

const MAX_RELEASE_NAME_LENGTH = 53;
const DEFAULT_TIMEOUT_MS = 300_000;
// The last two answer a name that no object can have.
const ABSENT = ["NotFound", "BadRequest", "MethodNotAllowed"];

export async function readInputs(
  deps: HelmDeps,
  chart: HelmChart,
  config: Overrides,
  signal: AbortSignal,
): Promise<Inputs> {
  const given = chart.spec ?? {};
  const spec = {
    ...given,
    failurePolicy: config.failurePolicy || given.failurePolicy,
    serverSide: config.serverSide ?? given.serverSide,
    forceConflicts: config.forceConflicts ?? given.forceConflicts,
  };
  const place = { namespace: spec.targetNamespace || chart.metadata.namespace, driver: spec.driver ?? "secret" };
  check(chart.metadata.name, spec, place);
  const source = sourceOf(spec);
  const archive = await readArchive(deps, source);
  const reader = new Reader(deps, chart, signal);
  const values = [...(await readValues(reader, given)), ...(await readValues(reader, config))];
  const checksum = sha256(
    JSON.stringify([
      place,
      archive === undefined ? [source, spec.version ?? ""] : sha256(archive),
      values.filter(({ isWatched }) => isWatched).map(({ text }) => text),
      [...(given.valuesSecrets ?? []), ...(config.valuesSecrets ?? [])].map(({ name, keys }) => [name, keys]),
      sortedSet(spec),
    ]),
  );
  return { spec, place, source, archive, valueFiles: values.map(({ text }) => text), checksum };
}

export async function readAccess(deps: HelmDeps, chart: HelmChart, signal: AbortSignal): Promise<Access> {
  const { authSecret, dockerRegistrySecret, repoCA, repoCAConfigMap } = chart.spec ?? {};
  const reader = new Reader(deps, chart, signal);
  const [login, docker, authorities] = [authSecret?.name, dockerRegistrySecret?.name, repoCAConfigMap?.name];
  return {
    login: login
      ? { username: await reader.required(login, "username"), password: await reader.required(login, "password") }
      : undefined,
    dockerConfig: docker ? await reader.required(docker, ".dockerconfigjson") : undefined,
    authorities: [...(repoCA ? [repoCA] : []), ...(authorities ? await reader.configMapTexts(authorities) : [])],
  };
}

/** Whether a Secret or ConfigMap of this name, in the chart's namespace, may matter to it. */
export function refersTo(spec: ChartSpec, config: Overrides, name: string): boolean {
  const { authSecret, dockerRegistrySecret, repoCAConfigMap, valuesSecrets = [] } = spec;
  const references = [
    authSecret,
    dockerRegistrySecret,
    repoCAConfigMap,
    ...valuesSecrets,
    ...(config.valuesSecrets ?? []),
  ];
  return references.some((reference) => reference?.name === name);
}

export function sortedSet({ set = {} }: ChartSpec): [string, string | number][] {
  return Object.entries(set).sort(([a], [b]) => compareBytes(a, b));
}

export function timeoutMsOf({ timeout = "" }: ChartSpec): number {
  const timeoutMs = Math.ceil(parseDurationMs(timeout) ?? 0);
  return timeoutMs > 0 ? timeoutMs : DEFAULT_TIMEOUT_MS;
}

function check(name: string, { helmVersion, timeout }: ChartSpec, { namespace }: Place): void {
  const [problem] = [
    name.length > MAX_RELEASE_NAME_LENGTH &&
      `a release's name has at most ${MAX_RELEASE_NAME_LENGTH} characters: shorten it`,
    helmVersion && !["v3", "v4"].includes(helmVersion) && "spec.helmVersion must be v3 or v4: leave it out",
    timeout && (parseDurationMs(timeout) ?? -1) < 0 && "spec.timeout must be a duration with its unit, as in 10m",
    ...dnsLabelErrors(namespace).map((why) => `spec.targetNamespace ${why}`),
  ].filter(Boolean);
  if (problem) throw new ChartError("InvalidSpec", problem);
}

async function readArchive({ dataDirectory }: HelmDeps, source: Source): Promise<Uint8Array | undefined> {
  if (source.kind === "content") return Buffer.from(source.base64, "base64");
  if (source.kind !== "static") return undefined;
  return await readFile(join(dataDirectory, "server/static", source.path)).catch((error: unknown) => {
    throw new ChartError("MissingInput", `cannot read the chart: ${messageOf(error)}`);
  });
}

async function readValues(reader: Reader, overrides: Overrides): Promise<{ text: string; isWatched: boolean }[]> {
  const { valuesContent, values, valuesSecrets = [] } = overrides;
  const files = [valuesContent, values && JSON.stringify(values)].flatMap((text) =>
    text ? { text, isWatched: true } : [],
  );
  for (const { name, keys = [], ignoreUpdates } of valuesSecrets) {
    for (const key of keys) {
      const text = await (ignoreUpdates ? reader.optional(name, key) : reader.required(name, key));
      if (text !== undefined) files.push({ text, isWatched: !ignoreUpdates });
    }
  }
  return files;
}

/** Reads the Secrets and ConfigMaps of a chart's own namespace. */
class Reader {
  readonly #deps: HelmDeps;
  readonly #namespace: string;
  readonly #signal: AbortSignal;

  constructor(deps: HelmDeps, chart: HelmChart, signal: AbortSignal) {
    this.#deps = deps;
    this.#namespace = chart.metadata.namespace;
    this.#signal = signal;
  }

  async optional(name: string, key: string): Promise<string | undefined> {
    const reading = this.#deps.client.get(SECRETS, { namespace: this.#namespace, name }, { signal: this.#signal });
    const base64 = own((await ignoring(ABSENT, reading))?.data, key);
    return base64 === undefined ? undefined : Buffer.from(base64, "base64").toString();
  }

  async required(name: string, key: string): Promise<string> {
    return (await this.optional(name, key)) ?? this.#missing(`Secret ${name} with the key ${key}`);
  }

  async configMapTexts(name: string): Promise<string[]> {
    const reading = this.#deps.client.get(CONFIG_MAPS, { namespace: this.#namespace, name }, { signal: this.#signal });
    return Object.values(((await ignoring(ABSENT, reading)) ?? this.#missing(`ConfigMap ${name}`)).data ?? {});
  }

  #missing(what: string): never {
    throw new ChartError("MissingInput", `the namespace ${this.#namespace} has no ${what}: create it there`);
  }
}
