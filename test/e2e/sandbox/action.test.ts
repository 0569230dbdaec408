import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { checkout, fullRun, openNetwork, proaPath } from "../../support/index.ts";
import { addMachine, IMAGE_ARCHIVE, RUN_POD } from "./machine.ts";

const action = load(readFileSync(join(checkout, "action.yml"), "utf8"));

/** Does what a runner does with a composite action. */
async function runAction(host, given) {
  const inputOf = (expression) => {
    const [, name] = /inputs\.([\w-]+)/.exec(expression);
    return given[name] ?? action.inputs[name].default ?? "";
  };
  for (const step of action.runs.steps) {
    const env = { GITHUB_ACTION_PATH: checkout, GITHUB_ENV: "/run/env", GITHUB_OUTPUT: "/run/output" };
    for (const [name, expression] of Object.entries(step.env)) env[name] = inputOf(expression);
    await host.run(step.shell, ["-eo", "pipefail", "-c", step.run], { env });
  }
}

test.runIf(fullRun)("the action's steps make a cluster that later steps can use", async () => {
  await using network = await openNetwork();
  const { host, shell, sandbox } = await addMachine(network);
  await host.run("ln", ["-sf", proaPath(), "/usr/local/bin/proa"]);
  await expect(runAction(host, { offline: "maybe" })).rejects.toThrow(/offline cannot be "maybe"/);

  await runAction(host, {
    name: "job",
    offline: "true",
    images: `${IMAGE_ARCHIVE}\n`,
    ports: "8080:80\r\n\n 8443:443\n",
  });
  expect(await shell(`export $(cat /run/env); ${RUN_POD}`)).toBe("from a pod\n");
  expect(await host.readFile("/run/output")).toBe("kubeconfig=/run/proa-sandbox/job/kubeconfig\n");
  expect((await sandbox(["list"])).stdout).toMatch(/job +ready +1 +offline .*:8080->80,.*:8443->443/);
  expect((await sandbox(["delete", "--all"])).stdout).toBe("Deleted job.\n");
});
