import { OperatorError } from "../../../errors/operator-error.ts";
import { escapeControls } from "../../../log/logger.ts";

/** One line of `proa check-config`. All but `ok` have a fix. */
export interface Check {
  name: string;
  verdict: "ok" | "warn" | "fail";
  found: string;
  fix?: string;
}

/** Of what a start would refuse. */
export function failureOf(name: string, error: unknown): Check {
  if (!(error instanceof OperatorError)) throw error;
  const [found = "", fix] = error.message.split("\n  fix: ");
  return { name, verdict: "fail", found, fix };
}

export function renderChecks(checks: readonly Check[]): string {
  const lines = checks.flatMap(({ name, verdict, found, fix }) => [
    `${(verdict === "ok" ? verdict : verdict.toUpperCase()).padEnd(6)}${name}: ${found}`,
    ...(fix === undefined ? [] : [`      fix: ${fix}`]),
  ]);
  return lines.map(escapeControls).join("\n");
}
