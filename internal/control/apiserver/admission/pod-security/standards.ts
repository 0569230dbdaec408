import type { PodTemplateSpec } from "../../../../api/generated/core-v1.ts";
import { BASELINE } from "./baseline.ts";
import type { Violation } from "./check.ts";
import type { Standard } from "./policy.ts";
import { RESTRICTED } from "./restricted.ts";

/** How a pod, or a template of one, falls short of a standard. */
export function violationsOf(pod: PodTemplateSpec, { level, minor }: Standard): Violation[] {
  if (level === "privileged") return [];
  const all = level === "baseline" ? BASELINE : [...BASELINE, ...RESTRICTED];
  const checks = all.filter(({ since = 0 }) => since <= minor);
  return checks
    .filter((check) => !checks.some(({ replaces }) => replaces === check))
    .flatMap(({ reason, rule, offenders }) => {
      const found = [...new Set(offenders(pod, minor))];
      if (found.length === 0) return [];
      return { reason, detail: `${found.join(", ")}: ${rule}` };
    });
}
