import { type FieldError, invalid } from "../../../../api/field-error.ts";
import { own } from "../../../../api/json.ts";
import type { Labels } from "../../../../api/labels.ts";

const LEVELS = ["privileged", "baseline", "restricted"] as const;
export const POD_SECURITY_PREFIX = "pod-security.kubernetes.io/";

/** A level of the Pod Security Standards, as one release of Kubernetes defined it. */
export interface Standard {
  level: (typeof LEVELS)[number];
  /** The 34 of v1.34. Infinity for `latest`. */
  minor: number;
}

export interface Policy {
  enforce: Standard;
  audit: Standard;
  warn: Standard;
  errors: FieldError[];
}

export interface PodSecuritySettings {
  /** For what a namespace's labels leave out. */
  defaults: Policy;
  exemptions: Record<"usernames" | "namespaces" | "runtimeClasses", readonly string[]>;
}

const PRIVILEGED: Standard = { level: "privileged", minor: Infinity };
export const PRIVILEGED_SETTINGS: PodSecuritySettings = {
  defaults: { enforce: PRIVILEGED, audit: PRIVILEGED, warn: PRIVILEGED, errors: [] },
  exemptions: { usernames: [], namespaces: [], runtimeClasses: [] },
};

/** Reads a namespace's labels. One that is wrong enforces the most, and warns of nothing. */
export function policyOf(labels: Labels | undefined, defaults = PRIVILEGED_SETTINGS.defaults): Policy {
  const errors: FieldError[] = [];
  const read = <T>(name: string, parse: (text: string) => T | undefined, fallback: T, why: string): T | undefined => {
    const text = own(labels, POD_SECURITY_PREFIX + name);
    if (text === undefined) return undefined;
    const value = parse(text);
    if (value === undefined) errors.push(invalid(`metadata.labels[${POD_SECURITY_PREFIX}${name}]`, text, why));
    return value ?? fallback;
  };
  const readMode = (mode: string, fallback: Standard["level"]): Partial<Standard> => ({
    level: read(mode, parseLevel, fallback, `must be one of ${LEVELS.join(", ")}`),
    minor: read(`${mode}-version`, parseMinor, Infinity, 'must be "latest" or "v1.x"'),
  });
  const { level = defaults.enforce.level, minor = defaults.enforce.minor } = readMode("enforce", "restricted");
  const audit = readMode("audit", "privileged");
  const warn = readMode("warn", "privileged");
  // Whoever applies a Deployment should hear that its pods will be refused.
  const isStricter = LEVELS.indexOf(level) > LEVELS.indexOf(defaults.warn.level);
  const followsEnforce =
    warn.level === undefined && isStricter && level === own(labels, `${POD_SECURITY_PREFIX}enforce`);
  return {
    enforce: { level, minor },
    audit: { level: audit.level ?? defaults.audit.level, minor: audit.minor ?? defaults.audit.minor },
    warn: followsEnforce
      ? { level, minor: warn.minor ?? minor }
      : { level: warn.level ?? defaults.warn.level, minor: warn.minor ?? defaults.warn.minor },
    errors,
  };
}

/** Whether a pod that met `old` may fail `next`. */
export function mayRefuseMore(next: Standard, old: Standard): boolean {
  if (next.level === "privileged") return false;
  return next.minor !== old.minor || LEVELS.indexOf(next.level) > LEVELS.indexOf(old.level);
}

/** Such as `"baseline:v1.30"`, with its quotes. */
export function describeStandard({ level, minor }: Standard): string {
  return `"${level}:${minor === Infinity ? "latest" : `v1.${minor}`}"`;
}

function parseLevel(text: string): Standard["level"] | undefined {
  return LEVELS.find((level) => level === text);
}

function parseMinor(text: string): number | undefined {
  if (text === "latest") return Infinity;
  return /^v1\.(0|[1-9]\d{0,17})$/.test(text) ? Number(text.slice("v1.".length)) : undefined;
}
