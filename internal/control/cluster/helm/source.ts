import { ChartError } from "./chart-error.ts";
import type { ChartSpec } from "./kinds.ts";

export type Source =
  | { kind: "content"; base64: string }
  /** A path within `server/static`. */
  | { kind: "static"; path: string }
  | { kind: "url"; url: string }
  | { kind: "registry"; reference: string }
  | { kind: "repository"; url: string; chart: string };

const STATIC_PREFIX = "https://%{KUBERNETES_API}%/static/";
const STABLE = { prefix: "stable/", url: "https://charts.helm.sh/stable" };
const WEB_URL = /^https?:\/\/\S+$/;

/** Where the chart comes from. Never a path that the user chose, which would be one on the server. */
export function sourceOf({ chartContent, chart = "", repo = "" }: ChartSpec): Source {
  if (chartContent) {
    const base64 = chartContent.replace(/\s/g, "");
    if (/^[A-Za-z\d+/]+={0,2}$/.test(base64)) return { kind: "content", base64 };
    throw invalid('spec.chartContent is not base64: give what "base64 CHART.tgz" prints');
  }
  if (chart === "") throw invalid("there is no chart: set spec.chart or spec.chartContent");
  if (chart.startsWith(STATIC_PREFIX)) {
    const path = chart.slice(STATIC_PREFIX.length);
    if (!path.split("/").includes("..")) return { kind: "static", path };
    throw invalid('spec.chart must stay within the static folder: leave out ".."');
  }
  if (chart.startsWith("oci://")) return { kind: "registry", reference: chart };
  if (WEB_URL.test(chart)) return { kind: "url", url: chart };
  if (repo.startsWith("oci://")) return { kind: "registry", reference: `${repo.replace(/\/$/, "")}/${chart}` };
  if (WEB_URL.test(repo)) return { kind: "repository", url: repo, chart };
  if (repo !== "") throw invalid("spec.repo must start with https://, http:// or oci://");
  if (chart.startsWith(STABLE.prefix)) {
    return { kind: "repository", url: STABLE.url, chart: chart.slice(STABLE.prefix.length) };
  }
  throw invalid("spec.chart is no https://, http:// or oci:// URL: make it one, or set spec.repo");
}

/** The fields that are set and cannot have an effect, each with why. */
export function ignoredFields(spec: ChartSpec, source: Source): string[] {
  const ignored = (names: (keyof ChartSpec)[], why: string): string[] =>
    names.filter((name) => spec[name]).map((name) => `spec.${name}: ${why}`);
  return [
    ...ignored(["jobImage", "podSecurityContext", "securityContext"], "helm runs on the server, in no pod"),
    ...(source.kind === "url" ? ignored(["authSecret"], "it serves a repository or registry, so set spec.repo") : []),
    ...(source.kind === "registry" ? [] : ignored(["dockerRegistrySecret"], "the chart is in no oci:// registry")),
  ];
}

function invalid(message: string): ChartError {
  return new ChartError("InvalidSpec", message);
}
