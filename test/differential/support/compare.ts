import { deepEqual, isRecord, own } from "../../../internal/api/json.ts";
import type { Step } from "./api.ts";

/** A way in which proa departs from upstream on purpose. docs/compatibility.md lists each by its name. */
export interface Difference {
  name: string;
  /** Given the two steps: true if this explains them whole, or nothing after making the outcomes alike in its part. */
  excuses(upstream: Step, proa: Step): boolean | undefined;
}

export const DIFFERENCES: Difference[] = Object.values(
  import.meta.glob("../differences/*.ts", { eager: true, import: "differences" }),
).flat();

/** The 500s that Kubernetes documents, and clients expect. No other is allowed, even where upstream gives one. */
const STATES_OF_THE_CLUSTER = /more than one PodDisruptionBudget|range is full|conversion webhook for/;
const SHOWN_PATHS = 6;
const SHOWN_CHARACTERS = 300;

/** Says how two steps disagree, or nothing if they agree. */
export function disagreementOf(upstream: Step, proa: Step | undefined): string | undefined {
  const { method, path, label, body } = upstream.request;
  const title = `${method} ${path}${label === undefined ? ` ${shown(body)}` : ` (${label})`}`;
  if (proa === undefined) return `${title}\n    the script did not get this far on proa`;
  if (proa.outcome.code === 500 && !STATES_OF_THE_CLUSTER.test(proa.message ?? "")) {
    return `${title}\n    proa answers 500: ${shown(proa.message)}`;
  }
  if (deepEqual(upstream.outcome, proa.outcome)) return undefined;
  if (DIFFERENCES.some(({ excuses }) => excuses(upstream, proa))) return undefined;
  const lines =
    upstream.outcome.code === proa.outcome.code
      ? [...differingPaths(upstream.outcome, proa.outcome, "")].slice(0, SHOWN_PATHS)
      : [`upstream ${upstream.outcome.code}, proa ${proa.outcome.code}`];
  if (lines.length === 0) return undefined;
  if (upstream.message) lines.push(`upstream says ${shown(upstream.message)}`);
  if (proa.message) lines.push(`proa says ${shown(proa.message)}`);
  return [title, ...lines].join("\n    ");
}

function* differingPaths(upstream, proa, path: string): Generator<string> {
  if (deepEqual(upstream, proa)) return;
  const areAlikeLists = Array.isArray(upstream) && Array.isArray(proa) && upstream.length === proa.length;
  if (areAlikeLists || (isRecord(upstream) && isRecord(proa))) {
    for (const key of new Set([...Object.keys(upstream), ...Object.keys(proa)])) {
      yield* differingPaths(own(upstream, key), own(proa, key), `${path}.${key}`);
    }
  } else yield `${path}: upstream ${shown(upstream)}, proa ${shown(proa)}`;
}

function shown(value: unknown): string {
  return (JSON.stringify(value) ?? "(nothing)").slice(0, SHOWN_CHARACTERS);
}
