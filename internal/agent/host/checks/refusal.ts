import { OperatorError } from "../../../errors/operator-error.ts";
import type { AgentConfig } from "../../config.ts";
import { failureOf } from "./check.ts";
import { judgeModules, readKernelFacts } from "./kernel.ts";

/** One error for all that a host lacks, so that one reboot mends it. Missing modules alone refuse no start. */
export async function joinRefusals(errors: readonly unknown[], { backend }: AgentConfig): Promise<OperatorError> {
  const modules = judgeModules(await readKernelFacts(), backend);
  const gaps = [...errors.map((error) => failureOf("", error)), ...(modules.verdict === "fail" ? [modules] : [])];
  const problems = gaps.map(({ found, fix }, index) => (index < gaps.length - 1 ? `${found}\n  fix: ${fix}` : found));
  return new OperatorError(problems.join("\nalso: "), { fix: gaps.at(-1)?.fix ?? "", cause: errors[0] });
}
