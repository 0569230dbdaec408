import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { checkout } from "../../test/support/tools.ts";

export interface Outcome {
  title: string;
  /** The entries that the test shows. */
  ids: string[];
  /** The folder that the test is in. */
  sig: string;
  status: "passed" | "failed" | "skipped";
}

export interface SuiteRun {
  outcomes: Outcome[];
  /** False also for a file that did not load, or an error outside any test. */
  hasPassed: boolean;
}

export interface SuiteOptions {
  kubeconfig: string;
  /** For the results. */
  folder: string;
  isQuick: boolean;
  /** Whether the nodes are so slow that the tests should come few at a time, and wait longer. */
  isEmulated: boolean;
  /** Passed to vitest. */
  filters: string[];
}

interface VitestReport {
  testResults: { name: string; assertionResults: { title: string; status: string }[] }[];
}

export async function runSuite({ kubeconfig, folder, isQuick, isEmulated, filters }: SuiteOptions): Promise<SuiteRun> {
  const results = join(folder, "results.json");
  await rm(results, { force: true });
  const reporting = ["--reporter=default", "--reporter=json", `--outputFile.json=${results}`];
  const args = ["run", "--config=test/conformance/vitest.config.ts", ...reporting, ...filters];
  const env = {
    ...(isEmulated && { PROA_CONFORMANCE_AT_ONCE: "8", PROA_TEST_WAIT_SECONDS: "420" }),
    ...process.env,
    PROA_CONFORMANCE_KUBECONFIG: kubeconfig,
    PROA_CONFORMANCE_QUICK: isQuick ? "1" : "",
  };
  const vitest = join(checkout, "node_modules/vitest/vitest.mjs");
  const [exitCode] = await once(
    spawn(process.execPath, [vitest, ...args], { cwd: checkout, env, stdio: "inherit" }),
    "exit",
  );
  const { testResults }: VitestReport = JSON.parse(await readFile(results, "utf8").catch(() => '{"testResults":[]}'));
  const outcomes = testResults.flatMap(({ name, assertionResults }) =>
    assertionResults.map(
      ({ title, status }): Outcome => ({
        title,
        ids: /\[([0-9a-f ]+)\]$/.exec(title)?.[1]?.split(" ") ?? [],
        sig: name.split("/").at(-2) ?? "",
        status: status === "passed" || status === "failed" ? status : "skipped",
      }),
    ),
  );
  return { outcomes, hasPassed: exitCode === 0 };
}
