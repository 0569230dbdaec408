import { join } from "node:path";
import { ChartError } from "./chart-error.ts";
import type { ConfinedHelm } from "./confined.ts";
import { type Access, type Inputs, sortedSet, timeoutMsOf } from "./inputs.ts";
import type { ChartSpec, Place } from "./kinds.ts";

// Users' text reaches helm only after a flag's "=" or after "--", so none of it can be taken for a flag.

const REPOSITORY = "source";
const FETCHED = "fetched";

/** Resolves with the archive's path. It comes first, so that no release is uninstalled for a chart out of reach. */
export async function fetchChart(
  helm: ConfinedHelm,
  inputs: Inputs,
  readAccess: () => Promise<Access>,
): Promise<string> {
  const { source, spec, archive } = inputs;
  if (source.kind === "content" || source.kind === "static") return await helm.write("chart.tgz", archive ?? "");
  const { login, dockerConfig, authorities } = await readAccess();
  const env: Record<string, string> = {};
  // Unlike --ca-file, this adds to the host's own authorities.
  if (authorities.length > 0) env.SSL_CERT_FILE = await helm.write("ca.pem", authorities.join("\n"));
  const call = { failure: "FetchFailed", env } as const;
  const shared = switches({
    "insecure-skip-tls-verify": spec.insecureSkipTLSVerify,
    "pass-credentials": spec.authPassCredentials,
  });
  if (source.kind === "repository") {
    const user = login === undefined ? [] : [`--username=${login.username}`, "--password-stdin"];
    await helm.run(["repo", "add", ...shared, ...user, "--", REPOSITORY, source.url], {
      ...call,
      stdin: login?.password,
    });
  }
  if (source.kind === "registry") {
    const [, , host = ""] = source.reference.split("/");
    const auths = login && { [host]: { auth: Buffer.from(`${login.username}:${login.password}`).toString("base64") } };
    env.HELM_REGISTRY_CONFIG = await helm.write("registry.json", renderRegistryConfig(dockerConfig, auths));
  }
  const folder = await helm.makeFolder(FETCHED);
  const reference =
    source.kind === "repository"
      ? `${REPOSITORY}/${source.chart}`
      : source.kind === "url"
        ? source.url
        : source.reference;
  const flags = [...shared, ...switches({ "plain-http": spec.plainHTTP }), `--version=${spec.version ?? ""}`];
  await helm.run(["pull", ...flags, `--destination=${folder}`, "--", reference], call);
  const [name = ""] = await helm.list(FETCHED);
  return join(folder, name);
}

export async function install(helm: ConfinedHelm, name: string, chartPath: string, inputs: Inputs): Promise<void> {
  const { spec, place, valueFiles } = inputs;
  const version = await helm.run(["version", "--short"], { failure: "HelmCannotRun" });
  const paths = await Promise.all(valueFiles.map((text, index) => helm.write(`values-${index + 1}.yaml`, text)));
  const flags = [
    "--install",
    // Else an upgrade with no values keeps the last ones.
    "--reset-values",
    ...releaseFlags(spec, place),
    ...switches({ "create-namespace": spec.createNamespace, "take-ownership": spec.takeOwnership }),
    ...renderApplyFlags(spec, version),
    ...paths.map((path) => `--values=${path}`),
    ...renderSetFlags(spec),
  ];
  await helm.run(["upgrade", ...flags, "--", name, chartPath], { failure: "InstallFailed", env: driverOf(place) });
}

export async function uninstall(helm: ConfinedHelm, name: string, spec: ChartSpec, place: Place): Promise<void> {
  await helm.run(["uninstall", ...releaseFlags(spec, place), "--", name], {
    failure: "UninstallFailed",
    env: driverOf(place),
  });
}

/** Numbers, `true`, `false` and `null` keep their type. All else is text, in which a comma is no separator. */
export function renderSetFlags(spec: ChartSpec): string[] {
  return sortedSet(spec).map(([path, value]) => {
    if (typeof value !== "string" || /^(?:true|false|null)$/i.test(value)) return `--set=${path}=${value}`;
    return `--set-string=${path}=${value.replace(/\\.|,/gs, (found) => (found === "," ? "\\," : found))}`;
  });
}

/** Helm 4 would fail an upgrade over a field that someone else has changed, and `reinstall` would then uninstall. */
export function renderApplyFlags({ serverSide, forceConflicts }: ChartSpec, helmVersion: string): string[] {
  const choice = serverSide ?? (forceConflicts ? "true" : "false");
  if (!helmVersion.startsWith("v3."))
    return [`--server-side=${choice}`, ...switches({ "force-conflicts": forceConflicts })];
  if (choice !== "true") return [];
  throw new ChartError("HelmCannotRun", "serverSide and forceConflicts need Helm 4: install it, or leave them out");
}

/** Only the logins of a Docker configuration: its other keys name programs that helm would run. */
function renderRegistryConfig(dockerConfig = "{}", more: object = {}): string {
  try {
    return JSON.stringify({ auths: { ...(JSON.parse(dockerConfig) as { auths?: object }).auths, ...more } });
  } catch {
    throw new ChartError("MissingInput", "the .dockerconfigjson of spec.dockerRegistrySecret is no JSON object");
  }
}

function releaseFlags(spec: ChartSpec, { namespace }: Place): string[] {
  return [`--namespace=${namespace}`, `--timeout=${timeoutMsOf(spec)}ms`];
}

function driverOf({ driver }: Place): Record<string, string> {
  return { HELM_DRIVER: driver };
}

function switches(byName: Record<string, boolean | undefined>): string[] {
  return Object.entries(byName).flatMap(([name, isOn]) => (isOn ? `--${name}` : []));
}
